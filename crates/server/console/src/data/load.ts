// Reads something, and reads it again whenever an event concerns it.

import type { Page } from "fanline-client";
import { useEffect, useRef, useState } from "preact/hooks";

import { useScreen } from "../frame/place";
import { isTemporary } from "./api";
import { Cell, useStore } from "./cell";
import { type Change, changes } from "./events";

const AFTER_FAILURE = 2000;
const PAGE = 20;
const LARGEST_PAGE = 200;
const MOST_ITEMS = 500;

export interface Loaded<Value> {
  /** Undefined until it has come. It stays through an outage. */
  value: Value | undefined;
  error?: unknown;
}

type Read<Value> = (before: Value | undefined) => Promise<Value>;
type Concerns<Value> = (event: Change, value: Value | undefined) => boolean;

class Loader<Value> extends Cell<Loaded<Value>> {
  #isLoading = false;
  #isStale = false;
  /** Only the answer that is on its way can tell whether these concern it. */
  #meanwhile: Change[] = [];

  constructor(
    public read: Read<Value>,
    public concerns: Concerns<Value>,
  ) {
    super({ value: undefined });
  }

  readonly reload = async (): Promise<void> => {
    this.#isStale = true;
    if (this.#isLoading) return;
    [this.#isLoading, this.#isStale] = [true, false];
    const before = this.value.value;
    try {
      this.set({ value: await this.read(before) });
    } catch (error) {
      this.set({ value: isTemporary(error) ? before : undefined, error });
    }
    this.#isLoading = false;
    this.hear(this.#meanwhile.splice(0));
  };

  hear(events: Change[] | "anything"): void {
    if (events === "anything") void this.reload();
    else if (this.#isLoading) this.#meanwhile.push(...events);
    else if (this.#isStale || events.some((event) => this.concerns(event, this.value.value)))
      void this.reload();
  }
}

/** What `read` asks for must not change, so give the component a `key`. A screen that is out of sight reads nothing. */
export function useLoad<Value>(
  read: Read<Value>,
  concerns: Concerns<Value>,
): Loaded<Value> & { reload(): Promise<void> } {
  const { isShown } = useScreen();
  const [loader] = useState(() => new Loader(read, concerns));
  Object.assign(loader, { read, concerns });
  const loaded = useStore(loader);
  useEffect(() => {
    if (!isShown) return;
    void loader.reload();
    return changes.subscribe(() => loader.hear(changes.value.events));
  }, [isShown]);
  useRetry(loaded.error, loader.reload);
  return { ...loaded, reload: loader.reload };
}

export function useRetry(error: unknown, retry: () => unknown): void {
  const { isShown } = useScreen();
  useEffect(() => {
    if (!isShown || !isTemporary(error)) return;
    const timer = setTimeout(retry, AFTER_FAILURE);
    return () => clearTimeout(timer);
  }, [error, isShown]);
}

/** The first part of a list. The client's `HomeFeed` and `Notifications` give the same. */
export interface List<Item> {
  items: readonly Item[];
  loaded: boolean;
  hasMore: boolean;
  /** It goes on, but the console holds no more. */
  full: boolean;
  error?: unknown;
  loadMore(): unknown;
}

export function useList<Item extends { id: string }>(
  read: (page: { cursor: string | undefined; limit: number }) => Promise<Page<Item>>,
  concerns: (event: Change, items: Item[]) => boolean,
): List<Item> {
  const wanted = useRef(PAGE);
  const readFirst = async (before?: { items: Item[] }) => {
    const last = before?.items.at(-1);
    // A page more than is held, so that new items do not push off the end what is being read.
    const most = Math.min(MOST_ITEMS, Math.max(wanted.current, last ? before!.items.length + PAGE : 0));
    const found = new Map<string, Item>();
    let cursor: string | undefined;
    do {
      const page = await read({ cursor, limit: Math.min(LARGEST_PAGE, most - found.size) });
      for (const item of page.items) found.set(item.id, item);
      cursor = page.next ?? undefined;
    } while (cursor && found.size < most);
    const all = [...found.values()];
    const length = Math.max(
      wanted.current,
      all.findIndex(({ id }) => id === last?.id) + 1,
      before?.items.length ?? 0,
    );
    return { items: all.slice(0, length), goesOn: cursor !== undefined || all.length > length };
  };
  const { value, error, reload } = useLoad(readFirst, (event, held) => concerns(event, held?.items ?? []));
  const { items = [], goesOn = false } = value ?? {};
  const full = goesOn && items.length >= MOST_ITEMS;
  const loadMore = () => {
    wanted.current = items.length + PAGE;
    return reload();
  };
  return { items, loaded: value !== undefined, hasMore: goesOn && !full, full, error, loadMore };
}
