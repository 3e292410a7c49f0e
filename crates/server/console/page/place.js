// What is shown is kept in the address, so that links, reloading and the back button work.

/** @import { Place } from "./types.js" */

/** @returns {Place} */
export function currentPlace() {
  const query = new URLSearchParams(location.search);
  const view = query.get("view");
  return {
    user: query.get("user") ?? "",
    view: view === "ranked" || view === "discover" ? view : "latest",
    rank: query.get("rank") || "top",
  };
}

/** @param {Partial<Place>} change */
export function addressOf(change) {
  const { user, view, rank } = { ...currentPlace(), ...change };
  const query = {
    ...(user && { user }),
    ...(view !== "latest" && { view }),
    ...(rank !== "top" && { rank }),
  };
  return `?${new URLSearchParams(query)}`;
}

/** @param {string} address */
export function go(address) {
  if (address !== location.search) history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Takes the key out of a link such as the demo's, so that it stays in neither the address bar nor the tab's history. */
export function takeKeyFromLink() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [key, user] = [fragment.get("key"), fragment.get("user")];
  if (key !== null) history.replaceState(null, "", addressOf(user ? { user } : {}));
  return key;
}

/** @param {MouseEvent} event */
export function followLink(event) {
  const address = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!address || !address.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
}
