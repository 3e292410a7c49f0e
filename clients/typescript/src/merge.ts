// Where a changed post goes in the newest part of a feed. Times all have one spelling, so they compare as text.

import type { Held } from "./pages.js";
import type { Post } from "./types.js";

/** By id. Null stands for a removal. */
export type Changes = Map<string, Post | null>;

export interface Merged {
  items: Post[];
  /**
   * The newest time that an arriving post shares with another. Such posts are in the order in which they
   * were stored, which their fields do not tell, so they are read again.
   */
  unsureAt: string | undefined;
}

/** The time down to which the feed is held, or nothing if no part of it is. */
export const floorOf = ({ items, hasOlder }: Held<Post>) => (hasOlder ? items.at(-1)?.created_at : "");

export function merge(held: Held<Post>, changes: Changes): Merged {
  const staying = held.items.flatMap((post) => {
    const changed = changes.has(post.id) ? changes.get(post.id) : post;
    return changed?.created_at === post.created_at ? [changed] : [];
  });
  const ids = new Set(staying.map((post) => post.id));
  // A post below the oldest that is held would hide a gap.
  const floor = floorOf(held);
  const arriving = [...changes.values()].filter(
    (post): post is Post =>
      post !== null && !ids.has(post.id) && floor !== undefined && post.created_at >= floor,
  );
  arriving.sort(newestFirst);
  const times = new Set([floor, ...staying.map((post) => post.created_at)]);
  const isTied = ({ created_at }: Post, place: number) =>
    times.has(created_at) || created_at === arriving[place + 1]?.created_at;
  return {
    items: [...arriving, ...staying].sort(newestFirst),
    unsureAt: arriving.find(isTied)?.created_at,
  };
}

const newestFirst = (a: Post, b: Post) =>
  Number(a.created_at < b.created_at) - Number(a.created_at > b.created_at);

/** The next microsecond. A `Date` has only milliseconds. */
export function justAfter(time: string): string {
  const microseconds = Number(time.slice(-4, -1)) + 1;
  const date = new Date(Date.parse(`${time.slice(0, -4)}Z`) + Math.floor(microseconds / 1000));
  return `${date.toISOString().slice(0, -1)}${String(microseconds % 1000).padStart(3, "0")}Z`;
}
