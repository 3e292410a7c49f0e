// What a home feed and a list of notifications share. Both go round one loop: catch up with the server, then follow
// a stream or wait for a timer, and catch up again. Whatever goes wrong, the next catch-up puts the list right.

import type { Fanline } from "./client.js";
import { asError, FanlineError } from "./error.js";
import { checkCount, type Held } from "./pages.js";
import { reuse, reuseItems, Store } from "./store.js";
import type { Badge, CallOptions } from "./types.js";
import { backOff, sleep } from "./waiting.js";

/** A stream covers at most 1,000 posts, and needs room for new ones. */
const MOST_ITEMS = 800;
/** A stream that lasted this long was healthy, so the back-off starts afresh. */
const HEALTHY_STREAM = 10_000;
const SAVED_FORMAT = 1;

export interface ListOptions {
  user: string;
  /** How many items come at first, and with each `loadMore`. 20 by default. */
  pageSize?: number;
  /** The most items to hold, up to 800. Past it the oldest are dropped. */
  max?: number;
  /** Milliseconds between syncs where no stream tells of changes. 15,000 by default. */
  pollInterval?: number;
  /** What `save` gave. It is ignored if it is damaged, or is for another user or other filters. */
  saved?: string | null;
}

export interface ListSnapshot<Item> {
  /** The newest part of the list, with no gaps. An item is the same object until it changes. */
  items: readonly Item[];
  /** False until the list has been read or restored, to tell an empty list from an unknown one. */
  loaded: boolean;
  /** `loadMore` would add items. */
  hasMore: boolean;
  /** There are older items, but the list holds `max`. */
  full: boolean;
  loadingMore: boolean;
  badge: Badge | null;
  /** `live` follows a stream, `polling` syncs on a timer, and `retrying` could not sync. */
  status: "stopped" | "connecting" | "live" | "polling" | "retrying";
  /** Why the last sync failed. */
  error: Error | null;
}

export interface State<Item> extends Held<Item> {
  badge: Badge | null;
  /** The ids and times of the items that a stream has changed since `head`. */
  streamed: [id: string, time: string][];
}

export abstract class SyncedList<Item extends { id: string }> extends Store<ListSnapshot<Item>> {
  protected readonly client: Fanline;
  protected readonly pageSize: number;
  protected readonly max: number;
  protected readonly pollInterval: number;
  /** Says which list this is, in what is saved. */
  readonly #identity: string;
  #state: State<Item> | undefined;
  #isStarted = false;
  /** The length that `loadMore` has asked for, or 0. */
  #wanted = 0;
  #failures = { sync: 0, stream: 0 };
  /** Syncs run one at a time. This is the last in line. */
  #lastSync: Promise<void> = Promise.resolve();
  #isSyncWaiting = false;
  /** Ends the syncs in line. */
  #syncing = new AbortController();
  /** Ends the stream or the pause between two syncs. */
  #following = new AbortController();

