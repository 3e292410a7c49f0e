import assert from "node:assert/strict";
import { test } from "node:test";
import { HomeFeed, Notifications } from "fanline-client";
import { eventually, idsOf, reaches } from "./support/checks.js";
import { serve } from "./support/server.js";

const listOf = (server, options) =>
  new Notifications(server.clientOf("ada"), { user: "ada", pollInterval: 3_600_000, ...options });
const rowsOf = (list) => list.getSnapshot().items.map((item) => `${item.kind} ${item.actors}`);
const badgeIs = (list, unseen, unread) =>
  eventually(() => assert.deepEqual(list.getSnapshot().badge, { unseen, unread }));
const comment = (server, author) => server.admin.createComment({ id: "p", body: { author, text: "Hi" } });

test("the list and both badges follow acts, their undoing, and marks made on another device", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  const list = server.started(listOf(server));
  const feed = server.started(new HomeFeed(server.clientOf("ada"), { user: "ada", badge: true }));
  await Promise.all([reaches(list, "live"), reaches(feed, "live")]);
  await server.like("bob", "p");
  await server.follow("cy", "ada");
  await Promise.all([badgeIs(list, 2, 2), badgeIs(feed, 2, 2)]);
  assert.deepEqual(rowsOf(list), ["follow cy", "reaction bob"]);

  await server.admin.block({ user: "ada", other: "cy" });
  const elsewhere = listOf(server);
  await elsewhere.refresh();
  await elsewhere.markSeen();
  await Promise.all([badgeIs(list, 0, 1), badgeIs(feed, 0, 1)]);
  assert.deepEqual(rowsOf(list), ["reaction bob"]);
});

test("a second like and its undoing show with no timer, although they leave the counts as they were", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  await server.like("bob", "p");
  const list = server.started(listOf(server));
  await reaches(list, "live");
  await eventually(() =>
    assert.ok(server.proxy.callsTo("/notifications").filter((call) => !call.open).length >= 2),
  );
  await server.like("cy", "p");
  await eventually(() => assert.equal(list.getSnapshot().items[0].actors[0], "cy"));
  await server.admin.unreact({ id: "p", kind: "like", user: "cy" });
  await eventually(() => assert.deepEqual(rowsOf(list), ["reaction bob"]));
});

test("marks cover what the list showed, and not what came after it", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  await comment(server, "bob");
  await server.like("bob", "p");
  const list = listOf(server);
  await list.markSeen();
  await list.refresh();
  await badgeIs(list, 2, 2);
  await comment(server, "cy");
  await list.markSeen();
  assert.deepEqual(list.getSnapshot().badge, { unseen: 1, unread: 3 });

  await server.like("di", "p");
  await list.markRead(idsOf(list));
  assert.deepEqual(
    list
      .getSnapshot()
      .items.filter((item) => !item.read)
      .map((item) => item.actors[0]),
    ["di"],
  );
  await list.markAllRead();
  assert.equal(list.getSnapshot().badge.unread, 0);
});

test("the badge counts beyond what is held, and a new notification pushes none off the end", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  await server.follow("bob", "ada");
  for (const author of "abcdefghi") await comment(server, author);
  const list = listOf(server, { pageSize: 2, max: 6, kinds: "comment" });
  const actors = (list) =>
    list
      .getSnapshot()
      .items.map((item) => item.actors)
      .join("");
  await list.refresh();
  assert.deepEqual([actors(list), list.getSnapshot().badge.unseen], ["ih", 9]);
  await list.loadMore();
  await comment(server, "j");
  await list.refresh();
  assert.equal(actors(list), "jihgf");

  const restored = listOf(server, { pageSize: 2, max: 6, kinds: "comment", saved: list.save() });
  assert.deepEqual([actors(restored), restored.getSnapshot().badge.unseen], ["jihgf", 10]);
  await restored.loadMore();
  assert.deepEqual([actors(restored), restored.getSnapshot().full], ["jihgfe", true]);
});

test("the list catches up after the server is killed", async (t) => {
  const server = await serve(t);
  const list = server.started(listOf(server));
  await reaches(list, "live");
  await server.stop();
  await reaches(list, "retrying");
  await server.start();
  await server.follow("bob", "ada");
  await badgeIs(list, 1, 1);
  await reaches(list, "live");
});
