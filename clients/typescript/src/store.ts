/** State that a user interface can watch. Its methods are bound, so they can be handed to a framework as they are. */
export class Store<Snapshot extends object> {
  #snapshot: Readonly<Snapshot>;
  readonly #listeners = new Set<(snapshot: Readonly<Snapshot>) => void>();

  constructor(first: Snapshot) {
    this.#snapshot = first;
  }

  /** The same object until something changes. */
  readonly getSnapshot = (): Readonly<Snapshot> => this.#snapshot;

  /** Calls the listener now and after each change, until the function that it returns is called. */
  readonly subscribe = (listener: (snapshot: Readonly<Snapshot>) => void): (() => void) => {
    const subscription = (snapshot: Readonly<Snapshot>) => listener(snapshot);
    listener(this.#snapshot);
    this.#listeners.add(subscription);
    return () => void this.#listeners.delete(subscription);
  };

  protected publish(change: Partial<Snapshot>): void {
    const names = Object.keys(change) as (keyof Snapshot)[];
    if (names.every((name) => change[name] === this.#snapshot[name])) return;
    this.#snapshot = { ...this.#snapshot, ...change };
    for (const listener of [...this.#listeners]) {
      try {
        if (this.#listeners.has(listener)) listener(this.#snapshot);
      } catch (error) {
        // It is reported as uncaught, like an event listener's, and does not pass for a failure to sync.
        setTimeout(() => {
          throw error;
        });
      }
    }
  }
}

/** `before` if it has the same content, so that a user interface can tell by identity what to draw again. */
export function reuse<T>(before: T | undefined, after: T): T {
  return before === after || JSON.stringify(before) !== JSON.stringify(after) ? after : (before as T);
}

export function reuseItems<Item extends { id: string }>(
  before: readonly Item[],
  after: readonly Item[],
): readonly Item[] {
  const byId = new Map(before.map((item) => [item.id, item]));
  const items = after.map((item) => reuse(byId.get(item.id), item));
  return items.length === before.length && items.every((item, place) => item === before[place])
    ? before
    : items;
}
