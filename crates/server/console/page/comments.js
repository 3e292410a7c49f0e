// A post's comments, as the reader sees them.

import { button, onSubmit } from "./actions.js";
import { Drafts, get, path } from "./api.js";
import { html } from "./dom.js";
import { userLink } from "./people.js";

/** @import { Comment, List } from "./types.js" */

/**
 * @param {string} post
 * @param {string} reader
 * @param {() => Promise<void>} onCommented
 */
export async function loadComments(post, reader, onCommented) {
  const address = path`v1/posts/${post}/comments`;
  const list = html("ul");
  /** @type {Map<string, HTMLElement>} */
  const rows = new Map();
  /** @param {Comment} comment */
  const append = ({ id, author, text }) => {
    // The reader's own comment shows at once, and moves to its place when its page comes.
    rows.get(id)?.remove();
    const row = html("li", {}, userLink(author), " ", html("bdi", { class: "text" }, text));
    rows.set(id, row);
    list.append(row);
  };

  /** @type {string | null} */
  let cursor = null;
  const load = async () => {
    /** @type {List<Comment>} */
    const page = await get(address, { viewer: reader, cursor });
    page.items.forEach(append);
    cursor = page.next;
    more.hidden = !cursor;
  };
  const more = button({ class: "quiet" }, load, "Show later comments");
  await load();

  const input = html("input", {
    "aria-label": "Your comment",
    placeholder: `Comment as ${reader}…`,
    required: "",
  });
  const form = html("form", { class: "row" }, input, html("button", {}, "Send"));
  const drafts = new Drafts();
  onSubmit(form, async () => {
    append(await drafts.send(address, { author: reader, text: input.value }));
    input.value = "";
    await onCommented();
  });
  return html("div", { class: "comments" }, list, more, form);
}
