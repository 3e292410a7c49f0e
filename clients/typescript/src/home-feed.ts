// A stream's events are shown at once, but only a sync moves the head. A stream covers a part of the feed that was
// fixed when it opened, so its ids would pass over changes to the posts that the list has taken in since.

import type { Fanline } from "./client.js";
import { FanlineError } from "./error.js";
import { type Changes, floorOf, justAfter, merge } from "./merge.js";
import { type Held, readFirst } from "./pages.js";
import { type LiveEvent, readStream } from "./stream.js";
import { type ListOptions, type State, SyncedList } from "./synced-list.js";
import type { Badge, CallOptions, Input, Post } from "./types.js";
import { Deadline } from "./waiting.js";

/** The posts that a stream covers when it is not told the oldest. */
const STREAM_WINDOW = 200;
/** A stream is replaced after this many posts have joined its part of the feed, before the server would reset it. */
const MOST_ARRIVALS = 150;
/** It is also replaced after this long, so that the head stays recent. */
const STREAM_LIFE = 10 * 60_000;

type Filters = Pick<Input<"home_feed">, "user" | "kinds" | "exclude_kinds" | "expand">;

export interface HomeFeedOptions extends ListOptions, Filters {
  /** Also keeps the counts of notifications in `badge`, over the same stream. */
  badge?: boolean;
}

/** The newest part of a user's home feed, kept equal to what a new walk would give. It holds 500 posts by default. */
export class HomeFeed extends SyncedList<Post> {
  readonly #filters: Filters;
  readonly #hasBadge: boolean;

  constructor(client: Fanline, options: HomeFeedOptions) {
    const { user, kinds, exclude_kinds, expand, max = 500 } = options;
    const filters = { user, kinds, exclude_kinds, expand };
    super(client, { ...options, max }, { feed: filters });
    this.#filters = filters;
    this.#hasBadge = options.badge ?? false;
  }

  protected async catchUp(wanted: number, call: CallOptions): Promise<State<Post>> {
    const [posts, badge] = await Promise.all([
      this.#currentPosts(wanted, call),
      this.#hasBadge ? this.client.countNotifications({ user: this.#filters.user }, call) : null,
    ]);
    return { ...posts, badge, streamed: [] };
  }

