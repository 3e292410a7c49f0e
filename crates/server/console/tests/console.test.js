// One process for all the tests, so that they share one browser. Several run at once, since they mostly wait.

import { after, describe } from "node:test";

import { closeBrowser } from "./browser.js";

describe("the console", { concurrency: 4 }, async () => {
  for (const file of [
    "outages",
    "access",
    "writing",
    "feeds",
    "communities",
    "operating",
    "presentation",
    "charts",
  ]) {
    await import(`./${file}.js`);
  }
});

after(closeBrowser);
