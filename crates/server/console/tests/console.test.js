// One process for all the tests, so that they share one browser.

import { after } from "node:test";

import "./access.js";
import "./actions.js";
import "./feeds.js";
import "./figures.js";
import "./presentation.js";
import { closeBrowser } from "./support.js";

after(closeBrowser);
