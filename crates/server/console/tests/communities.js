// Notifications, groups, topics, lists and bookmarks.

import assert from "node:assert/strict";

import {
  atBothSizes,
  button,
  choose,
  eventually,
  field,
  isLive,
  item,
  openPane,
  screen,
  sees,
  shows,
  submit,
  toasted,
} from "./browser.js";

atBothSizes(
  "notifications and their badge change live, and opening them marks nothing",
  async (page, server) => {
    await server.post("ada", "mine");
    await page.goto(server.link());
    await server.like("bob", "mine");
    await server.comment("cy", "mine", "Well said");
    const badge = () => page.locator(".unseen:visible").allTextContents();
    await eventually(badge, ["2"]);
    await choose(page, "Notifications");
    await sees(page, "cy commented");
    await isLive(page);
    await server.like("di", "mine");
    await sees(page, "di and bob reacted");
    assert.deepEqual(await server.call("GET", "users/ada/notifications/count"), { unseen: 2, unread: 2 });

    await button(page, "Mark all as read").click();
    await eventually(badge, []);
    await eventually(() => page.getByRole("img", { name: "Unread" }).count(), 0);
    await server.call("DELETE", "posts/mine/reactions/like/bob");
    await sees(page, "di reacted");
    await page.getByRole("link", { name: "Well said" }).click();
    await item(page, "Well said").waitFor();
  },
);

atBothSizes(
  "a private group shows its posts to members and the key, and can be joined, posted to and deleted",
  async (page, server) => {
    await server.follow("ada", "bob");
    await server.call("PUT", "groups/club", { name: "The Club", join: "request" });
    await server.call("PUT", "groups/club/members/bob", { role: "owner" });
    await server.post("bob", "secret", { group: "club" });
    await page.goto(server.link("user=ada&view=group&id=club"));
    await sees(page, "Only members see this group’s posts.");
    await page.getByRole("link", { name: "Show everything" }).click();
    await shows(page, ["secret"]);
    await page.getByRole("link", { name: "Show as ada" }).click();
    await button(page, "Join").click();
    await field(page, "New post").fill("Hello, club");
    await button(page, "Post as ada").click();
    await toasted(page, "Posted as ada.");
    const [{ id }] = await server.items("groups/club/posts");
    await server.post("bob", "welcome", { group: "club" });
    await shows(page, ["welcome", id, "secret"]);

    await choose(page, "club");
    await screen(page).getByRole("link", { name: "members" }).click();
    await button(item(page, "bob"), "Remove").click();
    await shows(page, ["ada"]);
    await button(page, "Delete").click();
    await button(page, "Delete group").click();
    await sees(page, "There is no such group to show.");
  },
);

atBothSizes("a topic, a list and the bookmarks each have a live feed", async (page, server) => {
  await server.follow("ada", "bob");
  await server.post("bob", "green", { topics: ["Tea"] });
  await server.post("cy", "other");
  await page.goto(server.link());
  await item(page, "green").getByRole("link", { name: "#tea" }).click();
  await button(screen(page), "Follow").click();
  await server.post("di", "black", { topics: ["tea"] });
  await shows(page, ["black", "green"]);
  await eventually(() => server.items("users/ada/topics"), [{ id: "tea" }]);
  await button(item(page, "black"), "More actions").click();
  await button(page, "Bookmark").click();

  await openPane(page, "Menu");
  await submit(page, "New list", "reading");
  await submit(page, "Add a user", "cy");
  await submit(page, "Add a topic", "tea");
  await button(page, "Remove tea").waitFor();
  await screen(page).getByRole("link", { name: "posts" }).click();
  await shows(page, ["black", "other", "green"]);
  await server.call("DELETE", "users/ada/lists/reading/topics/tea");
  await shows(page, ["other"]);

  await choose(page, "Bookmarks");
  await shows(page, ["black"]);
  await button(page, "More actions").click();
  await button(page, "Remove bookmark").click();
  await sees(page, "No bookmarks yet.");
});
