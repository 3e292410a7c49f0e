import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Fanline, newId } from "fanline-client";
import { all, eventually } from "./support/checks.js";
import { KEY, serve, tokenOf } from "./support/server.js";

const textsBy = async (server, user) =>
  (await server.admin.authorFeed({ user })).items.map((post) => post.text);

test("the client has a method for every route that the server describes", async (t) => {
  const server = await serve(t);
  const { paths } = await (await fetch(`${server.proxy.url}/openapi.json`)).json();
  const names = Object.values(paths).flatMap((path) => Object.values(path).map((route) => route.operationId));
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(Fanline.prototype));
  const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  assert.deepEqual(
    methods
      .filter((name) => name !== "constructor")
      .map(snakeCase)
      .sort(),
    names.sort(),
  );
});

test("the package depends on nothing", () => {
  const manifest = JSON.parse(readFileSync("node_modules/fanline-client/package.json", "utf8"));
  assert.deepEqual([manifest.dependencies, manifest.peerDependencies], [undefined, undefined]);
});

test("any id stays an id, in a path, in a query and in a token", async (t) => {
  const server = await serve(t);
  for (const user of ["a/b?c#d", "50% + &x=1", "Inês 🏃", "a:b", "%2e%2e", "{user}", "$&"]) {
    const client = server.clientOf(user);
    const { id } = await client.createPost({ body: { author: user, text: user } });
    assert.ok(id.startsWith(`${user}:`));
    assert.equal((await client.getPost({ id })).text, user);
    assert.deepEqual(
      (await client.getPosts({ id: ["unknown", id] })).items.map((post) => post.id),
      [id],
    );
    assert.equal((await client.homeFeed({ user })).items.length, 1);
  }
});

test("an id that would lead to another route is refused before anything is sent", async (t) => {
  const server = await serve(t);
  for (const other of ["..", ".", "", undefined, null]) {
    const refusal = { code: "invalid_parameter", detail: /^other: / };
    await assert.rejects(server.clientOf("ada").unfollow({ user: "ada", other }), refusal);
  }
  assert.deepEqual(server.proxy.calls, []);
});

test("wrong options are refused with their cause", () => {
  assert.throws(() => new Fanline({ url: "http://127.0.0.1" }), /`key` or `token`/);
  assert.throws(() => new Fanline({ url: "http://127.0.0.1", key: KEY, token: "t" }), /`key` or `token`/);
  assert.throws(() => new Fanline({ url: "127.0.0.1:7420", key: KEY }), /must begin with http/);
});

test("a refusal has the server's code, and is not sent again", async (t) => {
  const server = await serve(t);
  const refusal = { name: "FanlineError", status: 403, code: "forbidden", outcomeUnknown: false };
  await assert.rejects(server.clientOf("ada").createPost({ body: { author: "bob" } }), refusal);
  assert.equal(server.proxy.calls.length, 1);
});

test("answers that are empty or are not JSON come as their types say", async (t) => {
  const [server, other] = [await serve(t), await serve(t)];
  await server.admin.putUser({ user: "cy", body: { private: true } });
  assert.equal(await server.follow("ada", "bob"), undefined);
  assert.deepEqual(await server.follow("ada", "cy"), { state: "requested" });
  await server.post("bob", "kept");
  await other.admin.loadDump({ body: await (await server.admin.exportDump()).blob() });
  assert.deepEqual(await textsBy(other, "bob"), ["kept"]);
});

test("a post or comment whose answers are lost is stored once", async (t) => {
  const server = await serve(t);
  const clients = [server.clientOf("ada"), server.clientOf("ada", { token: undefined, key: KEY })];
  for (const [number, client] of clients.entries()) {
    server.proxy.next("lose-answer", "lose-request", "lose-answer");
    const { id } = await client.createPost({ body: { author: "ada", text: `post ${number}` } });
    server.proxy.next("lose-answer", { status: 502, body: "<h1>Bad gateway</h1>" });
    await client.createComment({ id, body: { author: "ada", text: "once" } });
    assert.equal((await client.getPost({ id })).comments, 1);
  }
  assert.deepEqual(await textsBy(server, "ada"), ["post 1", "post 0"]);
});

test("a write that is given up says so, and names the id with which it is safe to send again", async (t) => {
  const server = await serve(t);
  const client = server.clientOf("ada", { retries: 2 });
  const body = { author: "ada", text: "once" };
  server.proxy.fault = () => "lose-answer";
  const error = await client.createPost({ body }).catch((error) => error);
  assert.deepEqual([error.code, error.outcomeUnknown, server.proxy.calls.length], ["unreachable", true, 3]);
  server.proxy.next();
  await client.createPost({ body: { ...body, id: error.id } });
  assert.deepEqual(await textsBy(server, "ada"), ["once"]);
});

test("a write that has no id to make it safe is not sent again after a lost answer", async (t) => {
  const server = await serve(t);
  const withKey = server.clientOf("ada", { token: undefined, key: KEY });
  server.proxy.next("lose-answer");
  await assert.rejects(withKey.batch({ body: { posts: [{ author: "ada", text: "once" }] } }), {
    outcomeUnknown: true,
  });
  assert.deepEqual(await textsBy(server, "ada"), ["once"]);

  const author = "é".repeat(125);
  server.proxy.next("lose-answer");
  await assert.rejects(server.clientOf(author).createPost({ body: { author, text: "once" } }), {
    outcomeUnknown: true,
  });
  assert.deepEqual(await textsBy(server, author), ["once"]);
});

