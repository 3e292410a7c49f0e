// The cards of one walk: their order, and keeping those on the screen up to date.

import { getEach, path } from "./api.js";
import { Card } from "./card.js";
import { html } from "./dom.js";

/** @import { Explanation, Post } from "./types.js" */

/** @param {Card} card */
function isNearTheScreen(card) {
  const { top, bottom, height } = card.element.getBoundingClientRect();
  return height > 0 && bottom > -innerHeight / 2 && top < innerHeight * 1.5;
}

export class Cards {
  element = html("div", { class: "posts" });
  /** @type {Card[]} */
  #cards = [];
  #reader;

  /** @param {string} reader */
  constructor(reader) {
    this.#reader = reader;
  }

  get isEmpty() {
    return this.#cards.length === 0;
  }

  /** @param {Post[]} posts */
  append(posts) {
    const cards = posts.map((post) => new Card(post, this.#reader));
    this.#cards.push(...cards);
    this.element.append(...cards.map((card) => card.element));
    void this.#showDeliveries(cards).catch(() => {});
  }

  /**
   * Puts a post that came live in its place by time, without moving what is being read.
   * Gives nothing if that place is past the last card and more pages are to come.
   * @param {Post} post
   * @param {boolean} isWhole
   */
  insert(post, isWhole) {
    const place = this.#cards.findIndex((card) => card.post.created_at <= post.created_at);
    if (place < 0 && !isWhole) return null;
    const card = new Card(post, this.#reader);
    const next = this.#cards[place]?.element ?? null;
    const before = next?.getBoundingClientRect().top ?? 0;
    this.#cards.splice(place < 0 ? this.#cards.length : place, 0, card);
    this.element.insertBefore(card.element, next);
    card.element.classList.add("fresh");
    const isAbove = before < 0;
    if (next && isAbove) scrollBy(0, next.getBoundingClientRect().top - before);
    return { isAbove };
  }

  /** A stream carries only new posts, so counts, edits and deletions are asked for. */
  async refresh() {
    const [cards, askedAt] = [this.#cards.filter(isNearTheScreen), performance.now()];
    /** @type {Post[]} */
    const posts = await getEach(
      "v1/posts",
      "id",
      cards.map((card) => card.post.id),
      [["viewer", this.#reader]],
    );
    for (const card of cards) {
      const post = posts.find(({ id }) => id === card.post.id);
      if (post) card.update(post, askedAt);
      else card.element.remove();
    }
    this.#cards = this.#cards.filter((card) => card.element.parentNode);
    await this.#showDeliveries(cards);
  }

  /** @param {Card[]} cards */
  async #showDeliveries(cards) {
    const followed = cards.filter((card) => !card.isDiscovered);
    const address = path`v1/users/${this.#reader}/feed/explanations`;
    /** @type {Explanation[]} */
    const explanations = await getEach(
      address,
      "post",
      followed.map((card) => card.post.id),
    );
    explanations.forEach((explanation, index) => followed[index].showDelivery(explanation));
  }
}

/**
 * J and K move to the next and the previous post.
 * @param {KeyboardEvent} event
 */
export function moveBetweenPosts(event) {
  const step = { j: 1, k: -1 }[event.key];
  const { target } = event;
  if (!step || event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
  if (target.matches("input, textarea, select")) return;
  const current = target.closest(".post");
  const first = () =>
    [...document.querySelectorAll(".post")].find((it) => it.getBoundingClientRect().top > 0);
  const next = current ? (step > 0 ? current.nextElementSibling : current.previousElementSibling) : first();
  if (next instanceof HTMLElement) next.focus();
}