  protected constructor(client: Fanline, options: ListOptions & { max: number }, identity: unknown) {
    const nothing = { items: [], loaded: false, hasMore: false, full: false, badge: null };
    super({ ...nothing, loadingMore: false, status: "stopped", error: null });
    this.client = client;
    this.max = checkCount("max", options.max, MOST_ITEMS);
    this.pageSize = Math.min(this.max, checkCount("pageSize", options.pageSize ?? 20, MOST_ITEMS));
    this.pollInterval = checkCount("pollInterval", options.pollInterval ?? 15_000, 2 ** 31 - 1);
    this.#identity = JSON.stringify([SAVED_FORMAT, identity]);
    const restored = restore<Item>(options.saved, this.#identity);
    if (restored) this.hold(restored);
  }

  /** Gives the list as it is now, at least `wanted` long if it has that many. */
  protected abstract catchUp(wanted: number, call: CallOptions): Promise<State<Item>>;

  /** Follows a stream from `state`. It resolves when it is time to catch up, and rejects if the stream fails. */
  protected abstract listen(state: State<Item>, signal: AbortSignal): Promise<void>;

  /** Reads the list, and keeps it in step until `stop`. */
  readonly start = (): void => {
    if (this.#isStarted) return;
    this.#isStarted = true;
    void this.refresh();
    this.publish({ status: "connecting" });
  };

  /** Ends every request and timer. The items stay, and `start` carries on from them. */
  readonly stop = (): void => {
    this.#following.abort();
    this.#syncing.abort();
    this.#syncing = new AbortController();
    this.#isStarted = this.#isSyncWaiting = false;
    this.#wanted = 0;
    this.publish({ status: "stopped", loadingMore: false });
  };

  /** Syncs now, whether or not the list is started. A failure is put in the snapshot, and not thrown. */
  readonly refresh = (): Promise<void> => {
    this.#following.abort();
    const { signal } = (this.#following = new AbortController());
    const synced = this.sync();
    if (this.#isStarted) void this.#follow(synced, signal);
    return synced;
  };

  /** Adds a page of older items. Calls that overlap share one. A failure is put in the snapshot, and not thrown. */
  readonly loadMore = (): Promise<void> => {
    if (this.getSnapshot().loadingMore) return this.#lastSync;
    this.#wanted = Math.min(this.max, this.getSnapshot().items.length + this.pageSize);
    const synced = this.refresh();
    this.publish({ loadingMore: true });
    return synced;
  };

  /** The list as text, for the option `saved`. It holds no token. */
  readonly save = (): string => JSON.stringify({ identity: this.#identity, state: this.#state });

  protected get state(): State<Item> | undefined {
    return this.#state;
  }

  protected hold(state: State<Item>, also: Partial<ListSnapshot<Item>> = {}): void {
    const shown = this.getSnapshot();
    const items = reuseItems(shown.items, state.items.slice(0, this.max));
    const badge = reuse(shown.badge, state.badge);
    const hasOlder = state.hasOlder || state.items.length > this.max;
    const full = hasOlder && items.length === this.max;
    this.#state = { ...state, items, hasOlder, badge };
    this.publish({ items, badge, loaded: true, hasMore: hasOlder && !full, full, ...also });
  }

  /** A sync that begins after this call. Callers share one that has not begun. */
  protected sync(): Promise<void> {
    if (this.#isSyncWaiting) return this.#lastSync;
    this.#isSyncWaiting = true;
    const { signal } = this.#syncing;
    return (this.#lastSync = this.#lastSync.then(() => (signal.aborted ? undefined : this.#syncNow(signal))));
  }

  async #syncNow(signal: AbortSignal): Promise<void> {
    this.#isSyncWaiting = false;
    const wanted = this.#wanted;
    // The loop has a back-off of its own, and the snapshot should soon tell of an outage.
    const outcome = await this.catchUp(wanted, { signal, retries: 1 }).catch(asError);
    if (signal.aborted) return;
    if (outcome instanceof Error) {
      return this.publish({
        error: outcome,
        loadingMore: false,
        status: this.#isStarted ? "retrying" : "stopped",
      });
    }
    if (this.#wanted === wanted) this.#wanted = 0;
    const { status } = this.getSnapshot();
    const loadingMore = this.#wanted > 0;
    this.hold(outcome, { error: null, loadingMore, status: status === "retrying" ? "connecting" : status });
  }

  async #follow(synced: Promise<void>, signal: AbortSignal): Promise<void> {
    await synced;
    if (signal.aborted) return;
    const pause = await this.#waitForReasonToSync(signal);
    await sleep(pause, signal).catch(() => {});
    if (!signal.aborted) void this.refresh();
  }

  /** Gives how long to pause before the next sync. */
  async #waitForReasonToSync(signal: AbortSignal): Promise<number> {
    const { retryDelay, streaming } = this.client;
    const { error } = this.getSnapshot();
    if (error || !this.#state) return retryAfter(error) + backOff(retryDelay, this.#failures.sync++);
    this.#failures.sync = 0;
    if (!streaming) {
      this.publish({ status: "polling" });
      return this.pollInterval;
    }

    const opened = Date.now();
    try {
      await this.listen(this.#state, signal);
      this.#failures.stream = 0;
      return Math.max(0, Math.min(retryDelay, opened + retryDelay - Date.now()));
    } catch (failure) {
      if (signal.aborted) return 0;
      if (Date.now() - opened > HEALTHY_STREAM) this.#failures.stream = 0;
      // Where streams never work, the pauses grow until this is a timer like that of a platform without them.
      if (!this.getSnapshot().error) this.publish({ status: "polling" });
      return Math.min(this.pollInterval, retryAfter(failure) + backOff(retryDelay, ++this.#failures.stream));
    }
  }
}

const retryAfter = (error: unknown) => (error instanceof FanlineError ? error.retryAfter : 0);

function restore<Item extends { id: string }>(
  text: string | null | undefined,
  identity: string,
): State<Item> | undefined {
  try {
    const saved = JSON.parse(text ?? "") as { identity: string; state: State<Item> };
    const { head, hasOlder, items, streamed } = saved.state;
    const isWhole =
      typeof head === "string" &&
      typeof hasOlder === "boolean" &&
      streamed.every(Array.isArray) &&
      items.every(({ id }) => typeof id === "string");
    return saved.identity === identity && isWhole ? saved.state : undefined;
  } catch {
    return undefined;
  }
}
