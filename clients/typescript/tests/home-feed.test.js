import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { test } from "node:test";
import { HomeFeed, readStream } from "fanline-client";
import { all, assertInStep, eventually, idsOf, reaches, shows } from "./support/checks.js";
import { serve, tokenOf } from "./support/server.js";

const HOUR = 3_600_000;

/** Ada's feed. Its timer is so slow that what it learns by itself, it learns from the stream. */
const feedOf = (server, options, client) =>
  new HomeFeed(server.clientOf("ada", client), { user: "ada", pollInterval: HOUR, ...options });

async function liveFeedOf(server, options, client) {
  const feed = server.started(feedOf(server, options, client));
  await reaches(feed, "live");
  return feed;
}

const walked = (server) => all((cursor) => server.admin.homeFeed({ user: "ada", limit: 200, cursor }));

test("posts, edits, counts and deletes come over the stream, with no other request", async (t) => {
  const server = await serve(t);
  await server.follow("ada", "bob");
  await server.history("bob", 3);
  const feed = await liveFeedOf(server);
  const untouched = feed.getSnapshot().items[2];
  await server.post("bob", "new");
  await server.admin.editPost({ id: "bob2", body: { text: "Edited: ünï 🏃\n\ndata: x" } });
  await server.like("cy", "bob2");
  await server.admin.deletePost({ id: "bob1" });
  const expected = await walked(server);
  await eventually(() => assertInStep(feed, expected));
  assert.equal(feed.getSnapshot().items[2], untouched);
  assert.deepEqual(
    server.proxy.calls.map((call) => call.path.split("/").pop()),
    ["feed", "live"],
  );
});

test("a listener hears of changes only, and of none once it has left", async (t) => {
  const server = await serve(t);
  const { subscribe, getSnapshot, refresh } = feedOf(server);
  const heard = [];
  const leave = subscribe(({ loaded, items }) => heard.push([loaded, items.length]));
  await refresh();
  await server.post("ada", "p1");
  await refresh();
  const snapshot = getSnapshot();
  await refresh();
  assert.equal(getSnapshot(), snapshot);
  leave();
  await server.post("ada", "p2");
  await refresh();
  assert.deepEqual(heard, [
    [false, 0],
    [true, 0],
    [true, 1],
  ]);
});

test("older pages are kept in step too, and the feed holds no more than its cap", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 12);
  const feed = await liveFeedOf(server, { pageSize: 4, max: 10 });
  await Promise.all([feed.loadMore(), feed.loadMore()]);
  assert.deepEqual(idsOf(feed), ids.slice(0, 8));
  await server.admin.deletePost({ id: ids.splice(6, 1)[0] });
  await shows(feed, ids.slice(0, 7));

  await feed.loadMore();
  await server.post("ada", "new");
  await shows(feed, ["new", ...ids.slice(0, 9)]);
  assert.deepEqual([feed.getSnapshot().full, feed.getSnapshot().hasMore], [true, false]);
});

for (const [what, isHeldBack] of [
  ["the sync before an older page", (call) => call.path.endsWith("/changes")],
  ["an older page", (call) => call.query.has("before")],
]) {
  test(`a change that comes while ${what} is on its way is not lost`, async (t) => {
    const server = await serve(t);
    const ids = await server.history("ada", 6);
    const feed = await liveFeedOf(server, { pageSize: 3, max: 6 });
    let release;
    const held = new Promise((resolve) => (release = resolve));
    server.proxy.fault = (call) => isHeldBack(call) && held;
    const loading = feed.loadMore();
    await eventually(() => assert.ok(server.proxy.calls.some((call) => isHeldBack(call) && call.status)));
    for (const id of ["ada4", "ada1"]) await server.admin.deletePost({ id });
    release();
    await loading;
    await shows(
      feed,
      ids.filter((id) => id !== "ada4" && id !== "ada1"),
    );
  });
}

test("a post that is dated below what the feed holds waits for its page", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 6);
  const feed = await liveFeedOf(server, { pageSize: 3 });
  await server.post("ada", "old", { created_at: "2010-01-01T00:00:00Z" });
  await server.post("ada", "new");
  await shows(feed, ["new", ...ids.slice(0, 3)]);
  while (feed.getSnapshot().hasMore) await feed.loadMore();
  assert.deepEqual(idsOf(feed), ["new", ...ids, "old"]);
});