test("a delete whose answer is lost succeeds, although its retry finds nothing", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  await server.admin.createComment({ id: "p", body: { id: "c", author: "bob", text: "Rude" } });
  server.proxy.next("lose-answer");
  await server.clientOf("ada").deleteComment({ id: "c" });
  assert.deepEqual(
    server.proxy.calls.map((call) => call.status),
    [204, 404],
  );
  await assert.rejects(server.clientOf("ada").deleteComment({ id: "c" }), { code: "not_found" });
});

test("the retry of a like does not overtake the unlike that followed it", async (t) => {
  const server = await serve(t);
  await server.post("bob", "p");
  const [client, like] = [
    server.clientOf("ada", { retryDelay: 200 }),
    { id: "p", kind: "like", user: "ada" },
  ];
  server.proxy.next("lose-request");
  await Promise.all([client.react(like), client.unreact(like)]);
  assert.deepEqual((await client.getPost({ id: "p" })).own_reactions, []);
});

test("a try that gets no answer, or a sign-in page for one, is made again", async (t) => {
  const server = await serve(t);
  await server.post("ada", "p");
  server.proxy.next("hold-answer", { status: 200, body: "<h1>Welcome to the hotel</h1>" });
  assert.equal((await server.clientOf("ada", { timeout: 1000 }).getPost({ id: "p" })).text, "p");
});

test("a call that is over the rate waits as long as Retry-After says", async (t) => {
  const server = await serve(t, "--token-rate", "1");
  const client = server.clientOf("ada");
  while (!server.proxy.calls.some((call) => call.status === 429)) await client.homeFeed({ user: "ada" });
  const [refused, retry] = server.proxy.calls.slice(
    server.proxy.calls.findIndex((call) => call.status === 429),
  );
  assert.ok(retry.at - refused.at >= 1000);

  server.proxy.next({
    status: 503,
    headers: { "Retry-After": new Date(Date.now() + 3_600_000).toUTCString() },
  });
  await assert.rejects(client.homeFeed({ user: "ada" }), (error) => error.retryAfter > 3_000_000);
});

test("a write that is made while the server is down is stored when it is back", async (t) => {
  const server = await serve(t);
  await server.stop();
  const posted = server
    .clientOf("ada", { retries: 20 })
    .createPost({ body: { author: "ada", text: "late" } });
  await eventually(() => assert.ok(server.proxy.calls.length >= 2));
  await server.start();
  await posted;
  assert.deepEqual(await textsBy(server, "ada"), ["late"]);
});

test("a signal ends a call during a try, and during the pause before the next", async (t) => {
  const server = await serve(t);
  const client = server.clientOf("ada", { retryDelay: 30_000 });
  for (const fault of ["hold-answer", { status: 503 }]) {
    const controller = new AbortController();
    server.proxy.calls = [];
    server.proxy.next(fault);
    const call = client.homeFeed({ user: "ada" }, { signal: controller.signal });
    await eventually(() => assert.ok(server.proxy.calls[0].status || !server.proxy.calls[0].open));
    controller.abort();
    await assert.rejects(call, { name: "AbortError" });
    assert.equal(server.proxy.calls.length, 1);
  }
});

test("calls that find their token expired share one new token", async (t) => {
  const server = await serve(t);
  let asked = 0;
  const client = server.clientOf("ada", {
    token: async () => tokenOf("ada", { seconds: asked++ ? 3600 : -60 }),
  });
  await Promise.all(Array.from({ length: 10 }, () => client.createPost({ body: { author: "ada" } })));
  assert.equal(asked, 2);
  assert.equal((await all((cursor) => client.authorFeed({ user: "ada", limit: 3, cursor }))).length, 10);
});

test("a token that is refused again is an error, and not a loop", async (t) => {
  const server = await serve(t);
  const expired = tokenOf("ada", { seconds: -60 });
  for (const [token, tries] of [
    [() => expired, 2],
    [expired, 1],
    ["not a token", 1],
  ]) {
    server.proxy.calls = [];
    await assert.rejects(server.clientOf("ada", { token }).createPost({ body: { author: "ada" } }), {
      status: 401,
    });
    assert.equal(server.proxy.calls.length, tries);
  }
});

test("a token function that fails or hangs is asked again", async (t) => {
  const server = await serve(t);
  const answers = [
    () => assert.fail("offline"),
    () => Promise.reject(new Error("offline")),
    () => new Promise(() => {}),
  ];
  const token = () => (answers.shift() ?? tokenOf)("ada");
  assert.deepEqual(
    (await server.clientOf("ada", { token, timeout: 1000 }).homeFeed({ user: "ada" })).items,
    [],
  );
});

test("ids that are made in one moment differ", () => {
  assert.equal(new Set(Array.from({ length: 10_000 }, () => newId("ada"))).size, 10_000);
});
