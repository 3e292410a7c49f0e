// One walk over a feed: pages as the reader scrolls, and new posts as they come.

import { button, describe, repeat } from "./actions.js";
import { get, hasStatus, path } from "./api.js";
import { Cards } from "./cards.js";
import { byId, fill, html, setText } from "./dom.js";
import { plural } from "./format.js";
import { watch } from "./live.js";

/** @import { Page, Place, Post } from "./types.js" */

const REFRESH = 1500;
/** After this many live posts the walk starts again, so that a tab left open does not grow for ever. */
const MOST_ARRIVALS = 300;
/** New posts wait until the pointer has been still this long, or a click could land on the wrong one. */
const AIMING = 1200;

export class Feed {
  #place;
  #signal;
  #restart;
  #cards;
  #stream = new AbortController();
  /** @type {string | null | undefined} Null once the last page has come. */
  #cursor;
  #isLoading = false;
  /** @type {Post[]} Posts that came live and have no card yet; a back-dated one waits for its page. */
  #waiting = [];
  #aimedAt = -Infinity;
  #arrivals = 0;
  #unread = 0;
  #news = button({ class: "primary news", hidden: "" }, () => this.#showNews());
  #notice = html(
    "p",
    { class: "notice", hidden: "" },
    "The ranking was not available, so this is in order of time.",
  );
  #end = html("div", { class: "end", role: "status" });
  #nearTheEnd = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && this.#loadPage(), {
    rootMargin: "800px",
  });

  /**
   * @param {Place} place
   * @param {AbortSignal} signal
   * @param {() => void} restart
   */
  constructor(place, signal, restart) {
    this.#place = place;
    this.#signal = signal;
    this.#restart = restart;
    this.#cards = new Cards(place.user);
  }

  async show() {
    const signal = this.#signal;
    fill(byId("feed", HTMLElement), this.#news, this.#notice, this.#cards.element, this.#end);
    signal.addEventListener("abort", () => this.#nearTheEnd.disconnect());
    addEventListener("scroll", () => scrollY === 0 && !this.#needsRestart && this.#setUnread(0), { signal });
    this.#cards.element.onpointermove = () => (this.#aimedAt = performance.now());
    this.#showConnection("");
    await this.#loadPage();
    // The stream's state and the server pane already say when the server is away.
    await repeat(REFRESH, signal, () => {
      this.#placeArrivals();
      return this.#cards.refresh().catch(() => {});
    });
  }

  get #needsRestart() {
    return this.#place.view !== "latest" || this.#stream.signal.aborted;
  }

  async #loadPage() {
    if (this.#isLoading) return;
    this.#isLoading = true;
    this.#nearTheEnd.unobserve(this.#end);
    fill(this.#end, "Loading…");
    const { user, view, rank } = this.#place;
    try {
      const address = view === "discover" ? path`v1/users/${user}/discover` : path`v1/users/${user}/feed`;
      /** @type {Page} */
      const page = await get(address, { cursor: this.#cursor, rank: view === "latest" ? null : rank });
      if (!this.#signal.aborted) this.#addPage(page);
    } catch (error) {
      const [message, label, action] = hasStatus(error, 410)
        ? ["This ranking has expired.", "Rank again", this.#restart]
        : [describe(error), "Try again", () => this.#loadPage()];
      fill(this.#end, html("p", { class: "problem" }, message), button({}, action, label));
    } finally {
      this.#isLoading = false;
    }
  }

  /** @param {Page} page */
  #addPage({ items, next, head, degraded }) {
    if (this.#cursor === undefined && this.#place.view !== "discover") this.#listen(head);
    this.#cursor = next;
    if (degraded) this.#notice.hidden = false;
    this.#cards.append(items);
    this.#placeArrivals();
    // Observing anew reports at once, so a short page is followed by the next.
    if (next) this.#nearTheEnd.observe(this.#end);
    else this.#showEnd();
  }

  #showEnd() {
    const { user, view } = this.#place;
    const empty =
      view === "discover"
        ? "Nothing to discover yet. Recent public posts from beyond this user’s follows will show here."
        : `Nothing here yet. Post as ${user}, or follow someone who has posted.`;
    setText(this.#end, this.#cards.isEmpty ? empty : "That is the whole feed.");
  }

  /** @param {string} head */
  #listen(head) {
    const { user, view } = this.#place;
    void watch(
      user,
      view === "latest" ? head : undefined,
      AbortSignal.any([this.#signal, this.#stream.signal]),
      {
        post: (post) => this.#arrive(post),
        state: (isLive) => this.#showConnection(isLive ? "Live" : "Reconnecting…"),
        lost: () => this.#stopListening(),
      },
    );
  }

  /** @param {Post} post */
  #arrive(post) {
    // A ranked walk keeps its order, so new posts wait for the next one.
    if (this.#place.view !== "latest") return this.#setUnread(this.#unread + 1);
    this.#waiting.push(post);
    this.#placeArrivals();
    if (++this.#arrivals < MOST_ARRIVALS) return;
    const isInUse = scrollY > 0 || this.#cards.element.matches(":focus-within");
    if (isInUse) this.#stopListening();
    else this.#restart();
  }

  #placeArrivals() {
    if (performance.now() - this.#aimedAt < AIMING) return;
    const isWhole = this.#cursor === null;
    for (const post of this.#waiting.splice(0)) {
      const placed = this.#cards.insert(post, isWhole);
      if (!placed) this.#waiting.push(post);
      else if (placed.isAbove) this.#setUnread(this.#unread + 1);
    }
    if (isWhole) this.#showEnd();
  }

  #stopListening() {
    this.#stream.abort();
    this.#showConnection("Paused");
    this.#news.hidden = false;
    this.#news.textContent = "Show the latest posts";
  }

  /** @param {number} unread */
  #setUnread(unread) {
    this.#unread = unread;
    this.#news.hidden = unread === 0;
    setText(
      this.#news,
      `${plural(unread, "new post")}${this.#place.view === "latest" ? "" : ": rank again"}`,
    );
  }

  #showNews() {
    scrollTo(0, 0);
    byId("feed", HTMLElement).focus({ preventScroll: true });
    if (this.#needsRestart) this.#restart();
  }

  /** @param {string} state */
  #showConnection(state) {
    const element = byId("connection", HTMLElement);
    setText(element, state);
    element.classList.toggle("live", state === "Live");
  }
}
