import { asError, FanlineError } from "./error.js";
import { checkCount, type Page } from "./pages.js";
import { Store } from "./store.js";
import type { CallOptions } from "./types.js";

export interface PagerSnapshot<Item> {
  items: readonly Item[];
  hasMore: boolean;
  loading: boolean;
  /** Why the last load failed. */
  error: Error | null;
}

type Read<Item> = (cursor: string | undefined, options: CallOptions) => Promise<Page<Item>>;

/**
 * Pages through any list, without keeping it in step:
 * `new Pager((cursor, options) => client.groupFeed({ group, cursor }, options))`.
 */
export class Pager<Item extends object> extends Store<PagerSnapshot<Item>> {
  readonly #read: Read<Item>;
  readonly #max: number;
  #cursor: string | undefined;
  /** After a `refresh`, until its page has come. */
  #isReplacing = false;
  #loading: { done: Promise<void>; controller: AbortController } | undefined;

  /** Past `max` items, 1,000 by default, those that were loaded first are dropped. */
  constructor(read: Read<Item>, { max = 1000 }: { max?: number } = {}) {
    super({ items: [], hasMore: true, loading: false, error: null });
    this.#read = read;
    this.#max = checkCount("max", max, Number.MAX_SAFE_INTEGER);
  }

  /** Adds the next page. Calls that overlap share one. A failure is put in the snapshot, and not thrown. */
  readonly loadMore = (): Promise<void> => {
    if (!this.#loading && (this.getSnapshot().hasMore || this.#isReplacing)) {
      const controller = new AbortController();
      this.#loading = { controller, done: Promise.resolve().then(() => this.#load(controller.signal)) };
      this.publish({ loading: true });
    }
    return this.#loading?.done ?? Promise.resolve();
  };

  /** Begins again from the top. The items stay until the new first page has come. */
  readonly refresh = (): Promise<void> => {
    this.#loading?.controller.abort();
    this.#loading = this.#cursor = undefined;
    this.#isReplacing = true;
    return this.loadMore();
  };

  async #load(signal: AbortSignal): Promise<void> {
    const held = this.#isReplacing ? [] : this.getSnapshot().items;
    const outcome = await this.#readNew(held, signal).catch(asError);
    if (signal.aborted) return;
    this.#loading = undefined;
    if (outcome instanceof Error) return this.publish({ loading: false, error: outcome });
    this.#cursor = outcome.next ?? undefined;
    this.#isReplacing = false;
    const items = [...held, ...outcome.items].slice(-this.#max);
    this.publish({ items, hasMore: outcome.next !== null, loading: false, error: null });
  }

  /** Reads on to a page that has something new, or to the end. */
  async #readNew(held: readonly Item[], signal: AbortSignal): Promise<Page<Item>> {
    const ids = new Set(held.map(idOf));
    let [cursor, hasBegunAgain] = [this.#cursor, false];
    for (;;) {
      try {
        const page = await this.#read(cursor, { signal });
        const items = page.items.filter((item) => !ids.has(idOf(item)));
        if (items.length > 0 || page.next === null) return { items, next: page.next };
        cursor = page.next;
      } catch (error) {
        // A ranked walk can expire. A new one goes on with what is not held yet.
        if (hasBegunAgain || !(error instanceof FanlineError && error.code === "cursor_expired")) throw error;
        [cursor, hasBegunAgain] = [undefined, true];
      }
    }
  }
}

/** An item with no id, such as a reaction, is like no other. */
const idOf = (item: object): unknown => ("id" in item ? item.id : item);
