// Runs the TypeScript of docs/recipes.md, as support/extract-examples.js took it from that page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { notificationScreen } from "../examples/notification-screen.js";
import { openApp } from "../examples/offline-cache.js";
import { pushWorker } from "../examples/push-worker.js";
import { eventually, reaches } from "./support/checks.js";
import { KEY, serve } from "./support/server.js";

test("the notification screen clears its badge when it is opened, and a row when it is tapped", async (t) => {
  const server = await serve(t);
  await server.admin.putUser({ user: "cy", body: { name: "Cy" } });
  await server.post("ada", "p");
  await server.like("bob", "p");
  await server.like("cy", "p");
  let label, rows;
  const view = { badge: (it) => (label = it), rows: (it) => (rows = it) };
  const screen = notificationScreen(server.clientOf("ada"), "ada", view);
  t.after(screen.stop);
  const drawn = () => [label, ...rows.map(({ text, isBold }) => (isBold ? `*${text}` : text))];
  await eventually(() => assert.deepEqual(drawn(), ["1", "*Cy and 1 more liked your post"]));
  await server.follow("bob", "ada");
  await eventually(() =>
    assert.deepEqual(drawn(), ["2", "*bob followed you", "*Cy and 1 more liked your post"]),
  );

  await screen.onOpen();
  await screen.onTap(rows[1].id);
  assert.deepEqual(drawn(), ["", "*bob followed you", "Cy and 1 more liked your post"]);
});

test("the push worker loses no message to a crash or a restart, and sends none for an act that was undone", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  await server.like("bob", "p");
  await server.follow("troll", "ada");
  await server.admin.unfollow({ user: "troll", other: "ada" });
  const [sent, controller] = [[], new AbortController()];
  t.after(() => controller.abort());
  let cursor;
  const app = { loadCursor: async () => cursor, saveCursor: async (it) => (cursor = it) };
  const run = (push) => pushWorker(server.proxy.url, KEY, { ...app, push }, controller.signal);
  await assert.rejects(
    run(() => Promise.reject(new Error("crash"))),
    /crash/,
  );

  const stopped = assert.rejects(
    run(async (message) => sent.push(message)),
    { name: "AbortError" },
  );
  await eventually(() => assert.ok(cursor));
  await server.stop();
  await server.start();
  await server.like("cy", "p");
  await eventually(() => assert.equal(sent.length, 2));
  const same = { user: "ada", badge: 1, collapseKey: sent[0].collapseKey };
  assert.deepEqual(sent, [
    { ...same, text: "bob liked your post" },
    { ...same, text: "cy and 1 more liked your post" },
  ]);
  controller.abort();
  await stopped;
});

test("the offline cache opens with no server, and then sends its outbox once and drops what was deleted", async (t) => {
  const server = await serve(t);
  await server.follow("ada", "bob");
  await server.post("bob", "kept");
  await server.post("bob", "regretted");
  const [stored, refused] = [new Map(), []];
  const storage = {
    getItem: (key) => stored.get(key) ?? null,
    setItem: (key, text) => stored.set(key, text),
  };
  const open = () => {
    const app = openApp(server.clientOf("ada"), "ada", storage, (draft) => refused.push(draft.text.length));
    server.started(app.feed);
    return app;
  };
  const texts = (app) => app.feed.getSnapshot().items.map((post) => post.text);

  const first = open();
  await reaches(first.feed, "live");
  first.feed.stop();
  server.proxy.fault = () => "lose-answer";
  await first.post("from the tunnel");
  await first.post("x".repeat(70_000));
  await first.post("still there");
  await server.admin.deletePost({ id: "regretted" });
  await server.stop();

  const second = open();
  assert.deepEqual([texts(second), second.outbox.length], [["regretted", "kept"], 3]);
  server.proxy.next();
  await server.start();
  await eventually(() => assert.deepEqual(texts(second), ["still there", "from the tunnel", "kept"]));
  await eventually(() => assert.equal(stored.get("outbox:ada"), "[]"));
  assert.deepEqual(refused, [70_000]);
});
