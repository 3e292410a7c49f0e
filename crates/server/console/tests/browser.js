// A real browser, and what a user does in the console.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

import { KEY, serve } from "./server.js";

/** Generous, since only a failing test waits this long. */
const PATIENCE = 180_000;

export const SIZES = {
  desktop: { viewport: { width: 1360, height: 900 } },
  phone: { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true },
};

let browser;
/** One for each size, since a window costs more than a test. Each server is another origin, so tests share nothing. */
const windows = new Map();

export const closeBrowser = async () => (await browser)?.close();

export async function newTab(options = SIZES.desktop) {
  browser ??= chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  });
  if (!windows.has(options))
    windows.set(
      options,
      browser.then((open) => open.newContext(options)),
    );
  const page = await (await windows.get(options)).newPage();
  page.setDefaultTimeout(PATIENCE);
  return page;
}

/** A toast goes after some seconds, which a slow machine could miss. */
function recordToasts() {
  const toasts = (window.toasts = []);
  new MutationObserver(() => {
    const text = document.querySelector(".toast")?.textContent;
    if (text && text !== toasts.at(-1)) toasts.push(text);
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

/**
 * A tab for the length of a test, which fails if a script throws, breaks the content policy, shows an alert, or calls
 * any origin but these.
 */
export async function tabFor(t, origins, options) {
  const page = await newTab(options);
  const faults = [];
  await page.addInitScript(recordToasts);
  page.on("pageerror", (error) => faults.push(`threw ${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`showed ${dialog.message()}`));
  page.on(
    "console",
    (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()),
  );
  page.on("request", (request) => {
    const url = new URL(request.url());
    if (url.protocol !== "data:" && !origins.includes(url.origin)) faults.push(`called ${url}`);
    if (url.search.includes(KEY)) faults.push(`put the key in ${url}`);
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** One test for each size of screen, each with an empty server and a tab. */
export function atBothSizes(name, run) {
  for (const [size, options] of Object.entries(SIZES)) {
    test(`${name} (${size})`, async (t) => {
      const server = await serve(t, "--config", "tests/patient.toml");
      await run(await tabFor(t, [server.url], options), server);
    });
  }
}

export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE;
  for (let actual; !isDeepStrictEqual((actual = await read()), expected);) {
    if (Date.now() > deadline) assert.deepEqual(actual, expected);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** Earlier screens stay in the page, hidden. */
export const screen = (page) => page.locator(".screen:not([hidden])");
export const item = (page, id) => screen(page).locator(`[data-id="${id}"]`);
/** One that is still busy would pass over a press. */
export const button = (within, name, more) =>
  within.getByRole("button", { name, exact: true, ...more }).locator(':scope:not([aria-busy="true"])');
export const field = (within, label) => within.getByLabel(label, { exact: true }).filter({ visible: true });
export const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();
export const isLive = (page) => page.locator('.connection[data-state="Live"]').waitFor();
export const overflow = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
export const focusedId = (page) =>
  page.evaluate(() => document.activeElement.closest("[data-id]")?.dataset.id);

export const toasted = (page, text) =>
  eventually(
    () => page.evaluate((text) => window.toasts.some((toast) => toast.includes(text)) || window.toasts, text),
    true,
  );

export const shownIds = (page) =>
  screen(page)
    .locator(".rows > .item")
    .evaluateAll((all) => all.map((each) => each.dataset.id));

/** Asks for any new posts that are waiting. */
export const shows = (page, ids) =>
  eventually(async () => {
    await screen(page)
      .locator(".news")
      .evaluateAll((all) => all[0]?.click());
    return shownIds(page);
  }, ids);

export async function submit(page, label, value) {
  await field(page, label).fill(value);
  await page.keyboard.press("Enter");
}

/** A wide screen shows them all. */
export async function openPane(page, name) {
  await page.locator(".panes").waitFor({ state: "attached" });
  if (await page.locator(".panes").isVisible())
    await page.locator(".panes button", { hasText: name }).click();
}

export async function choose(page, name) {
  await openPane(page, "Menu");
  await page.getByRole("complementary", { name: "Menu" }).getByRole("link", { name }).first().click();
}

/** Holds the requests to an address until the function that it gives is called. */
export async function hold(page, address) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(address, (route) => released.then(() => route.continue()).catch(() => {}));
  return release;
}

export const scrollToTheEnd = (page) =>
  eventually(async () => {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    return screen(page).getByText("That is all.").isVisible();
  }, true);
