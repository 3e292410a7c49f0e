// Photographs the demo for the README, once its charts have something to show.

import { closeBrowser, launchDemo, newTab } from "./support.js";

const demo = await launchDemo();
try {
  const page = await newTab({ viewport: { width: 1320, height: 860 }, reducedMotion: "reduce" });
  await page.goto(demo.match);
  await page.waitForTimeout(45_000);
  const pulled = page.locator(".post:nth-child(3)", { has: page.locator('[data-by="pull"]') });
  await page.getByLabel("Post id").fill((await pulled.getAttribute("data-id", { timeout: 300_000 })) ?? "");
  await page.getByRole("button", { name: "Explain" }).click();
  await page.waitForTimeout(2500);
  await page.screenshot({ path: process.argv[2] });
} finally {
  await closeBrowser();
  await demo.stop();
}
