// A real server for each test, behind a proxy that can lose what passes through it.

import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Fanline } from "fanline-client";
import { startProxy } from "./proxy.js";

export const KEY = "a-key-for-tests-only-0123456789abcdef";

export function tokenOf(user, { seconds = 3600, scope = "write" } = {}) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const now = Date.now() / 1000;
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ sub: user, scope, iat: now, exp: now + seconds })}`;
  return `${signed}.${createHmac("sha256", KEY).update(signed).digest("base64url")}`;
}

async function launch(flags) {
  const child = spawn(
    process.env.FANLINE_BINARY ?? "fanline",
    ["serve", "--listen", "127.0.0.1:0", ...flags],
    {
      env: {
        PATH: process.env.PATH,
        FANLINE_API_KEY: KEY,
        FANLINE_LOG: "error",
        FANLINE_TOKEN_RATE: "100000",
      },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const exit = once(child, "exit");
  const url = await new Promise((resolve, reject) => {
    let output = "";
    child.stdout.on("data", (chunk) => {
      const found = (output += chunk).match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/);
      if (found) resolve(found[0]);
    });
    exit.then(() => reject(new Error(`the server ended: ${output}`)), reject);
  });
  return { url, end: (signal) => (child.kill(signal), exit) };
}

/** An empty server that lasts as long as the test. */
export async function serve(test, ...flags) {
  const data = mkdtempSync(join(tmpdir(), "fanline-client-"));
  const proxy = await startProxy();
  const lists = [];
  let running;
  const server = {
    proxy,
    data,
    /** A client with the key, which does not go through the proxy. */
    admin: undefined,
    async start() {
      running = await launch(["--data", data, ...flags]);
      proxy.target = running.url;
      server.admin = new Fanline({ url: running.url, key: KEY });
    },
    async stop(signal = "SIGKILL") {
      // Its port may go to another program.
      proxy.target = undefined;
      await running.end(signal);
    },
    clientOf: (user, options) =>
      new Fanline({ url: proxy.url, token: () => tokenOf(user), retryDelay: 10, ...options }),
    /** Starts a list, and stops it when the test ends. */
    started(list) {
      lists.push(list);
      list.start();
      return list;
    },
    post: (author, id, more) => server.admin.createPost({ body: { id, author, text: id, ...more } }),
    follow: (user, other) => server.admin.follow({ user, other }),
    like: (user, id) => server.admin.react({ id, kind: "like", user }),
    /** Posts a minute apart, named by their author and a number. Gives their ids, newest first. */
    async history(author, count, year = 2020) {
      const posts = Array.from({ length: count }, (_, number) => ({
        id: `${author}${number}`,
        author,
        created_at: new Date(Date.UTC(year, 0, 1, 0, number)).toISOString(),
      }));
      await server.admin.batch({ body: { posts } });
      return posts.map((post) => post.id).reverse();
    },
  };
  test.after(async () => {
    for (const list of lists) list.stop();
    proxy.close();
    await running?.end("SIGKILL");
    rmSync(data, { recursive: true });
  });
  await server.start();
  return server;
}