test("posts with one time keep the server's order, through paging and a new follow", async (t) => {
  const server = await serve(t);
  // The last microsecond of a year, so that the one after it carries into every field.
  const created_at = "2019-12-31T23:59:59.999999Z";
  const posts = Array.from({ length: 12 }, (_, n) => ({
    id: `p${n}`,
    author: n % 2 ? "ada" : "bob",
    created_at,
  }));
  await server.admin.batch({ body: { posts } });
  const feed = await liveFeedOf(server, { pageSize: 2 });
  await feed.loadMore();
  assert.deepEqual(idsOf(feed), ["p11", "p9", "p7", "p5"]);
  await server.follow("ada", "bob");
  await shows(feed, ["p11", "p10", "p9", "p8", "p7", "p6", "p5"]);
});

test("a short feed takes in a long history that a follow brings, with no gap", async (t) => {
  const server = await serve(t);
  await server.history("ada", 2, 2010);
  await server.history("bob", 260);
  const [live, capped] = [await liveFeedOf(server), await liveFeedOf(server, { max: 30 })];
  await server.follow("ada", "bob");
  const expected = await walked(server);
  for (const feed of [live, capped]) await eventually(() => assertInStep(feed, expected));
});

test("a long feed that was read to its end takes in a post below that end", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 210);
  const feed = await liveFeedOf(server, { pageSize: 300, pollInterval: 500 });
  await server.post("ada", "old", { created_at: "2010-01-01T00:00:00Z" });
  await shows(feed, [...ids, "old"]);
});

test("a feed whose every post is removed reads on below them", async (t) => {
  const server = await serve(t);
  await server.follow("ada", "bob");
  const own = await server.history("ada", 2, 2010);
  await server.history("bob", 5);
  const feed = await liveFeedOf(server, { pageSize: 3 });
  await server.admin.block({ user: "ada", other: "bob" });
  await shows(feed, own);
});

test("a burst of more posts than a stream covers leaves the newest, and the stream goes on", async (t) => {
  const server = await serve(t);
  await server.history("ada", 30, 2010);
  await server.follow("ada", "bob");
  const feed = await liveFeedOf(server, { max: 25 });
  await server.history("bob", 1200);
  await server.post("bob", "last");
  const expected = await walked(server);
  await eventually(() => assertInStep(feed, expected));
  await server.admin.deletePost({ id: "last" });
  await eventually(() => assertInStep(feed, expected.slice(1)));
});

test("a feed misses nothing when the server is killed or stopped", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 3);
  const feed = await liveFeedOf(server);
  for (const signal of ["SIGKILL", "SIGTERM"]) {
    await server.stop(signal);
    await reaches(feed, "retrying");
    assert.deepEqual([idsOf(feed), feed.getSnapshot().error.code], [ids, "unreachable"]);
    server.proxy.fault = () => "lose-request";
    await server.start();
    await server.admin.deletePost({ id: ids.pop() });
    ids.unshift((await server.post("ada", signal)).id);
    server.proxy.next();
    await reaches(feed, "live");
    assert.deepEqual([idsOf(feed), feed.getSnapshot().error], [ids, null]);
  }
});

test("a feed outlasts tokens that expire or are ended", async (t) => {
  const server = await serve(t);
  let asked = 0;
  const feed = await liveFeedOf(
    server,
    {},
    { token: () => tokenOf("ada", { seconds: asked++ < 2 ? 1 : 3600 }) },
  );
  await eventually(() => assert.equal(asked, 3));
  await server.post("ada", "p1");
  await shows(feed, ["p1"]);
  await server.admin.endTokens({ user: "ada" });
  await server.post("ada", "p2");
  await shows(feed, ["p2", "p1"]);
  await eventually(() => assert.ok(asked > 3));
});

test("where streams are refused or held back, a feed syncs on a timer", async (t) => {
  const server = await serve(t);
  const feed = feedOf(server, { pollInterval: 50 }, { timeout: 1000 });
  for (const [id, fault] of [
    ["refused", { status: 503 }],
    ["held", "hold-answer"],
  ]) {
    server.proxy.fault = (call) => call.path.endsWith("/live") && fault;
    await reaches(server.started(feed), "polling");
    await server.post("ada", id);
    await eventually(() => assert.equal(idsOf(feed)[0], id));
    feed.stop();
  }
  feed.start();
  server.proxy.next();
  await reaches(feed, "live");
});

test("a stream that goes silent is given up", async (t) => {
  const server = await serve(t);
  const reading = readStream(server.clientOf("ada"), { user: "ada" }, () => {}, { silence: 100 });
  await assert.rejects(reading, { code: "unreachable", detail: /silent/ });
  await eventually(() => assert.equal(server.proxy.calls[0].open, false));
});

