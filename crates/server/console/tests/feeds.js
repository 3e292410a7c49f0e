// Reading: scrolling, live posts, ranking, and why a post is where it is.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { card, eventually, sees, serve, shownIds, submit, visit } from "./support.js";

/** @import { Page } from "playwright-core" */

/**
 * Newest first, a minute apart.
 * @param {number} length
 */
function history(length) {
  return Array.from({ length }, (_, index) => ({
    id: `p${index}`,
    author: "bob",
    text: `Post ${index}`,
    created_at: minutesAgo(index + 10),
  }));
}

/** @param {number} minutes */
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();

/** @param {Page} page */
function scrollToTheEnd(page) {
  return eventually(async () => {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    return page.getByText("That is the whole feed.").isVisible();
  }, true);
}

test("scrolling gives the whole feed once, with a back-dated live post in its place", async (t) => {
  const [server, posts] = [await serve(t), history(75)];
  await server.call("POST", "batch", { follows: [{ follower: "ada", followee: "bob" }], posts });
  await server.post("bob", "for friends", { audience: { to: "friends" } });
  await visit(server.link("ada"), async (page) => {
    await card(page, "p0").waitFor();
    await server.post("bob", "late", { created_at: new Date(Date.parse(posts[60].created_at) - 1000) });
    await server.post("bob", "new");
    await card(page, "new").waitFor();
    assert.equal((await shownIds(page)).length, 21);
    await scrollToTheEnd(page);
    const ids = posts.map(({ id }) => id);
    assert.deepEqual(await shownIds(page), ["new", ...ids.slice(0, 61), "late", ...ids.slice(61)]);

    const { y } = (await card(page, "p74").boundingBox()) ?? assert.fail();
    await server.post("bob", "newer");
    await sees(page, "1 new post");
    const moved = ((await card(page, "p74").boundingBox())?.y ?? NaN) - y;
    assert.ok(Math.abs(moved) < 2, `what was being read moved by ${moved}`);
    await page.getByRole("button", { name: "1 new post" }).click();
    assert.equal(await page.evaluate(() => scrollY), 0);
  });
});

test("likes, edits and deletions made elsewhere show, and a restart loses no post", async (t) => {
  const server = await serve(t);
  await server.call("POST", "batch", { follows: [{ follower: "ada", followee: "bob" }], posts: history(2) });
  await visit(server.link("ada"), async (page) => {
    await sees(page, /^Live$/);
    await server.call("PUT", "posts/p0/reactions/like/cy");
    await server.call("PATCH", "posts/p0", { text: "Second thoughts" });
    await server.call("DELETE", "posts/p1");
    await server.post("bob", "before");
    await card(page, "p0").getByRole("button", { name: "Like (1 like)" }).waitFor();
    await sees(page, "Second thoughts");
    await eventually(() => shownIds(page), ["before", "p0"]);

    await server.stop();
    await sees(page, "Reconnecting…");
    await sees(page, "The server is not answering. These charts are out of date.");
    await page.getByLabel("New post").fill("kept");
    await page.keyboard.press("Control+Enter");
    await eventually(() => page.locator("#toast").textContent(), "The server is not answering.");
    assert.equal(await page.getByLabel("New post").inputValue(), "kept");
    await server.restart();
    await server.post("bob", "after");
    await eventually(() => shownIds(page), ["after", "before", "p0"]);
  });
});

test("a flood of live posts does not grow the page without limit", async (t) => {
  const server = await serve(t);
  await server.follow("ada", "bob");
  await visit(server.link("ada"), async (page) => {
    await sees(page, /^Live$/);
    const posts = Array.from({ length: 320 }, (_, index) => ({ id: `p${index}`, author: "bob", text: "x" }));
    await server.call("POST", "batch", { posts });
    await card(page, "p319").waitFor();
    assert.deepEqual(
      await shownIds(page),
      posts
        .map(({ id }) => id)
        .reverse()
        .slice(0, 20),
    );
  });
});

