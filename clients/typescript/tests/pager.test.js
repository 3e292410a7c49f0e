import assert from "node:assert/strict";
import { test } from "node:test";
import { Pager } from "fanline-client";
import { eventually, idsOf } from "./support/checks.js";
import { serve } from "./support/server.js";

const pagerOf = (client, query, options) =>
  new Pager((cursor, call) => client.homeFeed({ user: "ada", limit: 4, ...query, cursor }, call), options);

test("a pager reads to the end, once for calls that overlap, and drops what it read first", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 10);
  const pager = pagerOf(server.clientOf("ada"), {}, { max: 8 });
  await Promise.all([pager.loadMore(), pager.loadMore()]);
  assert.deepEqual(idsOf(pager), ids.slice(0, 4));
  for (let page = 0; page < 5; page++) await pager.loadMore();
  assert.deepEqual([idsOf(pager), pager.getSnapshot().hasMore], [ids.slice(2), false]);
  assert.equal(server.proxy.calls.length, 3);
});

test("a pager reads on past a page that filters have left empty", async (t) => {
  const server = await serve(t);
  await server.post("ada", "film", { kind: "video", created_at: "2010-01-01T00:00:00Z" });
  await server.history("ada", 3000);
  const pager = pagerOf(server.clientOf("ada"), { kinds: "video" });
  await pager.loadMore();
  assert.deepEqual([idsOf(pager), server.proxy.calls.length > 1], [["film"], true]);
});

test("a pager keeps its items through a failure, and a refresh overtakes a page that is on its way", async (t) => {
  const server = await serve(t);
  const ids = await server.history("ada", 10);
  const pager = pagerOf(server.clientOf("ada", { retries: 0 }));
  await pager.loadMore();
  server.proxy.next("lose-answer", "hold-answer");
  await pager.loadMore();
  assert.deepEqual([idsOf(pager), pager.getSnapshot().error.code], [ids.slice(0, 4), "unreachable"]);

  const late = pager.loadMore();
  await eventually(() => assert.equal(server.proxy.calls.length, 3));
  await server.post("ada", "new");
  await Promise.all([pager.refresh(), late]);
  assert.deepEqual(pager.getSnapshot().error, null);
  assert.deepEqual(idsOf(pager), ["new", ...ids.slice(0, 3)]);
});

test("a ranked walk that a restart has lost goes on with no repeats", async (t) => {
  const server = await serve(t);
  const posts = Array.from({ length: 10 }, (_, number) => ({ id: `p${number}`, author: "ada" }));
  await server.admin.batch({ body: { posts } });
  const pager = pagerOf(server.clientOf("ada"), { rank: "top" });
  await pager.loadMore();
  await server.stop();
  await server.start();
  for (let page = 0; page < 5; page++) await pager.loadMore();
  assert.ok(server.proxy.calls.some((call) => call.status === 410));
  assert.deepEqual(
    idsOf(pager).sort(),
    posts.map((post) => post.id),
  );
});
