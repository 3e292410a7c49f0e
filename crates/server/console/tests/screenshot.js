// Photographs the demo for the README, once its charts have something to show.

import { closeBrowser, newTab } from "./browser.js";
import { launchDemo } from "./server.js";

const demo = await launchDemo();
try {
  const page = await newTab({ viewport: { width: 1320, height: 860 } });
  await page.goto(demo.match);
  await page.waitForTimeout(45_000);
  const pulled = page.locator(".post:nth-child(2)", { has: page.locator('[data-by="pull"]') });
  const id = await pulled.getAttribute("data-id", { timeout: 300_000 });
  await page.locator(`[data-id="${id}"] button.badge`).dispatchEvent("click");
  await page.waitForTimeout(2000);
  await page.screenshot({ path: process.argv[2] });
} finally {
  await closeBrowser();
  await demo.stop();
}