test("each item says whether it came by push or pull, and any id can be explained", async (t) => {
  const server = await serve(t);
  await server.call("PUT", "users/star", { delivery: "pull" });
  await Promise.all([server.follow("ada", "bob"), server.follow("ada", "star"), server.post("cy", "far")]);
  await server.post("bob", "first");
  await visit(server.link("ada"), async (page) => {
    /** @param {string} id */
    const badge = (id) => card(page, id).locator(".badge");
    await eventually(() => badge("first").textContent(), "push");
    await server.post("bob", "pushed");
    await server.post("star", "pulled");
    await eventually(() => badge("pushed").textContent(), "push");
    await eventually(() => badge("pulled").textContent(), "pull");

    /** @param {string} id */
    const explain = (id) => server.call("GET", `users/ada/feed/explain?post=${id}`);
    await badge("pulled").click();
    await sees(page, (await explain("pulled")).delivery.detail);
    for (const [id, verdict] of Object.entries({ far: "No.", nothing: "No.", pushed: "Yes." })) {
      await submit(page, "Post id", id);
      await sees(page, `${verdict} ${(await explain(id)).detail}`);
    }
  });
});

test("the ranked and discover feeds show what the server ranks", async (t) => {
  const [server, posts] = [await serve(t), history(45)];
  const likes = (/** @type {string} */ post) => [..."bcdefgh"].map((user) => ({ post, user, kind: "like" }));
  await server.call("POST", "batch", {
    follows: [{ follower: "ada", followee: "bob" }],
    posts: [...posts, { id: "far", author: "cy", text: "From afar" }],
    reactions: [...likes("p9"), ...likes("far")],
  });
  await visit(server.link("ada"), async (page) => {
    await page.getByRole("link", { name: "Ranked" }).click();
    await eventually(async () => (await shownIds(page))[0], "p9");
    await sees(page, /^Live$/);
    await scrollToTheEnd(page);
    assert.deepEqual((await shownIds(page)).sort(), posts.map(({ id }) => id).sort());
    await server.post("bob", "new");
    await page.getByRole("button", { name: "1 new post: rank again" }).click();
    await card(page, "new").waitFor();

    await submit(page, "Ranked by", "no-such-ranking");
    await sees(page, /The server said: rank/);
    await page.goBack();
    await page.getByRole("link", { name: "Discover" }).click();
    await eventually(() => shownIds(page), ["far"]);
    const { items } = await server.call("GET", "users/ada/discover");
    await page.getByRole("button", { name: "Like (7 likes)" }).click();
    await page.getByRole("button", { name: "Like (8 likes)" }).waitFor();
    for (const [user, likes] of Object.entries({ y: 9, z: 10 })) {
      await server.call("PUT", `posts/far/reactions/like/${user}`);
      await page.getByRole("button", { name: `Like (${likes} likes)` }).waitFor();
    }
    assert.equal(
      await card(page, "far").locator(".badge").textContent(),
      items[0].reason.replaceAll("_", " "),
    );
    await page.getByRole("button", { name: "Follow cy", exact: true }).click();
    await page.getByRole("button", { name: "Unfollow cy" }).waitFor();
    await page.getByRole("link", { name: "Discover" }).click();
    await sees(page, "Nothing to discover yet.");
  });
});

test("a ranking that the server has lost says so, and can be made again", async (t) => {
  const server = await serve(t);
  await server.call("POST", "batch", { follows: [{ follower: "ada", followee: "bob" }], posts: history(45) });
  await visit(server.link("ada"), async (page) => {
    await page.getByRole("link", { name: "Ranked" }).click();
    await sees(page, /^Live$/);
    await server.stop();
    await server.restart();
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await sees(page, "This ranking has expired.");
    await page.getByRole("button", { name: "Rank again" }).click();
    await scrollToTheEnd(page);
    assert.equal((await shownIds(page)).length, 45);
  });
});

test("an operator's ranking can be named, and a page that its scorer failed says so", async (t) => {
  const [noScorer, folder] = [await serve(t), mkdtempSync(join(tmpdir(), "fanline-config-"))];
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "fanline.toml"), `[rankings.model]\nscorer = "${noScorer.url}/score"\n`);
  const server = await serve(t, "--config", join(folder, "fanline.toml"));
  await server.call("POST", "batch", { posts: history(2) });
  await visit(server.link("bob"), async (page) => {
    await page.getByRole("link", { name: "Ranked" }).click();
    await card(page, "p0").waitFor();
    assert.ok(await page.locator("#feed .notice").isHidden());
    await submit(page, "Ranked by", "model");
    await sees(page, "The ranking was not available");
    assert.deepEqual(await shownIds(page), ["p0", "p1"]);
  });
});
