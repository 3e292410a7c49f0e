// State that outlives a component.

import { useLayoutEffect, useReducer } from "preact/hooks";

/** The client's lists have this shape too. */
interface Store<Value> {
  getSnapshot(): Value;
  subscribe(listener: () => void): () => void;
}

export class Cell<Value> implements Store<Value> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: Value) {}

  getSnapshot(): Value {
    return this.value;
  }

  set(value: Value): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => store.subscribe(() => redraw()), [store]);
  return store.getSnapshot();
}
