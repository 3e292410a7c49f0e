// Acting as the reader.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  atBothSizes,
  button,
  eventually,
  field,
  hold,
  item,
  openPane,
  sees,
  shownIds,
  shows,
  submit,
  tabFor,
  toasted,
} from "./browser.js";
import { serve } from "./server.js";

atBothSizes(
  "a like or a repost is made once, shows its state and count, and is undone by a second press",
  async (page, server) => {
    await server.history(1);
    await page.goto(server.link());
    const post = item(page, "p0");
    const stored = async () => {
      const { reactions, reposts } = await server.call("GET", "posts/p0");
      return [reactions.like ?? 0, reposts, (await server.items("users/ada/posts")).length];
    };
    await button(post, "Like (0 likes)").click();
    // All three presses come before the first answer.
    const release = await hold(page, "**/v1/posts");
    for (const count of ["0 reposts", "1 repost", "0 reposts"])
      await button(post, `Repost (${count})`).click();
    const made = [];
    page.on("requestfinished", (request) => request.method() === "POST" && made.push(request));
    release();
    await eventually(() => made.length >= 2, true);
    await eventually(stored, [1, 1, 1]);

    await page.reload();
    await button(post, "Like (1 like)", { pressed: true }).click();
    await button(post, "Repost (1 repost)", { pressed: true }).click();
    await eventually(stored, [0, 0, 0]);
    await button(post, "Repost (0 reposts)", { pressed: false }).waitFor();
  },
);

atBothSizes(
  "a draft and its audience stay with their author, and a text of spaces is not sent",
  async (page, server) => {
    await server.history(1);
    await page.goto(server.link());
    await field(page, "New post").fill(" \n\u200b ");
    await button(page, "Post as ada").click();
    await field(page, "New post").fill("For my friends #Tea");
    await field(page, "Audience").selectOption("friends");
    await item(page, "p0").getByRole("link", { name: "bob" }).click();
    await page.getByRole("link", { name: "View as this user" }).click();
    await button(page, "Post as bob").click();
    assert.equal(await field(page, "New post").inputValue(), "");

    await submit(page, "View as", " ada ");
    await button(page, "Post as ada").click();
    await toasted(page, "Posted as ada.");
    const posts = await server.items("users/ada/posts");
    assert.deepEqual(
      posts.map(({ text, audience, topics }) => [text, audience.to, topics]),
      [["For my friends #Tea", "friends", ["tea"]]],
    );
    assert.equal((await server.items("users/bob/posts")).length, 1);
    await eventually(() => shownIds(page), [posts[0].id, "p0"]);
  },
);

atBothSizes(
  "an id that is typed is trimmed, and an unknown or erased user is named as such",
  async (page, server) => {
    await server.post("ada", "mine");
    await server.post("bob", "hello");
    await server.post("cy", "gone");
    await server.call("DELETE", "users/cy");
    await page.goto(server.link());
    await openPane(page, "Menu");
    for (const [id, answer] of [
      ["bbo", "No user has the id “bbo”."],
      ["cy", "The user “cy” was erased."],
      ["..", 'an id cannot be empty, "." or ".."'],
      ["bob ", "ada now follows bob."],
    ]) {
      await submit(page, "Follow a user", id);
      await toasted(page, answer);
    }
    assert.deepEqual(await server.items("users/ada/following"), [{ id: "bob" }]);
    await submit(page, "Is a post in this feed?", " hello ");
    await sees(page, "In the feed. The reader follows the author");
    await submit(page, "Is a post in this feed?", "helo");
    await sees(page, "Not in the feed. No post has ever had this id.");

    for (const [id, heading] of Object.entries({
      bbo: "No user has the id “bbo”.",
      cy: "The user “cy” was erased.",
    })) {
      await submit(page, "View as", id);
      await page.getByRole("heading", { name: heading }).waitFor();
      assert.equal(await field(page, "New post").count(), 0);
      assert.equal(await page.getByLabel("Is a post in this feed?").count(), 0);
    }
    assert.equal(await server.statusOf("users/bbo"), 404);
  },
);

atBothSizes(
  "the next comment is kept while one is on its way, and while someone is followed",
  async (page, server) => {
    await server.history(1);
    await server.post("cy", "far");
    await page.goto(server.link());
    await button(page, "Comments (0 comments)").click();
    const release = await hold(page, "**/v1/posts/p0/comments");
    await submit(page, "Your comment", "first");
    await page.keyboard.type("second");
    release();
    await eventually(() => item(page, "p0").locator(".comment .text").allTextContents(), ["first"]);

    await openPane(page, "Menu");
    await submit(page, "Follow a user", "cy");
    await openPane(page, "Content");
    await shows(page, ["far", "p0"]);
    assert.equal(await field(page, "Your comment").inputValue(), "second");
  },
);

test("a post whose answer was lost comes back to the field, and sending it again makes one post", async (t) => {
  const server = await serve(t);
  await server.follow("ada", "bob");
  const page = await tabFor(t, [server.url]);
  await page.goto(server.link());
  await page.route("**/v1/posts", (route) => route.fetch().then(() => route.abort()));
  await field(page, "New post").fill("Once");
  await page.keyboard.press("Control+Enter");
  await toasted(page, "The server is not answering.");
  await eventually(() => field(page, "New post").inputValue(), "Once");
  await page.unroute("**/v1/posts");
  await page.keyboard.press("Control+Enter");
  await toasted(page, "Posted as ada");
  assert.equal((await server.items("users/ada/posts")).length, 1);
});
