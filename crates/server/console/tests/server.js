// Real servers.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";

export const KEY = "a-key-for-tests-only-0123456789abcdef";
const BINARY = process.env.FANLINE_BINARY ?? "fanline";
const ENVIRONMENT = { PATH: process.env.PATH, FANLINE_API_KEY: KEY };

/** Runs the binary until it has printed something that matches. */
async function launch(args, pattern) {
  const child = spawn(BINARY, args, {
    env: { ...ENVIRONMENT, FANLINE_LOG: "error" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = once(child, "exit");
  let output = "";
  const match = await new Promise((resolve, reject) => {
    child.stdout.on("data", (chunk) => {
      const found = (output += chunk).match(pattern);
      if (found) resolve(found[0]);
    });
    exit.then(() => reject(new Error(`fanline ${args[0]} ended: ${output}`)), reject);
  });
  const stop = async () => {
    child.kill("SIGCONT");
    child.kill();
    await exit;
  };
  return { match, stop, signal: (name) => child.kill(name) };
}

export const launchDemo = () => launch(["demo", "--listen", "127.0.0.1:0"], /http:\S+#key=\S+(?=\s)/);

export const tokenOf = (user) =>
  execFileSync(BINARY, ["token", user], { env: ENVIRONMENT, encoding: "utf8" }).trim();

/** An address that stays the same when the server behind it restarts. A freed port could go to another test. */
async function frontOf(port) {
  const sockets = new Set();
  const front = createServer((socket) => {
    if (!port()) return socket.destroy();
    sockets.add(socket.setNoDelay());
    pipeline(socket, connect({ port: port(), host: "127.0.0.1", noDelay: true }), socket, () =>
      sockets.delete(socket),
    );
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const close = () => [front.close(), sockets.forEach((socket) => socket.destroy())];
  return { url: `http://127.0.0.1:${front.address().port}`, close };
}

/** An empty server that lasts as long as the test. */
export async function serve(test, ...flags) {
  const data = mkdtempSync(join(tmpdir(), "fanline-console-"));
  let running;
  const start = async () => {
    running = await launch(["serve", "--listen", "127.0.0.1:0", "--data", data, ...flags], /http:\S+(?=\s)/);
  };
  const stop = async () => {
    const stopping = running;
    running = undefined;
    await stopping?.stop();
  };
  await start();
  const { url, close } = await frontOf(() => running && new URL(running.match).port);
  test.after(async () => {
    close();
    await stop();
    rmSync(data, { recursive: true });
  });

  const send = (method, path, body) => {
    const headers = {
      Authorization: `Bearer ${KEY}`,
      "Content-Type": "application/json",
      Connection: "close",
    };
    return fetch(`${running.match}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
  };
  const call = async (method, path, body) => {
    const response = await send(method, path, body);
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  };
  return {
    url,
    start,
    stop,
    signal: (name) => running.signal(name),
    call,
    statusOf: async (path) => (await send("GET", path)).status,
    items: async (path) => (await call("GET", path)).items,
    /** The id is the text too. */
    post: (author, id, more) => call("POST", "posts", { author, id, text: id, ...more }),
    comment: (author, post, id, more) =>
      call("POST", `posts/${post}/comments`, { author, id, text: id, ...more }),
    like: (user, post) => call("PUT", `posts/${post}/reactions/like/${user}`),
    follow: (follower, followee) => call("POST", "batch", { follows: [{ follower, followee }] }),
    /** Has ada follow bob, who wrote these, newest first and a minute apart. */
    async history(length) {
      const posts = Array.from({ length }, (_, index) => ({
        id: `p${index}`,
        author: "bob",
        text: `Post ${index}`,
        created_at: new Date(Date.now() - (index + 10) * 60_000).toISOString(),
      }));
      await call("POST", "batch", { follows: [{ follower: "ada", followee: "bob" }], posts });
      return posts;
    },
    link: (query = "user=ada") => `${url}/?${new URLSearchParams(query)}#key=${KEY}`,
  };
}
