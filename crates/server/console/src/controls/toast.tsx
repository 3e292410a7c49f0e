import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { describe } from "../data/api";
import { Cell, useStore } from "../data/cell";
import { shorten } from "../format";

const SHOWN_FOR = 8000;

const latest = new Cell<{ content: ComponentChildren; isProblem?: boolean } | null>(null);

export const toast = (content: ComponentChildren): void => latest.set({ content });

/** Says whether it worked, and tells the user if not. */
export async function attempt(action: () => unknown): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    latest.set({ content: shorten(describe(error), 300), isProblem: true });
    return false;
  }
}

export function Toast() {
  const shown = useStore(latest);
  useEffect(() => {
    const timer = setTimeout(() => latest.value === shown && latest.set(null), SHOWN_FOR);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <p class={shown?.isProblem ? "toast problem" : "toast"} role="status">
      {shown?.content}
    </p>
  );
}
