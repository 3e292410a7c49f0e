// Hostile text, the keyboard and narrow screens.

import assert from "node:assert/strict";
import { test } from "node:test";

import { KEY, card, eventually, overflow, sees, serve, shownIds, submit, visit } from "./support.js";

const NARROW = { viewport: { width: 360, height: 640 } };

test("hostile text is shown as text wherever it is put, and fits 360 pixels in every pane", async (t) => {
  const server = await serve(t);
  const markup = `<img src=x onerror="alert(1)"><script>alert(2)</script>`;
  const user = `${markup}/?#&%2e\u202e${"W".repeat(150)}`;
  const text = `${markup}\n${"W".repeat(3000)}`;
  const id = encodeURIComponent;
  await server.call("PUT", `users/${id(user)}`, { name: markup });
  await server.follow(user, `${user}2`);
  const ids = Array.from({ length: 12 }, (_, index) => `${index}${"界".repeat(80)}`);
  const posts = ids.map((id) => ({ id, author: user, text: "A long id" }));
  await server.call("POST", "batch", { posts });
  await server.post(user, user, { text, kind: "<b>kind</b>", data: { [markup]: markup } });
  await server.call("POST", `posts/${id(user)}/comments`, { author: user, text });
  await server.post(`${user}2`, "quote", { text: markup, repost_of: user });

  await visit(
    server.link(user),
    async (page) => {
      await eventually(() => shownIds(page), ["quote", user, ...ids.toReversed()]);
      const post = page.locator(".post").nth(1);
      await post.getByRole("button", { name: "Like" }).click();
      await post.getByRole("button", { name: "Like (1 like)" }).waitFor();
      await post.getByRole("button", { name: "Comments" }).click();
      await post.locator(".badge").click();
      await eventually(() => post.locator(".text").allTextContents(), [text, text]);
      await eventually(() => post.locator("header .user bdi").allTextContents(), [markup, user]);
      assert.equal(await post.locator(".why code").textContent(), user);
      assert.equal(await page.locator("#console :is(img:not(.brand img), script, .post b)").count(), 0);
      await eventually(() => page.locator(".post .badge:not([data-by])").count(), 0);
      assert.equal(await overflow(page), 0);

      await page.getByRole("button", { name: "User", exact: true }).click();
      await page.getByRole("heading", { name: markup }).waitFor();
      await submit(page, "Post id", user);
      await sees(page, "Yes.");
      assert.equal(await overflow(page), 0);
      await page.getByRole("button", { name: "Server" }).click();
      await sees(page, "Inbox hit rate");
      assert.equal(await overflow(page), 0);
    },
    NARROW,
  );
});

test("the keyboard alone signs in, chooses a user, moves between posts, likes and comments", async (t) => {
  const server = await serve(t);
  await server.post("ada", "older");
  await server.post("ada", "newer");
  await visit(server.url, async (page) => {
    const { keyboard } = page;
    /** @param {string[]} keys */
    const press = async (...keys) => {
      for (const key of keys) await keyboard.press(key);
    };
    await page.locator("#key:focus").waitFor();
    await keyboard.type(`${KEY}\n`);
    await page.locator("#reader:focus").waitFor();
    await keyboard.type("ada\n");
    await card(page, "older").waitFor();
    await press("Shift+Tab", "Enter", "j", "j", "k", "j", "Tab", "Tab", "Space");
    await card(page, "older").getByRole("button", { name: "Like (1 like)" }).waitFor();
    await press("Tab", "Enter");
    await page.locator(".comments input:focus").waitFor();
    await keyboard.type("jk\n");
    await sees(page, "ada jk");
    assert.equal((await server.call("GET", "posts/older")).comments, 1);
  });
});