test("a restored feed shows its posts at once, and then asks only for what changed", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 8);
  const first = await liveFeedOf(server, { pageSize: 3 });
  await first.loadMore();
  await server.post("ada", "brief");
  await shows(first, ["brief", ...ids.slice(0, 6)]);
  first.stop();
  await eventually(() => assert.ok(server.proxy.calls.every((call) => !call.open)));
  await server.admin.deletePost({ id: "brief" });
  await server.post("ada", "new");

  server.proxy.calls = [];
  const second = feedOf(server, { pageSize: 3, saved: first.save() });
  assert.deepEqual(second.getSnapshot().items, first.getSnapshot().items);
  await second.refresh();
  assert.deepEqual(idsOf(second), ["new", ...ids.slice(0, 6)]);
  assert.deepEqual(
    server.proxy.calls.map((call) => call.path),
    ["/v1/users/ada/feed/changes"],
  );
});

test("what was saved for another feed, or is damaged, is not shown", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p1");
  const feed = feedOf(server);
  const empty = feed.save();
  await feed.refresh();
  const saved = feed.save();
  const others = [{ user: "bob" }, { kinds: "video" }, { expand: "author" }].map((other) => ({
    saved,
    ...other,
  }));
  const damaged = [
    empty,
    saved.slice(0, -9),
    saved.replace('"items":[', '"items":[null,'),
    "null",
    "7",
    "",
    null,
  ];
  for (const options of [...others, ...damaged.map((saved) => ({ saved }))]) {
    assert.equal(feedOf(server, options).getSnapshot().loaded, false, JSON.stringify(options));
  }
});

const sinceTheBackup = {
  "a post that a sync brought": async (server, feed) => {
    await server.post("ada", "lost");
    await feed.refresh();
  },
  "a post that only the stream brought": (server) => server.post("ada", "lost"),
  "a delete that only the stream brought": (server) => server.admin.deletePost({ id: "ada5" }),
};
for (const [what, change] of Object.entries(sinceTheBackup)) {
  test(`when the database is restored, a feed keeps its length and takes back ${what}`, async (t) => {
    const server = await serve(t);
    const ids = await server.history("ada", 8);
    const backup = `${server.data}-backup`;
    t.after(() => rmSync(backup, { recursive: true }));
    await server.stop("SIGTERM");
    cpSync(server.data, backup, { recursive: true });
    await server.start();
    const feed = await liveFeedOf(server, { pageSize: 3 });
    await feed.loadMore();
    await change(server, feed);
    await eventually(() => assert.notDeepEqual(idsOf(feed), ids.slice(0, 6)));
    const [saved, { length }] = [feed.save(), idsOf(feed)];

    await server.stop();
    rmSync(server.data, { recursive: true });
    cpSync(backup, server.data, { recursive: true });
    await server.start();
    await shows(feed, ids.slice(0, length));
    await shows(server.started(feedOf(server, { pageSize: 3, saved })), ids.slice(0, length));
  });
}

test("a feed that was saved from another database starts afresh", async (t) => {
  const [server, other] = [await serve(t), await serve(t)];
  await server.post("ada", "here");
  await other.post("ada", "there");
  const saved = (await liveFeedOf(server)).save();
  await shows(other.started(feedOf(other, { saved })), ["there"]);
});

test("a feed follows a reset of its stream", async (t) => {
  const server = await serve(t);
  await server.history("ada", 5, 2010);
  const ids = await server.history("bob", 5);
  const feed = await liveFeedOf(server, { pageSize: 3 });
  const followees = ["bob", ...Array.from({ length: 150 }, (_, number) => `user${number}`)];
  await server.admin.batch({
    body: { follows: followees.map((followee) => ({ follower: "ada", followee })) },
  });
  await shows(feed, ids.slice(0, 3));
});

test("a feed that is stopped and started at once, as React does in development, has one stream", async (t) => {
  const server = await serve(t);
  const feed = server.started(feedOf(server));
  feed.stop();
  feed.start();
  await reaches(feed, "live");
  assert.equal(server.proxy.callsTo("/live").length, 1);
  feed.stop();
  await eventually(() => assert.ok(server.proxy.calls.every((call) => !call.open)));
});

test("a feed says why it cannot sync, and refuses sizes that it cannot keep in step", async (t) => {
  const server = await serve(t);
  const feed = server.started(feedOf(server, { user: "bob" }));
  await reaches(feed, "retrying");
  assert.equal(feed.getSnapshot().error.code, "forbidden");
  assert.throws(() => feedOf(server, { max: 801 }), /^RangeError: max: /);
  assert.throws(() => feedOf(server, { pageSize: 0 }), /^RangeError: pageSize: /);
});
