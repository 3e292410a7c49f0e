// Asks for the API key, and checks it.

import { describe, onSubmit } from "./actions.js";
import { call, hasStatus, key } from "./api.js";
import { byId } from "./dom.js";

/** @param {unknown} error */
function inPlainWords(error) {
  if (hasStatus(error, 401)) return "That is not this server’s API key.";
  if (hasStatus(error, 403)) return "That is a user token. The console needs the API key.";
  return describe(error);
}

/**
 * Ends once the server has accepted a key: the tab's own if it has one, else one that is typed.
 * @returns {Promise<void>}
 */
export function signIn() {
  const page = byId("sign-in", HTMLElement);
  const input = byId("key", HTMLInputElement);
  const problem = byId("sign-in-problem", HTMLElement);
  /** @param {string} message */
  const ask = (message) => {
    page.hidden = false;
    problem.textContent = message;
    input.select();
  };
  return new Promise((resolve) => {
    const check = async () => {
      try {
        // Only the key may read these, and they do not need the database to be up.
        await (await call("GET", "metrics")).text();
        page.hidden = true;
        input.value = "";
        resolve();
      } catch (error) {
        key.forget();
        ask(inPlainWords(error));
      }
    };
    onSubmit(byId("sign-in-form", HTMLFormElement), () => {
      key.set(input.value);
      return check();
    });
    if (key.get() === null) ask("");
    else void check();
  });
}
