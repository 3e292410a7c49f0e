// Real servers and a real browser.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

export const KEY = "a-key-for-tests-only-0123456789abcdef";
/** Generous, since only a failing test waits this long. */
const PATIENCE = 90_000;
const BINARY = process.env.FANLINE_BINARY ?? "fanline";
const ENVIRONMENT = { PATH: process.env.PATH, FANLINE_API_KEY: KEY };

/**
 * Runs the binary until it has printed something that matches.
 * @param {string[]} args
 * @param {RegExp} pattern
 */
export async function launch(args, pattern) {
  const child = spawn(BINARY, args, {
    env: { ...ENVIRONMENT, FANLINE_LOG: "warn" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = once(child, "exit");
  let output = "";
  /** @type {string} */
  const match = await new Promise((resolve, reject) => {
    child.stdout.on("data", (chunk) => {
      const found = (output += chunk).match(pattern);
      if (found) resolve(found[0]);
    });
    exit.then(() => reject(new Error(`fanline ${args[0]} ended: ${output}`)), reject);
  });
  const stop = async () => {
    child.kill();
    await exit;
  };
  return { match, stop };
}

export const launchDemo = () => launch(["demo", "--listen", "127.0.0.1:0"], /http:\S+#key=\S+(?=\s)/);

/** @param {string} user */
export const tokenOf = (user) =>
  execFileSync(BINARY, ["token", user], { env: ENVIRONMENT, encoding: "utf8" }).trim();

/**
 * An empty server that lasts as long as the test.
 * @param {TestContext} test
 * @param {string[]} flags
 */
export async function serve(test, ...flags) {
  const data = mkdtempSync(join(tmpdir(), "fanline-console-"));
  /** @param {string} address */
  const start = (address) =>
    launch(["serve", "--listen", address, "--data", data, ...flags], /http:\S+(?=\s)/);
  let running = await start("127.0.0.1:0");
  const url = running.match;
  test.after(async () => {
    await running.stop();
    rmSync(data, { recursive: true });
  });

  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   */
  const call = async (method, path, body) => {
    const headers = {
      Authorization: `Bearer ${KEY}`,
      "Content-Type": "application/json",
      Connection: "close",
    };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  };
  return {
    url,
    call,
    /**
     * @param {string} author
     * @param {string} id which is its text too
     */
    post: (author, id, more = {}) => call("POST", "posts", { author, id, text: id, ...more }),
    /**
     * @param {string} user
     * @param {string} other
     */
    follow: (user, other) => call("POST", "batch", { follows: [{ follower: user, followee: other }] }),
    /** @param {string} user */
    link: (user) => `${url}/#${new URLSearchParams({ key: KEY, user })}`,
    stop: () => running.stop(),
    restart: async () => void (running = await start(new URL(url).host)),
  };
}

/** @type {Promise<Browser> | undefined} */
let browser;

export const closeBrowser = async () => (await browser)?.close();

/** @param {BrowserContextOptions} options */
export async function newTab(options = {}) {
  browser ??= chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
    ],
  });
  const page = await (await browser).newPage({ viewport: { width: 1360, height: 900 }, ...options });
  page.setDefaultTimeout(PATIENCE);
  return page;
}

/**
 * Opens a tab for the length of `use`, and fails if a script throws, breaks the content policy, shows a
 * dialog, or calls any origin but the page's own and the `allowed` ones.
 * @param {string} address
 * @param {(page: Page) => Promise<void>} use
 * @param {BrowserContextOptions & { allowed?: string[] }} options
 */
export async function visit(address, use, { allowed = [], ...options } = {}) {
  const page = await newTab(options);
  const origins = [new URL(address).origin, ...allowed];
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(`threw ${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`showed ${dialog.message()}`));
  page.on("console", (it) => /Content.Security.Policy|Trusted/i.test(it.text()) && faults.push(it.text()));
  page.on("request", (request) => {
    const url = new URL(request.url());
    if (url.protocol !== "data:" && !origins.includes(url.origin)) faults.push(`called ${url}`);
    if (url.search.includes(KEY)) faults.push(`put the key in ${url}`);
  });
  try {
    await page.goto(address);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

/**
 * @template Value
 * @param {() => Promise<Value>} read
 * @param {Value} expected
 */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE;
  for (let actual; !isDeepStrictEqual((actual = await read()), expected);) {
    if (Date.now() > deadline) assert.deepEqual(actual, expected);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** @param {Page} page */
export const shownIds = (page) => page.locator(".post").evaluateAll((all) => all.map((it) => it.dataset.id));

/**
 * @param {Page} page
 * @param {string} id
 */
export const card = (page, id) => page.locator(`.post[data-id="${id}"]`);

/**
 * @param {Page} page
 * @param {string | RegExp} text
 */
export const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

/**
 * @param {Page} page
 * @param {string} label
 * @param {string} value
 */
export async function submit(page, label, value) {
  await page.getByLabel(label, { exact: true }).fill(value);
  await page.keyboard.press("Enter");
}

/** @param {Page} page */
export const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
