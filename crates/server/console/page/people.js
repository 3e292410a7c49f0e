// How a user is shown, and following them.

import { toast } from "./actions.js";
import { call, get, path } from "./api.js";
import { html } from "./dom.js";
import { addressOf } from "./place.js";

/** @import { User } from "./types.js" */

const MOST_NAMES = 2000;
/** @type {Map<string, Promise<string | null>>} */
const names = new Map();

/** @param {string} id */
function nameOf(id) {
  if (names.size >= MOST_NAMES) names.clear();
  // Without a name the id is shown, which is enough.
  const load = () =>
    get(path`v1/users/${id}`).then(
      (/** @type {User} */ user) => user.name,
      () => null,
    );
  const name = names.get(id) ?? load();
  names.set(id, name);
  return name;
}

/** @param {string} id */
export function avatar(id) {
  const letters = [...id];
  const element = html("span", { class: "avatar", "aria-hidden": "true" }, letters[0]);
  const hue = letters.reduce((sum, letter) => (sum * 37 + (letter.codePointAt(0) ?? 0)) % 360, 0);
  element.style.setProperty("--hue", String(hue));
  return element;
}

/** @param {string} id */
export function userLink(id) {
  return html(
    "a",
    { class: "user", href: addressOf({ user: id }), title: "View as this user" },
    html("bdi", {}, id),
  );
}

/**
 * The link, with the user's name in front once it is known. The id always shows: a name can be anything.
 * @param {string} id
 */
export function namedLink(id) {
  const link = userLink(id);
  void nameOf(id).then((name) => name && link.prepend(html("bdi", {}, name), " "));
  return link;
}

/**
 * @param {string} reader
 * @param {string} other
 * @param {boolean} follows
 */
export async function setFollowing(reader, other, follows) {
  await call(follows ? "PUT" : "DELETE", path`v1/users/${reader}/following/${other}`);
  toast(`${reader} ${follows ? "now follows" : "no longer follows"} ${other}.`);
  dispatchEvent(new Event("follows-changed"));
}
