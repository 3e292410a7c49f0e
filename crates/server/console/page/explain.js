// Why a post is or is not in the reader's feed.

import { onSubmit } from "./actions.js";
import { get, path } from "./api.js";
import { byId, fill, html } from "./dom.js";

/** @import { Explanation } from "./types.js" */

/**
 * @param {string} reader
 * @param {string} post
 * @returns {Promise<Explanation>}
 */
export function explain(reader, post) {
  return get(path`v1/users/${reader}/feed/explain`, { post });
}

/**
 * @param {string} reader
 * @param {AbortSignal} signal
 */
export function offerExplanations(reader, signal) {
  const answer = byId("explanation", HTMLElement);
  fill(answer);
  onSubmit(byId("explain-form", HTMLFormElement), async () => {
    fill(answer);
    const { in_feed, detail, delivery } = await explain(reader, byId("explain-post", HTMLInputElement).value);
    if (signal.aborted) return;
    const badge = delivery && html("span", { class: "badge", "data-by": delivery.by }, delivery.by);
    fill(
      answer,
      html("p", {}, html("strong", {}, in_feed ? "Yes. " : "No. "), detail),
      delivery && html("p", {}, badge, " ", delivery.detail),
    );
  });
}
