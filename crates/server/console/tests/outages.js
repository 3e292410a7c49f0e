// A server that stops or freezes.

import assert from "node:assert/strict";

import { atBothSizes, eventually, isLive, item, openPane, screen, sees, shows, submit } from "./browser.js";

const warning = (page) => page.getByRole("alert").getByText("The server is not answering.");

atBothSizes(
  "a stop leaves a gap in the charts, and every part recovers, also a screen that was opened meanwhile",
  async (page, server) => {
    await server.history(1);
    await page.goto(server.link());
    await item(page, "p0").waitFor();
    const lines = page.locator('[aria-label="Feed reads"] .line');
    await lines.first().waitFor({ state: "attached" });

    await server.stop();
    await warning(page).waitFor();
    const before = await lines.count();
    await submit(page, "View as", "bob");
    await sees(screen(page), "The server is not answering.");
    await server.start();
    await server.post("bob", "after");
    await shows(page, ["after", "p0"]);
    await isLive(page);
    await eventually(async () => (await lines.count()) > before, true);
    await openPane(page, "Menu");
    await page.getByRole("link", { name: "2 posts" }).waitFor();
    await page.goBack();
    await shows(page, ["after", "p0"]);
  },
);

atBothSizes("a frozen server brings a warning within seconds, in every pane", async (page, server) => {
  await server.history(1);
  await page.goto(server.link());
  await isLive(page);
  // The page counts its own seconds, which a slow machine can only make fewer.
  await page.evaluate(() =>
    setInterval(() => (window.seconds += !document.querySelector(".outage").textContent), 1000),
  );
  server.signal("SIGSTOP");
  await page.evaluate(() => (window.seconds = 0));
  await warning(page).waitFor();
  assert.ok((await page.evaluate(() => window.seconds)) < 15);
  for (const pane of ["Menu", "Server", "Content"]) {
    await openPane(page, pane);
    assert.ok(await warning(page).isVisible());
  }
  server.signal("SIGCONT");
  await server.post("bob", "thawed");
  await shows(page, ["thawed", "p0"]);
  await isLive(page);
});
