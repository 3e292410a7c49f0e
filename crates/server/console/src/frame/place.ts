// What is shown is kept in the address, so that links, reloading and the back button work.

import { createContext } from "preact";
import { useContext } from "preact/hooks";

import { Cell } from "../data/cell";

/** Earlier screens stay in the page, hidden, so that going back finds each as it was left. */
const KEPT_VISITS = 6;

export interface Place {
  /** The reader: the user whose feeds are shown, and who acts. */
  user: string;
  view: string;
  /** The user, post, group, topic or list of that view. */
  id: string;
  tab: string;
  rank: string;
  /** `key` shows all that the key may see, and not what the reader may. */
  as: string;
}

/** One entry of the tab's history. */
export interface Visit {
  key: number;
  place: Place;
  left?: { scroll: number; focus: Element | null };
}

/** The one that is shown is last. */
export const visits = new Cell<Visit[]>([]);

/** `viewer` is the user whose rights apply, if any. */
export const ScreenContext = createContext<{ isShown: boolean; viewer?: string; view?: string }>({
  isShown: true,
});
export const useScreen = () => useContext(ScreenContext);

function currentPlace(): Place {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const { user = "", view = "latest", id = "", tab = "", rank = "", as = "" } = query;
  return { user, view, id, tab, rank, as };
}

/** The reader stays, unless another is named. */
export function addressOf(place: Partial<Place>): string {
  const parts = Object.entries({ user: currentPlace().user, ...place });
  return `?${new URLSearchParams(parts.filter(([name, value]) => value && !(name === "view" && value === "latest")))}`;
}

export function go(address: string): void {
  history[address === location.search ? "replaceState" : "pushState"](null, "", address);
  arrive();
}

function arrive(): void {
  const leaving = visits.value.at(-1);
  if (leaving) leaving.left = { scroll: scrollY, focus: document.activeElement };
  const visit = visits.value.find(({ key }) => key === history.state) ?? {
    key: Math.random(),
    place: currentPlace(),
  };
  history.replaceState(visit.key, "");
  visits.set([...visits.value.filter((other) => other !== visit), visit].slice(-KEPT_VISITS));
}

export function followAddress(): void {
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  addEventListener("click", (event) => {
    const address = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
    if (!address || !address.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(address);
  });
  arrive();
}

/** Takes the key out of a link such as the demo's, so that it stays in neither the address bar nor the tab's history. */
export function takeKeyFromLink(): string | null {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [key, user] = [fragment.get("key"), fragment.get("user")];
  if (key !== null) history.replaceState(null, "", addressOf({ ...currentPlace(), ...(user && { user }) }));
  return key;
}
