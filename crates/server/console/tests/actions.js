// Writing as the chosen user.

import assert from "node:assert/strict";
import { test } from "node:test";

import { card, eventually, sees, serve, shownIds, submit, visit } from "./support.js";

test("following, posting, liking, commenting and reposting are done as the chosen user", async (t) => {
  const server = await serve(t);
  await server.post("bob", "hello");
  await visit(server.link("ada"), async (page) => {
    await sees(page, "The server has no user with this id.");
    await submit(page, "User to follow", "ada");
    await sees(page, /The server said: .*follow/);
    await submit(page, "User to follow", "..");
    await sees(page, "An id cannot be “.” or “..”.");
    await submit(page, "User to follow", "bob");
    await eventually(() => shownIds(page), ["hello"]);

    const hello = card(page, "hello");
    const asAda = () => server.call("GET", "posts/hello?viewer=ada");
    await hello.getByRole("button", { name: "Like (0 likes)" }).click();
    await hello.getByRole("button", { name: "Like (1 like)", pressed: true }).waitFor();
    assert.deepEqual((await asAda()).own_reactions, ["like"]);
    await hello.getByRole("button", { name: "Like" }).click();
    await hello.getByRole("button", { name: "Like (0 likes)", pressed: false }).waitFor();
    assert.deepEqual((await asAda()).own_reactions, []);

    await hello.getByRole("button", { name: "Comments" }).click();
    await submit(page, "Your comment", "Hello back");
    await hello.getByRole("button", { name: "Comments (1 comment)" }).waitFor();
    assert.deepEqual(await hello.getByRole("listitem").allTextContents(), ["ada Hello back"]);

    await hello.getByRole("button", { name: "Repost" }).click();
    await sees(page, "Reposted, though not shown here.");
    await page.getByLabel("New post").fill("Only for friends");
    await page.getByLabel("Audience").selectOption("friends");
    await page.getByRole("button", { name: "Post", exact: true }).click();
    await page.locator(".post", { hasText: "Only for friends" }).waitFor();
    const [post, repost, ...others] = (await server.call("GET", "users/ada/posts")).items;
    assert.deepEqual([post.audience.to, repost.repost_of.id, others], ["friends", "hello", []]);

    await page.getByRole("button", { name: "Unfollow bob" }).click();
    await eventually(() => shownIds(page), [post.id, repost.id]);
    await card(page, repost.id).getByRole("link", { name: "bob" }).click();
    await eventually(() => shownIds(page), ["hello"]);
    assert.equal(await page.getByLabel("View as").inputValue(), "bob");
  });
});

test("sending a post again after its answer was lost makes one post", async (t) => {
  const server = await serve(t);
  await visit(server.link("ada"), async (page) => {
    await page.route("**/v1/posts", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.getByLabel("New post").fill("Once");
    await page.keyboard.press("Control+Enter");
    await sees(page, "The server is not answering.");
    await page.keyboard.press("Control+Enter");
    await sees(page, "Posted as ada");
    assert.equal((await server.call("GET", "users/ada/posts")).items.length, 1);
  });
});

test("a long thread comes in pages, with the reader's new comment once and last", async (t) => {
  const server = await serve(t);
  await server.post("ada", "topic");
  const comments = Array.from({ length: 25 }, (_, index) => ({
    post: "topic",
    author: "bob",
    text: `c${index}`,
  }));
  await server.call("POST", "batch", { comments });
  await visit(server.link("ada"), async (page) => {
    await page.getByRole("button", { name: "Comments (25 comments)" }).click();
    await submit(page, "Your comment", "mine");
    await sees(page, "ada mine");
    await page.getByRole("button", { name: "Show later comments" }).click();
    const expected = [...comments.map(({ text }) => `bob ${text}`), "ada mine"];
    await eventually(() => card(page, "topic").getByRole("listitem").allTextContents(), expected);
  });
});
