import { Cell } from "./cell";

export const isTabVisible = new Cell(!document.hidden);
document.addEventListener("visibilitychange", () => isTabVisible.set(!document.hidden));

/** Moves on often enough for ages in minutes. */
export const clock = new Cell(Date.now());
setInterval(() => clock.set(Date.now()), 30_000);

export const pause = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));
