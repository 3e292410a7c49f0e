// Follows the server's events, which say what on the screen has to be read again. A request waits at the server until
// there is one.

import type { Schemas } from "fanline-client";

import { client, isTemporary } from "./api";
import { Cell } from "./cell";
import { pause } from "./time";

export type Change = Schemas["Event"];

/** However busy the server is, nothing is read again more often than this. */
const REST = 400;
const AFTER_FAILURE = 1000;
/** These can alter any list or count. */
const SWEEPING = /^(user\.(erased|suspended|unsuspended)|group\.deleted|dump\.)/;

/** The latest events. "anything" says that some may have been missed. */
export const changes = new Cell<{ events: Change[] | "anything" }>({ events: [] });
export const isFollowingEvents = new Cell(false);

/** Whether the event has one of these ids, in any role. */
export const names = (event: Change, ...ids: (string | null | undefined)[]): boolean =>
  Object.values(event).some((id) => id && ids.includes(id));

/** Whether it is about one of these things, as `follow.added` is about a `follow`. */
export const isAbout = (event: Change, ...things: string[]): boolean =>
  things.some((thing) => event.type.startsWith(`${thing}.`));

export async function followEvents(signal: AbortSignal): Promise<void> {
  let cursor: string | undefined;
  while (!signal.aborted) {
    try {
      const query = cursor ? { after: cursor, wait: "30s", limit: 1000 } : { after: "now" };
      const page = await client.listEvents(query, { signal, retries: 0 });
      const isSweeping = !cursor || page.items.some((event) => SWEEPING.test(event.type));
      changes.set({ events: isSweeping ? "anything" : page.items });
      isFollowingEvents.set(true);
      // Reading the screen again costs less than catching up with an import.
      cursor = page.more ? undefined : page.cursor;
      await pause(REST);
    } catch (error) {
      if (signal.aborted) return;
      if (isTemporary(error)) isFollowingEvents.set(false);
      cursor = undefined;
      await pause(AFTER_FAILURE);
    }
  }
}
