// Reading: scrolling, live changes, ranking, and why a post is where it is.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import {
  atBothSizes,
  button,
  choose,
  eventually,
  field,
  focusedId,
  hold,
  item,
  screen,
  scrollToTheEnd,
  sees,
  shownIds,
  shows,
  SIZES,
  submit,
  tabFor,
  toasted,
} from "./browser.js";
import { serve } from "./server.js";

const topOf = async (locator) => Math.round((await locator.boundingBox()).y);

atBothSizes(
  "scrolling gives the whole feed once, and neither a new post nor a visit to a profile loses the place",
  async (page, server) => {
    const posts = await server.history(45);
    await server.post("bob", "for friends", { audience: { to: "friends" } });
    await page.goto(server.link());
    await item(page, "p0").waitFor();
    await server.post("bob", "late", { created_at: new Date(Date.parse(posts[41].created_at) - 1000) });
    await scrollToTheEnd(page);
    const ids = posts.map(({ id }) => id).toSpliced(42, 0, "late");
    assert.deepEqual(await shownIds(page), ids);

    const author = item(page, "p30").getByRole("link", { name: "bob" });
    await author.evaluate((link) => link.scrollIntoView({ block: "center" }));
    const top = await topOf(author);
    await server.post("bob", "new");
    await sees(page, "1 new post");
    assert.equal(await topOf(author), top);
    await author.click();
    await page.getByRole("region", { name: "Profile" }).waitFor();
    await page.goBack();
    await eventually(() => focusedId(page), "p30");
    await sees(page, "1 new post");
    assert.equal(await topOf(author), top);

    await button(page, "1 new post").click();
    await eventually(() => shownIds(page), ["new", ...ids]);
    assert.equal(await page.evaluate(() => scrollY), 0);
  },
);

atBothSizes(
  "a new post waits while a finger, the mouse or the focus may be on the feed",
  async (page, server) => {
    await server.history(1);
    await page.goto(server.link());
    const repost = button(item(page, "p0"), "Repost (0 reposts)");
    const { x, y } = await repost.boundingBox();
    const isPhone = page.viewportSize().width === SIZES.phone.viewport.width;
    if (!isPhone) await repost.hover();
    await server.post("bob", "one");
    await sees(page, "1 new post");
    await (isPhone ? page.touchscreen.tap(x + 10, y + 10) : page.mouse.click(x + 10, y + 10));
    await eventually(
      async () => (await server.items("users/ada/posts")).map((post) => post.repost_of.id),
      ["p0"],
    );

    if (isPhone) return;
    await page.mouse.move(0, 0);
    await server.post("bob", "two");
    await sees(page, "2 new posts");
    await field(page, "Find").focus();
    await server.post("bob", "three");
    await eventually(() => shownIds(page), ["three", "two", "one", "p0"]);
  },
);

atBothSizes("edits, deletes, counts and an open thread change live", async (page, server) => {
  await server.history(2);
  await server.comment("cy", "p0", "c1");
  await page.goto(server.link());
  await button(page, "Comments (1 comment)").click();
  await item(page, "c1").waitFor();
  await server.like("cy", "p0");
  await server.call("PATCH", "posts/p0", { text: "Second thoughts" });
  await server.call("DELETE", "posts/p1");
  await server.comment("di", "p0", "c2");
  await server.comment("bob", "p0", "answer", { reply_to: "c1" });
  await server.call("PATCH", "comments/c1", { text: "Edited" });
  const comments = () => screen(page).locator(".comment .text").allTextContents();
  await eventually(comments, ["Edited", "answer", "c2"]);
  await button(page, "Like (1 like)").waitFor();
  await sees(page, "Second thoughts");
  await shows(page, ["p0"]);

  await server.call("PUT", "comments/c2/reactions/like/cy");
  await button(item(page, "c2"), "Like (1 like)").click();
  await button(item(page, "c2"), "Reply").click();
  await submit(page, "Your reply", "mine");
  await server.call("DELETE", "comments/answer");
  await eventually(comments, ["Edited", "c2", "mine"]);
  await sees(screen(page).locator("li li"), "mine");
  await eventually(async () => (await server.call("GET", "comments/c2")).reactions, { like: 2 });
});

