// Hostile text, and the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  atBothSizes,
  button,
  choose,
  eventually,
  field,
  focusedId,
  item,
  openPane,
  overflow,
  screen,
  sees,
  shows,
  submit,
  tabFor,
  toasted,
} from "./browser.js";
import { KEY, serve } from "./server.js";

atBothSizes(
  "hostile text stays text, long names are shortened, and an id cannot turn a sentence round",
  async (page, server) => {
    const markup = `<img src=x onerror="alert(1)"><script>alert(2)</script>`;
    const [user, other] = [`${markup}/?#&%2e${"W".repeat(150)}`, "\u202eevil"];
    const text = `${markup}\n${"W".repeat(3000)}`;
    const id = encodeURIComponent;
    await server.call("PUT", `users/${id(user)}`, { name: "W".repeat(1024) });
    const ids = Array.from({ length: 12 }, (_, index) => `${index}${"界".repeat(80)}`);
    await server.call("POST", "batch", { posts: ids.map((id) => ({ id, author: user, text: "A long id" })) });
    await server.post(user, user, {
      text,
      kind: "<b>kind</b>",
      data: { [markup]: markup },
      topics: ["W".repeat(60)],
    });
    await server.comment(other, id(user), "comment", { text });
    await server.post(other, "quote", { text: markup, repost_of: user });
    await server.call("POST", "reports", { reporter: user, user, reason: `${markup}${"W".repeat(200)}` });

    await page.goto(server.link({ user }));
    await openPane(page, "Menu");
    await submit(page, "Follow a user", other);
    await toasted(page, "… now follows \ufffdevil.");
    assert.equal(await page.locator(".menu-pane").evaluate((pane) => pane.scrollWidth - pane.clientWidth), 0);
    await openPane(page, "Content");
    await shows(page, ["quote", user, ...ids.toReversed()]);
    const post = screen(page).locator(".post").nth(1);
    for (const name of ["Like (0 likes)", "More actions", "Comments (1 comment)"])
      await button(post, name).click();
    await eventually(() => post.locator(".text").allTextContents(), [text, text]);
    assert.equal(await post.locator(".actions code").textContent(), user);
    assert.ok((await post.locator("header").first().boundingBox()).height < 200);
    await eventually(() => page.locator(".post .badge:not([data-by])").count(), 0);
    assert.equal(await overflow(page), 0);

    for (const [name, row] of Object.entries({
      Notifications: ".notification",
      "For you": ".post",
      "13 posts": ".post",
      Reports: ".who",
    })) {
      await choose(page, name);
      await screen(page).locator(row).first().waitFor();
      assert.equal(await overflow(page), 0, name);
    }
    assert.equal(await page.locator("body :is(img:not(.brand img), script, .note b)").count(), 0);
  },
);

test("the keyboard alone signs in, moves, likes, comments, posts and deletes, and never loses the focus", async (t) => {
  const server = await serve(t);
  await server.history(3);
  const page = await tabFor(t, [server.url]);
  const { keyboard } = page;
  const press = async (...keys) => {
    for (const key of keys) await keyboard.press(key);
  };
  const hasFocus = (locator) => locator.and(page.locator(":focus")).waitFor();
  await page.goto(server.url);
  await hasFocus(field(page, "API key"));
  await keyboard.type(`${KEY}\n`);
  await sees(page, "Choose where to begin");
  await keyboard.type("uada\n");
  await item(page, "p2").waitFor();

  await press("j", "j", "j", "k", "l", "r");
  await button(item(page, "p1"), "Repost (1 repost)", { pressed: true }).waitFor();
  await press("c");
  await hasFocus(field(page, "Your comment"));
  await keyboard.type("jk\n");
  await eventually(async () => {
    const { reactions, comments, reposts } = await server.call("GET", "posts/p1");
    return [reactions.like, comments, reposts];
  }, [1, 1, 1]);
  await press("Escape", "e");
  await button(page, "Delete").press("Enter");
  await hasFocus(button(page, "Cancel"));
  await press("Tab", "Enter");
  await eventually(() => focusedId(page), "p2");

  await server.post("bob", "new");
  await sees(page, "1 new post");
  await press(".");
  await eventually(() => focusedId(page), "new");
  await keyboard.type("nHello");
  await press("Control+Enter");
  await toasted(page, "Posted as ada.");
  await hasFocus(field(page, "New post"));
  await press("Escape", "m");
  await hasFocus(page.getByRole("link", { name: "Latest" }));
  await press("?");
  await hasFocus(button(page, "Close"));
  await press("Escape");
  await hasFocus(page.getByRole("link", { name: "Latest" }));
  await keyboard.type("/bob\n");
  await page.getByRole("region", { name: "Profile" }).waitFor();
});
