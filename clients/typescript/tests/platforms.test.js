import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { test } from "node:test";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { serve, tokenOf } from "./support/server.js";

const PAGE = `<!doctype html>
<button>Post</button><output></output>
<script type="module">
  import { Fanline, HomeFeed } from "/index.js";
  const client = new Fanline(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  const feed = new HomeFeed(client, { user: "ada" });
  const output = document.querySelector("output");
  feed.subscribe(({ status, items }) => (output.textContent = status + ": " + items.map((post) => post.text)));
  feed.start();
  document.querySelector("button").onclick = () => client.createPost({ body: { author: "ada", text: "mine" } });
</script>`;

test("in Chromium, on another origin and with no bundler, a feed is live", async (t) => {
  const site = createServer(async ({ url }, answer) => {
    if (!url.endsWith(".js")) return answer.writeHead(200, { "Content-Type": "text/html" }).end(PAGE);
    const script = await readFile(`node_modules/fanline-client/dist${url}`);
    answer.writeHead(200, { "Content-Type": "text/javascript" }).end(script);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close());
  const origin = `http://127.0.0.1:${site.address().port}`;
  const server = await serve(t, "--cors-origins", origin);
  await server.post("ada", "first");

  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  const reads = (text) => page.getByText(text, { exact: true }).waitFor();
  await page.goto(`${origin}/#${new URLSearchParams({ url: server.proxy.url, token: tokenOf("ada") })}`);
  await reads("live: first");
  await page.click("button");
  await reads("live: mine,first");
  await server.admin.deletePost({ id: "first" });
  await reads("live: mine");
});

// React Native's `fetch` is the package whatwg-fetch over XMLHttpRequest: it resolves only once the body has ended.
const WITHOUT_STREAMS = `
  const [fetchWhole, FullResponse] = [fetch, Response];
  await new FullResponse("").text();
  globalThis.Response = class {};
  globalThis.fetch = async (...request) => {
    const response = await fetchWhole(...request);
    const text = await response.text();
    return { ok: response.ok, status: response.status, headers: response.headers, text: async () => text };
  };
  const { Fanline, HomeFeed } = await import("fanline-client");
  for (const name of ["crypto", "TextDecoder", "URLSearchParams", "structuredClone"]) delete globalThis[name];
  for (const name of ["any", "timeout"]) delete AbortSignal[name];

  const client = new Fanline({ url: process.env.URL, token: process.env.TOKEN });
  const feed = new HomeFeed(client, { user: "ada", pollInterval: 50 });
  const until = (isSo) => new Promise((resolve) => feed.subscribe((snapshot) => isSo(snapshot) && resolve()));
  feed.start();
  await until(({ status }) => status === "polling");
  await client.createPost({ body: { author: "ada", text: "mine" } });
  await until(({ items }) => items.length > 0);
  console.log(feed.getSnapshot().items[0].text);
  feed.stop();
`;

test("with no streaming bodies a feed syncs on a timer, and a program ends once its feed is stopped", async (t) => {
  const server = await serve(t);
  const options = { env: { URL: server.proxy.url, TOKEN: tokenOf("ada") }, timeout: 90_000 };
  const program = ["--input-type=module", "--eval", WITHOUT_STREAMS];
  assert.equal((await promisify(execFile)(process.execPath, program, options)).stdout, "mine\n");
  assert.deepEqual(server.proxy.callsTo("/live"), []);
});
