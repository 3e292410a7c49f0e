// SEEDS=1..200 tries more histories than the two that are run by default.

import assert from "node:assert/strict";
import { test } from "node:test";
import { HomeFeed, Notifications } from "fanline-client";
import { actsFrom, randomFrom, setScene } from "./support/acts.js";
import { all, assertInStep, eventually } from "./support/checks.js";
import { serve } from "./support/server.js";

const STEPS = 120;
const [firstSeed, lastSeed] = (process.env.SEEDS ?? "1..2").split("..").map(Number);
const user = "ada";

/** A list on one device, which can be closed and opened again from what it saved. */
function deviceOf(server, List, filters, { isLive = false, ...sizes }) {
  const client = server.clientOf(user);
  const read = List === HomeFeed ? "homeFeed" : "listNotifications";
  const device = {
    isLive,
    reopen() {
      device.list?.stop();
      device.list = new List(client, { user, ...filters, ...sizes, saved: device.list?.save() });
      if (isLive) server.started(device.list);
    },
    async check() {
      const walked = await all((cursor) => server.admin[read]({ user, ...filters, limit: 200, cursor }));
      const badge =
        List === Notifications || sizes.badge ? await server.admin.countNotifications({ user }) : null;
      const compare = () => {
        assertInStep(device.list, walked);
        assert.deepEqual(device.list.getSnapshot().badge, badge);
      };
      if (isLive) return eventually(compare);
      await device.list.refresh();
      compare();
      assert.ok(device.list.getSnapshot().items.length >= Math.min(sizes.pageSize, walked.length));
    },
  };
  device.reopen();
  return device;
}

for (let seed = firstSeed; seed <= lastSeed; seed++) {
  test(`through random history ${seed}, with faults, every list equals a new walk`, async (t) => {
    const server = await serve(t);
    await setScene(server.admin);
    const random = randomFrom(seed);
    const [nextAct, faults] = [actsFrom(random), randomFrom(-seed >>> 0)];
    const everyStep = [
      deviceOf(server, HomeFeed, {}, { pageSize: 4, max: 9 }),
      deviceOf(server, HomeFeed, {}, { pageSize: 100 }),
      deviceOf(server, Notifications, {}, { pageSize: 3 }),
    ];
    const nowAndThen = [
      deviceOf(server, HomeFeed, { expand: "comments,reactions" }, { pageSize: 5 }),
      deviceOf(server, HomeFeed, { exclude_kinds: "video" }, { pageSize: 3, max: 12, isLive: true }),
      deviceOf(server, HomeFeed, {}, { pageSize: 100, badge: true, isLive: true }),
      deviceOf(server, Notifications, {}, { pageSize: 3, pollInterval: 300, isLive: true }),
    ];

    const log = [];
    for (let step = 1; step <= STEPS; step++) {
      const [method, input] = nextAct();
      log.push(`${step} ${method} ${JSON.stringify(input)}`);
      // Many acts are refused, such as a like of a deleted post.
      await server.admin[method](input).catch((error) =>
        assert.ok(error.status >= 403 && error.status < 500, error),
      );

      const device = random.pick([...everyStep, ...nowAndThen]);
      server.proxy.fault = () => faults.pick([null, null, null, null, "lose-request", "lose-answer"]);
      const event = random.below(12);
      if (event < 2) await device.list.loadMore();
      if (event === 2) device.reopen();
      if (event === 3)
        await device.list.markSeen?.().catch((error) => assert.equal(error.code, "unreachable"));
      if (step % 70 === 0) await server.stop().then(server.start);
      server.proxy.next();

      for (const device of step % 15 === 0 ? [...everyStep, ...nowAndThen] : everyStep) {
        await device.check().catch((error) => {
          t.diagnostic(`device ${[...everyStep, ...nowAndThen].indexOf(device)}, after:\n${log.join("\n")}`);
          throw error;
        });
      }
    }
  });
}
