// Reads a feed's Server-Sent Events with fetch, since an EventSource cannot send the key.

import { pause } from "./actions.js";
import { call, hasStatus, path } from "./api.js";

/** @import { Post } from "./types.js" */

const LONGEST_WAIT = 8000;

/**
 * @param {Response} response
 * @param {(id: string | undefined, data: string | undefined) => void} onEvent
 */
export async function readEvents(response, onEvent) {
  const chunks = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; (chunk = await chunks?.read()) && !chunk.done;) {
    const blocks = (unfinished + chunk.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    for (const lines of blocks.map((block) => block.split("\n"))) {
      /** @param {string} name */
      const field = (name) =>
        lines
          .find((line) => line.startsWith(name))
          ?.slice(name.length)
          .trim();
      onEvent(field("id:"), field("data:"));
    }
  }
}

/**
 * Reports each new post once, across reconnections, until the signal is aborted.
 * @param {string} reader
 * @param {string | undefined} since
 * @param {AbortSignal} signal
 * @param {{ post: (post: Post) => void, state: (isLive: boolean) => void, lost: () => void }} on
 */
export async function watch(reader, since, signal, on) {
  let wait = 500;
  while (!signal.aborted) {
    // A browser opens only six connections to a server, so a hidden tab gives its own up.
    const turn = new AbortController();
    const untilTurn = AbortSignal.any([signal, turn.signal]);
    document.addEventListener("visibilitychange", () => turn.abort(), { signal: untilTurn });
    try {
      if (!document.hidden) {
        const response = await call("GET", path`v1/users/${reader}/feed/live`, {
          query: { since },
          signal: untilTurn,
        });
        on.state(true);
        wait = 500;
        await readEvents(response, (id, data) => {
          since = id ?? since;
          if (data && !signal.aborted) on.post(JSON.parse(data));
        });
      }
    } catch (error) {
      // The place to resume from means nothing to a server that now has another database.
      if (hasStatus(error, 400) && !signal.aborted) return on.lost();
    }
    if (!signal.aborted) on.state(false);
    await pause(wait, untilTurn);
    turn.abort();
    wait = Math.min(wait * 2, LONGEST_WAIT);
  }
}
