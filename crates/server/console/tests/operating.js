// Finding things, and moderating them.

import assert from "node:assert/strict";

import {
  atBothSizes,
  button,
  choose,
  eventually,
  field,
  item,
  overflow,
  screen,
  sees,
  shows,
  submit,
  toasted,
} from "./browser.js";

atBothSizes(
  "an operator finds anything by its id, and sees a user's follows, followers, blocks and mutes",
  async (page, server) => {
    await server.follow("ada", "bob");
    await server.follow("cy", "ada");
    await server.call("PUT", "users/ada/blocks/di");
    await server.call("PUT", "users/ada/mutes/ed");
    await server.call("PUT", "groups/club", {});
    await server.post("bob", "secret", { audience: { to: "friends" } });
    await server.comment("bob", "secret", "aside");
    await page.goto(server.link("user=cy"));
    await submit(page, "Find", "nothing");
    await sees(page, "No user, post, comment or group has this id.");
    for (const id of ["secret", "club", "aside", "ada"]) {
      await submit(page, "Find", ` ${id} `);
      await item(page, id).waitFor();
    }
    await item(page, "ada").getByRole("link", { name: "ada" }).click();
    for (const [tab, id] of Object.entries({
      following: "bob",
      followers: "cy",
      blocks: "di",
      mutes: "ed",
    })) {
      await page.getByRole("navigation", { name: "Tabs" }).getByRole("link", { name: tab }).click();
      await shows(page, [id]);
    }
    await server.call("PUT", "users/ada/mutes/flo");
    await shows(page, ["ed", "flo"]);
  },
);

atBothSizes(
  "hiding and suspending can be undone, and deleting and erasing ask first",
  async (page, server) => {
    await server.history(2);
    const feed = async () => (await server.items("users/ada/feed")).map(({ id }) => id);
    await page.goto(server.link());
    await button(item(page, "p0"), "More actions").click();
    await button(page, "Hide").click();
    await shows(page, ["p1"]);
    await submit(page, "Find", "p0");
    await sees(item(page, "p0"), /^hidden$/);
    await button(page, "Restore").click();
    await eventually(feed, ["p0", "p1"]);

    await button(page, "Delete").click();
    await button(page, "Cancel").click();
    await submit(page, "Find", "p1");
    await button(item(page, "p1"), "Delete").click();
    await button(page, "Delete post").click();
    await sees(page, "No user, post, comment or group has this id.");
    assert.deepEqual(await feed(), ["p0"]);

    await server.call("POST", "posts", { id: "shared", author: "cy", repost_of: "p0" });
    await submit(page, "Find", "shared");
    await button(screen(page).locator(".actions", { hasText: "repost shared" }), "Delete").click();
    await button(page, "Delete repost").click();
    await eventually(() => server.statusOf("posts/shared"), 404);

    await submit(page, "Find", "bob");
    await button(page, "Suspend").click();
    await sees(item(page, "bob"), /^suspended$/);
    assert.deepEqual(await feed(), []);
    await button(page, "Restore").click();
    await eventually(feed, ["p0"]);
    await button(page, "Erase").click();
    await sees(page, "cannot be undone");
    await page.keyboard.press("Enter");
    await button(page, "Erase").click();
    assert.equal(await server.statusOf("users/bob"), 200);
    await button(page, "Erase user").click();
    await sees(page, "The user “bob” was erased.");
  },
);

atBothSizes(
  "reports come in live with what they are about, and are acted on, closed and reopened",
  async (page, server) => {
    await server.history(1);
    await server.comment("cy", "p0", "rude");
    await page.goto(server.link());
    await button(page, "More actions").click();
    await button(page, "Report").click();
    await toasted(page, "Reported.");
    const [{ id: ofPost }] = await server.items("reports?state=open");
    await choose(page, "Reports");
    await sees(item(page, ofPost), "Post 0");
    await server.call("POST", "reports", {
      id: "of-comment",
      reporter: "bob",
      comment: "rude",
      reason: "Unkind",
    });
    await server.call("POST", "reports", { id: "of-user", reporter: "bob", user: "cy" });
    await button(item(page, "of-user"), "Suspend").waitFor();

    const report = item(page, "of-comment");
    await sees(report, "Unkind");
    await button(report, "Hide").click();
    await button(report, "Restore").waitFor();
    assert.equal(await server.statusOf("comments/rude?viewer=ada"), 404);
    await button(report, "Delete").click();
    await button(page, "Delete comment").click();
    await sees(report, "The comment is gone.");
    await field(report, "Note").fill("Removed");
    await button(report, "Close report").click();
    await report.waitFor({ state: "detached" });
    assert.equal(await overflow(page), 0);

    await screen(page).getByRole("link", { name: "closed" }).click();
    await sees(report, "Removed");
    await button(report, "Reopen").click();
    await sees(page, "No closed reports.");
    assert.equal((await server.items("reports?state=open")).length, 3);
  },
);
