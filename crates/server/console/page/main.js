// Signs in, then shows whatever the address names.

import { onSubmit } from "./actions.js";
import { key } from "./api.js";
import { moveBetweenPosts } from "./cards.js";
import { offerComposer } from "./composer.js";
import { showDashboard } from "./dashboard.js";
import { byId, fill, html } from "./dom.js";
import { offerExplanations } from "./explain.js";
import { Feed } from "./feed.js";
import { addressOf, currentPlace, followLink, go, takeKeyFromLink } from "./place.js";
import { showFollowing, showProfile } from "./profile.js";
import { signIn } from "./sign-in.js";

/** @import { Place } from "./types.js" */

const root = byId("console", HTMLElement);
const feed = byId("feed", HTMLElement);
const reader = byId("reader", HTMLInputElement);
const rank = byId("rank", HTMLInputElement);
const rankForm = byId("rank-form", HTMLFormElement);
const paneButtons = byId("panes", HTMLElement).querySelectorAll("button");
/** Aborted when something else is shown, so that a late answer cannot land on another user's page. */
let showing = new AbortController();

function show() {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  const place = currentPlace();
  showControls(place);
  void showProfile(place.user, signal);
  if (!place.user)
    return fill(feed, html("p", { class: "end" }, "Type a user’s id above to see their feed."));
  offerComposer(place.user);
  offerExplanations(place.user, signal);
  void showFollowing(place.user, signal);
  void new Feed(place, signal, show).show();
  addEventListener("posted", () => showProfile(place.user, signal), { signal });
  // A follow changes the whole home feed, but someone who is browsing Discover keeps their place.
  const showUser = () => Promise.all([showProfile(place.user, signal), showFollowing(place.user, signal)]);
  addEventListener("follows-changed", place.view === "discover" ? showUser : show, { signal });
}

/** @param {Place} place */
function showControls(place) {
  document.title = place.user ? `${place.user} · Fanline` : "Fanline console";
  root.classList.toggle("no-reader", !place.user);
  reader.value = place.user;
  rank.value = place.rank;
  rankForm.hidden = place.view === "latest";
  for (const link of byId("views", HTMLElement).querySelectorAll("a")) {
    const view = /** @type {Place["view"]} */ (link.dataset.view);
    link.setAttribute("href", addressOf({ view }));
    link.ariaCurrent = view === place.view ? "page" : null;
  }
}

/**
 * A narrow screen has room for one pane at a time.
 * @param {string} name
 */
function showPane(name) {
  root.dataset.pane = name;
  paneButtons.forEach((button) => (button.ariaPressed = String(button.value === name)));
  scrollTo(0, 0);
}

function acceptLink() {
  const linked = takeKeyFromLink();
  if (linked !== null) key.set(linked);
  return linked !== null;
}

acceptLink();
addEventListener("hashchange", () => acceptLink() && location.reload());
await signIn();

// Loading the page again drops everything that the key was used to read.
addEventListener("key-refused", () => location.reload(), { once: true });
byId("sign-out", HTMLElement).onclick = () => {
  key.forget();
  location.reload();
};
addEventListener("popstate", () => {
  showPane("feed");
  show();
});
addEventListener("click", followLink);
addEventListener("keydown", moveBetweenPosts);
paneButtons.forEach((button) => (button.onclick = () => showPane(button.value)));
byId("skip", HTMLElement).onclick = () => {
  showPane("feed");
  feed.focus();
};
onSubmit(byId("reader-form", HTMLFormElement), () => go(addressOf({ user: reader.value })));
onSubmit(rankForm, () => go(addressOf({ rank: rank.value })));

root.hidden = false;
show();
showDashboard(new AbortController().signal);
if (!reader.value) reader.focus();
