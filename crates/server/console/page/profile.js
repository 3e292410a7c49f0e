// The reader's profile, and whom they follow.

import { attempt, button, describe, onSubmit } from "./actions.js";
import { get, hasStatus, path } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { compact, count } from "./format.js";
import { avatar, setFollowing, userLink } from "./people.js";

/** @import { List, User } from "./types.js" */

const TIERS = {
  push: "New posts go into active followers’ inboxes.",
  pull: "Posts are merged in when followers read.",
};

/**
 * @param {string} reader
 * @param {AbortSignal} signal
 */
export async function showProfile(reader, signal) {
  const card = byId("profile", HTMLElement);
  if (!reader) return fill(card, html("p", { class: "muted" }, "No user is chosen."));
  /** @param {string | null} name */
  const heading = (name) => {
    const names = html(
      "div",
      {},
      html("h2", { dir: "auto" }, name ?? reader),
      name && html("bdi", {}, reader),
    );
    return html("div", { class: "who" }, avatar(reader), names);
  };
  try {
    /** @type {User} */
    const user = await get(path`v1/users/${reader}`);
    if (signal.aborted) return;
    const figures = /** @type {const} */ (["posts", "following", "followers"]).map((name) =>
      html("div", {}, html("dt", {}, name), html("dd", { title: count(user[name]) }, compact(user[name]))),
    );
    const badge = html("span", { class: "badge", "data-by": user.tier }, `${user.tier} tier`);
    const tier = html("p", { class: "muted" }, badge, " ", TIERS[user.tier]);
    fill(card, heading(user.name), html("dl", {}, ...figures), tier);
  } catch (error) {
    if (signal.aborted) return;
    const unknown = "The server has no user with this id. A first post or follow makes one.";
    fill(
      card,
      heading(null),
      html("p", { class: "muted" }, hasStatus(error, 404) ? unknown : describe(error)),
    );
  }
}

/**
 * @param {string} reader
 * @param {AbortSignal} signal
 */
export async function showFollowing(reader, signal) {
  const list = byId("following", HTMLElement);
  const more = byId("more-following", HTMLButtonElement);
  const followee = byId("followee", HTMLInputElement);
  onSubmit(byId("follow-form", HTMLFormElement), async () => {
    await setFollowing(reader, followee.value, true);
    followee.value = "";
  });

  /** @param {{ id: string }} user */
  const row = ({ id }) => {
    const unfollow = async () => {
      await setFollowing(reader, id, false);
      followee.focus({ preventScroll: true });
    };
    const attributes = { class: "quiet", "aria-label": `Unfollow ${id}` };
    return html("li", {}, avatar(id), userLink(id), button(attributes, unfollow, "Unfollow"));
  };
  /** @param {string | null} cursor */
  const load = async (cursor) => {
    /** @type {List<{ id: string }>} */
    const { items, next } = await get(path`v1/users/${reader}/following`, { cursor });
    if (signal.aborted) return;
    if (!cursor) fill(list);
    list.append(...items.map(row));
    if (!list.firstChild && !next) list.append(html("li", { class: "muted" }, "Nobody yet."));
    more.hidden = !next;
    more.onclick = () => attempt(more, () => load(next));
  };
  fill(list);
  more.hidden = true;
  await load(null).catch(
    (error) => signal.aborted || fill(list, html("li", { class: "muted" }, describe(error))),
  );
}