test("a post and its long thread are read again when an event comes, and never on a timer", async (t) => {
  const server = await serve(t);
  await server.history(1);
  const comments = Array.from({ length: 25 }, (_, index) => ({
    post: "p0",
    author: "bob",
    text: `c${index}`,
  }));
  await server.call("POST", "batch", { comments });
  const page = await tabFor(t, [server.url]);
  const release = await hold(page, "**/v1/events?*");
  await page.goto(server.link("user=ada&view=post&id=p0"));
  const shown = () => screen(page).locator(".text").allTextContents();
  const texts = comments.map(({ text }) => text);
  await eventually(shown, ["Post 0", ...texts.slice(5)]);
  await button(page, "Show earlier comments").click();
  await eventually(shown, ["Post 0", ...texts]);

  await server.call("PATCH", "posts/p0", { text: "Edited" });
  await server.comment("cy", "p0", "last");
  for (let sample = 0; sample < 3; sample++) await page.waitForRequest("**/metrics");
  assert.deepEqual(await shown(), ["Post 0", ...texts]);
  release();
  await eventually(shown, ["Edited", ...texts, "last"]);
});

test("each item says whether it came by push or pull", async (t) => {
  const server = await serve(t);
  await server.call("PUT", "users/star", { delivery: "pull" });
  await server.follow("ada", "bob");
  await server.follow("ada", "star");
  await server.post("bob", "pushed");
  await server.post("star", "pulled");
  await eventually(async () => {
    await server.call("GET", "users/ada/feed");
    return (await server.call("GET", "users/ada/feed/explain?post=pushed")).delivery.by;
  }, "push");
  const page = await tabFor(t, [server.url]);
  await page.goto(server.link());
  await button(item(page, "pushed"), "push").waitFor();
  await button(item(page, "pulled"), "pull").click();
  await sees(page, (await server.call("GET", "users/ada/feed/explain?post=pulled")).delivery.detail);
});

atBothSizes(
  "a ranked item shows its score, its reason and who reacted, and Follow shows its state",
  async (page, server) => {
    await server.history(3);
    await server.post("cy", "far");
    await server.call("PUT", "users/bob", { name: "Bob" });
    await server.like("bob", "far");
    await server.like("di", "p2");
    await eventually(
      async () => (await server.items("users/ada/discover")).map(({ reason }) => reason),
      ["liked_by_following"],
    );
    await page.goto(server.link("user=ada&view=ranked"));
    await shows(page, ["p2", "p0", "p1"]);
    await choose(page, "Discover");
    await shows(page, ["far"]);

    const answer = page.waitForResponse("**/for-you?*");
    await choose(page, "For you");
    const { items } = await (await answer).json();
    await shows(
      page,
      items.map(({ id }) => id),
    );
    const far = item(page, "far");
    await sees(far, "Liked by someone followed");
    await sees(far, "Reactions from Bob");
    const { score } = items.find(({ id }) => id === "far").ranking;
    await button(far, `score ${Number(score.toPrecision(3))}`).click();
    await sees(far, "reason.liked_by_following");
    await button(far, "Follow").click();
    await toasted(page, "ada now follows cy.");
    await button(far, "Following").click();
    await toasted(page, "ada no longer follows cy.");
    await button(far, "Less like this").click();
    await eventually(() => server.items("users/ada/discover"), []);

    await server.like("di", "far");
    await server.call("DELETE", "posts/p2");
    await button(far, "Like (2 likes)").waitFor();
    await shows(
      page,
      items.map(({ id }) => id).filter((id) => id !== "p2"),
    );
  },
);

test("a ranking can be named, and says if it is unknown or if its scorer failed", async (t) => {
  const [noScorer, folder] = [await serve(t), mkdtempSync(join(tmpdir(), "fanline-config-"))];
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "fanline.toml"), `[rankings.model]\nscorer = "${noScorer.url}/score"\n`);
  const server = await serve(t, "--config", join(folder, "fanline.toml"));
  const ids = (await server.history(25)).map(({ id }) => id);
  const page = await tabFor(t, [server.url]);
  await page.goto(server.link("user=ada&view=ranked&rank=unheard-of"));
  await sees(page, "The server said: rank");
  await submit(page, "Ranking", "model");
  await sees(page, "A scorer or a source was not available");
  await scrollToTheEnd(page);
  assert.deepEqual(await shownIds(page), ids);
});
