// Posting as the reader.

import { onSubmit, toast } from "./actions.js";
import { Drafts } from "./api.js";
import { byId } from "./dom.js";

/** @import { Post } from "./types.js" */

const drafts = new Drafts();

/** @param {string} reader */
export function offerComposer(reader) {
  const form = byId("composer", HTMLFormElement);
  const draft = byId("draft", HTMLTextAreaElement);
  draft.placeholder = `Post as ${reader}…`;
  draft.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  onSubmit(form, async () => {
    const [text, to] = [draft.value, byId("audience", HTMLSelectElement).value];
    /** @type {Post} */
    const post = await drafts.send("v1/posts", { author: reader, text, ...(to && { audience: { to } }) });
    if (draft.value === text) draft.value = "";
    toast(`Posted as ${reader}, with the id ${post.id}.`);
    dispatchEvent(new Event("posted"));
  });
}
