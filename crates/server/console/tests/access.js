// Signing in, the content policy, and the other things that a browser gets from the server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { KEY, eventually, launchDemo, newTab, sees, serve, submit, tokenOf, visit } from "./support.js";

/** @import { AddressInfo } from "node:net" */

test("the demo's link signs in, drops the key from the address, and shows a town that posts", async (t) => {
  const demo = await launchDemo();
  t.after(demo.stop);
  await visit(demo.match, async (page) => {
    await sees(page, "Comet Diva");
    assert.equal(page.url(), `${new URL(demo.match).origin}/?user=otter`);
    await page.locator(".post.fresh").first().waitFor();
    await page.locator('.post .badge[data-by="push"]').first().waitFor();
    await page.locator('.post .badge[data-by="pull"]').first().waitFor();
    await page.goBack();
    assert.equal(page.url(), "about:blank");
  });
});

test("only the API key signs in, and it lasts until signing out", async (t) => {
  const server = await serve(t);
  await visit(server.url, async (page) => {
    await submit(page, "API key", "wrong ключ");
    await sees(page, "That is not this server’s API key.");
    await submit(page, "API key", tokenOf("ada"));
    await sees(page, "That is a user token.");
    await submit(page, "API key", ` ${KEY} `);
    await sees(page, "Type a user’s id above");
    await sees(page, "No users yet.");
    await page.reload();
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("API key").waitFor();
    assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);

    await page.goto(server.link("ada"));
    await sees(page, "Nothing here yet. Post as ada");
    assert.equal(page.url(), `${server.url}/?user=ada`);
  });
});

test("the content policy stops markup, inline scripts and calls to other origins", async (t) => {
  const [server, other] = [await serve(t), await serve(t, "--cors-origins", "*")];
  const attempts = async (/** @type {string} */ elsewhere) => {
    /** @param {() => unknown} attempt */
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
    return `http://127.0.0.1:${/** @type {AddressInfo} */ (host.address()).port}`;
  };
  const [listed, unlisted] = [await site(), await site()];
  const server = await serve(t, "--cors-origins", listed);
  await server.follow("ada", "bob");
  const stream = `${server.url}/v1/users/ada/feed/live?access_token=${tokenOf("ada")}`;
  const listen = (/** @type {string} */ address) => {
    const source = new EventSource(address);
    source.onopen = source.onerror = (event) => (document.title = event.type);
    source.onmessage = (event) => document.body.append(` ${JSON.parse(event.data).text}`);
  };
  const options = { allowed: [server.url] };

  await visit(
    listed,
    async (page) => {
      await page.evaluate(listen, stream);
      await eventually(() => page.title(), "open");
      await server.post("bob", "one");
      await sees(page, "one");
      await server.stop();
      await server.restart();
      await server.post("bob", "two");
      await eventually(() => page.locator("body").textContent(), "App one two");
    },
    options,
  );
  await visit(
    unlisted,
    async (page) => {
      await page.evaluate(listen, stream);
      await eventually(() => page.title(), "error");
    },
    options,
  );
});

test("the API's documentation renders with no outside request", async (t) => {
  const server = await serve(t);
  await visit(`${server.url}/docs`, async (page) => {
    await page.getByText("The home feed", { exact: true }).click();
    await sees(page, "exclude_kinds");
    await page.waitForLoadState("networkidle");
  });
});