  async #currentPosts(wanted: number, call: CallOptions): Promise<Held<Post>> {
    const before = this.state;
    const held = before && !isEmptied(before) ? await this.#applyChanges(before, call) : undefined;
    if (!held || isEmptied(held)) {
      // As many as before, so that a reset does not take the reader's place from under them.
      return this.#read(Math.max(wanted, this.pageSize, before?.items.length ?? 0), undefined, call);
    }
    const oldest = held.items.at(-1);
    const length = Math.max(wanted, this.pageSize);
    const isShort = oldest && held.hasOlder && held.items.length < length;
    return isShort ? this.#readAgainFrom(held, oldest.created_at, length, call) : held;
  }

  /** Gives nothing if the list has to be read afresh. */
  async #applyChanges(held: State<Post>, call: CallOptions): Promise<Held<Post> | undefined> {
    const query = {
      ...this.#filters,
      since: held.head,
      oldest: held.hasOlder ? held.items.at(-1)?.id : undefined,
    };
    const changes: Changes = new Map();
    let cursor: string | undefined;
    let posts = 0;
    for (;;) {
      const page = await this.client.feedChanges({ ...query, cursor }, call).catch(unlessHeadIsForeign);
      // A new follow can bring in any number of posts.
      if (!page || page.reset || (posts += page.items.length) > this.max) return undefined;
      for (const id of page.removed) changes.set(id, null);
      for (const post of page.items) changes.set(post.id, post);
      cursor = page.next ?? undefined;
      if (cursor !== undefined) continue;

      if (!confirms(changes, held)) return undefined;
      const { items, unsureAt } = merge(held, changes);
      const merged = { items, hasOlder: held.hasOlder, head: page.head };
      return unsureAt ? this.#readAgainFrom(merged, unsureAt, items.length, call) : merged;
    }
  }

  /**
   * Replaces the posts of `time` and older by what a walk gives, up to `length` in all. It goes by time and not by a
   * post, which could be deleted or moved meanwhile. The head stays, as the newer posts are no fresher than it.
   */
  async #readAgainFrom(
    held: Held<Post>,
    time: string,
    length: number,
    call: CallOptions,
  ): Promise<Held<Post>> {
    const newer = held.items.filter((post) => post.created_at > time);
    const older = await this.#read(length - newer.length, justAfter(time), call);
    const ids = new Set(older.items.map((post) => post.id));
    return {
      ...older,
      items: [...newer.filter((post) => !ids.has(post.id)), ...older.items],
      head: held.head,
    };
  }

  #read(count: number, before: string | undefined, call: CallOptions): Promise<Held<Post>> {
    return readFirst(count, (page) => this.client.homeFeed({ ...this.#filters, ...page, before }, call));
  }

  protected async listen({ items, hasOlder, head }: State<Post>, signal: AbortSignal): Promise<void> {
    // With no oldest post, a short feed also hears of history that arrives below its end.
    const isWhole = !hasOlder && items.length < STREAM_WINDOW;
    const oldest = isWhole ? undefined : items.at(-1)?.id;
    const covered = new Set(items.map((post) => post.id));
    const mostCovered = isWhole ? STREAM_WINDOW : items.length + MOST_ARRIVALS;
    const receive = (events: LiveEvent[]) => {
      const changes = changesIn(events);
      for (const id of changes.keys()) covered.add(id);
      const needsSync = events.some(({ type }) => type === "reset") || covered.size >= mostCovered;
      return needsSync || !this.#show(changes, events) ? "close" : undefined;
    };

    // Only a sync finds what arrives below the end of a feed that is too long for that.
    const life = new Deadline(isWhole || hasOlder ? STREAM_LIFE : this.pollInterval, signal);
    try {
      const input = { ...this.#filters, since: head, changes: true, oldest };
      await readStream(this.client, input, receive, { signal: life.signal });
    } catch (error) {
      if (!life.signal.aborted) throw error;
    } finally {
      life.release();
    }
  }

  /** Says whether the events were enough to keep the list right. */
  #show(changes: Changes, events: LiveEvent[]): boolean {
    const state = this.state as State<Post>;
    const { items, unsureAt } = merge(state, changes);
    if (unsureAt || isEmptied({ ...state, items })) return false;
    const counts = events.filter(({ type }) => type === "notifications").at(-1);
    const badge = this.#hasBadge && counts ? (counts.data as Badge) : state.badge;
    const streamed = new Map(state.streamed);
    for (const { id, created_at } of [...state.items, ...items])
      if (changes.has(id)) streamed.set(id, created_at);
    this.hold({ ...state, items, badge, streamed: [...streamed] }, { status: "live" });
    return true;
  }
}

/** With no post left to name as the oldest, there is no asking for changes. */
const isEmptied = (held: Held<Post>) => held.hasOlder && held.items.length === 0;

/**
 * Whether a sync has every change that a stream showed before it. If not, the database was restored from a backup
 * that has the head but not those changes, which the server cannot tell.
 */
function confirms(changes: Changes, held: State<Post>): boolean {
  const floor = floorOf(held) ?? "";
  return held.streamed.every(([id, time]) => time < floor || changes.has(id));
}

/** A saved head may come from another database. */
function unlessHeadIsForeign(error: unknown): undefined {
  if (error instanceof FanlineError && error.code === "invalid_cursor") return undefined;
  throw error;
}

function changesIn(events: LiveEvent[]): Changes {
  const changes: Changes = new Map();
  for (const { type, data } of events) {
    const post = data as Post | undefined;
    if (post && ["message", "update", "remove"].includes(type))
      changes.set(post.id, type === "remove" ? null : post);
  }
  return changes;
}
