// Signing in, the content policy, and the other things that a browser gets from the server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import {
  atBothSizes,
  button,
  choose,
  eventually,
  field,
  newTab,
  openPane,
  sees,
  submit,
  tabFor,
} from "./browser.js";
import { KEY, launchDemo, serve, tokenOf } from "./server.js";

test("the demo's link signs in, drops the key from the address, and shows a town with something on each screen", async (t) => {
  const demo = await launchDemo();
  t.after(demo.stop);
  const { origin } = new URL(demo.match);
  const page = await tabFor(t, [origin]);
  await page.goto(demo.match);
  await sees(page, "Comet Diva");
  assert.equal(page.url(), `${origin}/?user=otter`);
  await page.goBack();
  assert.equal(page.url(), "about:blank");
  await page.goForward();
  for (const [name, rows] of Object.entries({
    Notifications: ".notification",
    Neighbours: ".post",
    Reports: ".report",
  })) {
    await choose(page, name);
    await page.locator(`${rows}:visible`).first().waitFor();
  }
});

atBothSizes("only the API key signs in, and an empty server says what to do first", async (page, server) => {
  await page.goto(server.url);
  await submit(page, "API key", "wrong ключ");
  await sees(page, "That is not this server’s API key.");
  await submit(page, "API key", tokenOf("ada"));
  await sees(page, "That is a user token.");
  await submit(page, "API key", ` ${KEY} `);
  await sees(page, "This server has no users yet");
  await submit(page, "The first user", "ada ");
  await button(page, "Post as ada").waitFor();

  await page.reload();
  await openPane(page, "Menu");
  await button(page, "Sign out").click();
  await field(page, "API key").waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
  await page.goto(`${page.url()}#key=${KEY}`);
  await sees(page, "Nothing here yet.");
  assert.equal(page.url(), `${server.url}/?user=ada`);
});

test("the content policy stops markup, inline scripts and calls to other origins", async (t) => {
  const [server, other] = [await serve(t), await serve(t, "--cors-origins", "*")];
  const attempts = async (elsewhere) => {
    const outcome = (attempt) =>
      Promise.resolve()
        .then(attempt)
        .then(
          () => "allowed",
          () => "stopped",
        );
    return Promise.all([
      outcome(() => document.createRange().createContextualFragment("<b>markup</b>")),
      outcome(() => (document.createElement("script").text = "1")),
      outcome(() => fetch(`${elsewhere}/healthz`)),
      outcome(() => fetch("healthz")),
    ]);
  };
  const page = await newTab();
  await page.goto(server.url);
  assert.deepEqual(await page.evaluate(attempts, other.url), ["stopped", "stopped", "stopped", "allowed"]);
  await page.close();
});

test("a page on a listed origin, and on no other, gets live posts through EventSource", async (t) => {
  const site = async () => {
    const host = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<p>App"));
    await once(host.listen(0, "127.0.0.1"), "listening");
    t.after(() => host.close());
    return `http://127.0.0.1:${host.address().port}`;
  };
  const [listed, unlisted] = [await site(), await site()];
  const server = await serve(t, "--cors-origins", listed);
  await server.follow("ada", "bob");
  const stream = `${server.url}/v1/users/ada/feed/live?access_token=${tokenOf("ada")}`;
  const listen = (address) => {
    const source = new EventSource(address);
    source.onopen = source.onerror = (event) => (document.title = event.type);
    source.onmessage = (event) => document.body.append(` ${JSON.parse(event.data).text}`);
  };
  const page = await tabFor(t, [listed, unlisted, server.url]);

  await page.goto(listed);
  await page.evaluate(listen, stream);
  await eventually(() => page.title(), "open");
  await server.post("bob", "one");
  await sees(page, "one");
  await server.stop();
  await server.start();
  await server.post("bob", "two");
  await eventually(() => page.locator("body").textContent(), "App one two");

  await page.goto(unlisted);
  await page.evaluate(listen, stream);
  await eventually(() => page.title(), "error");
});

test("the API's documentation renders with no outside request", async (t) => {
  const server = await serve(t);
  const page = await tabFor(t, [server.url]);
  // Swagger UI takes seconds of CPU to draw so many routes.
  page.setDefaultTimeout(600_000);
  await page.goto(`${server.url}/docs`);
  await page.getByText("The home feed", { exact: true }).click();
  await sees(page, "exclude_kinds");
  await page.waitForLoadState("networkidle");
});
