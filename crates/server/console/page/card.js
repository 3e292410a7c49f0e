// One item of a feed, and what the reader can do with it.

import { button, toast } from "./actions.js";
import { Drafts, call, get, path } from "./api.js";
import { loadComments } from "./comments.js";
import { fill, html, icon, setText } from "./dom.js";
import { explain } from "./explain.js";
import { age, compact, plural } from "./format.js";
import { avatar, namedLink, setFollowing, userLink } from "./people.js";

/** @import { Explanation, Post } from "./types.js" */

const AUDIENCES = { public: "", friends: "friends only", only: "chosen readers" };
/** @type {Map<string, string>} */
const FACES = new Map(Object.entries({ love: "😍", laugh: "😄", wow: "😮", sad: "😢", angry: "😠" }));

/**
 * A bare repost is shown, liked and commented on as its original.
 * @param {Post} post
 */
const subjectOf = (post) => (post.repost_of && !post.text ? post.repost_of : post);

/** @param {Post} post */
function byline(post) {
  const notes = [post.kind !== "post" && post.kind, AUDIENCES[post.audience.to], post.edited_at && "edited"];
  return [
    namedLink(post.author),
    html("time", { datetime: post.created_at, title: post.created_at }, age(post.created_at)),
    ...notes.map((note) => note && html("bdi", { class: "note" }, note)),
  ];
}

/**
 * @param {Post} post
 * @returns {(HTMLElement | "" | false | null)[]}
 */
function content(post) {
  const quoted = post.repost_of;
  return [
    html("header", {}, ...byline(post)),
    post.text && html("p", { class: "text", dir: "auto" }, post.text),
    post.data !== null && html("pre", {}, JSON.stringify(post.data)),
    quoted && html("blockquote", {}, ...content(quoted)),
  ];
}

export class Card {
  #reader;
  #edits = "";
  /** When the reader last changed the post. An answer that was asked for before then is out of date. */
  #changedAt = 0;
  #drafts = new Drafts();
  #content = html("div", { class: "content" });
  #likes = html("span");
  #comments = html("span");
  #otherReactions = html("span", { class: "reactions" });
  #reasons = html("span");
  #why = html("p", { class: "why", hidden: "" });
  #thread = html("div");
  #like = button({ class: "quiet like" }, () => this.#toggleLike(), icon("like"), this.#likes);
  #discuss = button({ class: "quiet" }, () => this.#toggleThread(), icon("comment"), this.#comments);
  #repost = button(
    { class: "quiet", "aria-label": "Repost", title: "Repost" },
    () => this.#share(),
    icon("repost"),
  );
  #badge = button({ class: "badge", title: "Why is this here?" }, () => this.#toggleWhy(), "…");

  /**
   * @param {Post} post
   * @param {string} reader
   */
  constructor(post, reader) {
    this.post = post;
    this.isDiscovered = Boolean(post.reason);
    this.#reader = reader;
    const subject = subjectOf(post);
    const follow = () => setFollowing(reader, post.author, true);
    const actions = html("footer", {}, this.#like, this.#discuss, this.#repost, this.#otherReactions);
    if (post.reason) {
      actions.append(
        button({ class: "quiet", "aria-label": `Follow ${post.author}` }, follow, icon("follow"), "Follow"),
      );
      this.#showReason(
        "discover",
        post.reason.replaceAll("_", " "),
        "It comes from beyond the reader’s follows.",
      );
    }
    actions.append(this.#badge);
    this.#badge.ariaExpanded = this.#discuss.ariaExpanded = "false";
    fill(this.#why, this.#reasons, " Its id is ", html("code", {}, post.id), ".");
    this.element = html(
      "article",
      { class: "post", tabindex: -1, "data-id": post.id, "aria-label": `Post by ${post.author}` },
      subject !== post &&
        html("p", { class: "reposted" }, icon("repost"), userLink(post.author), " reposted"),
      avatar(subject.author),
      html("div", {}, this.#content, actions, this.#why, this.#thread),
    );
    this.update(post, performance.now());
  }

  /**
   * @param {Post} post
   * @param {number} askedAt
   */
  update(post, askedAt) {
    if (askedAt < this.#changedAt) return;
    this.post = post;
    const subject = subjectOf(post);
    const edits = JSON.stringify([post.edited_at, post.repost_of?.id, post.repost_of?.edited_at]);
    if (edits !== this.#edits) fill(this.#content, ...content(subject));
    this.#edits = edits;
    this.#content.querySelectorAll("time").forEach((time) => setText(time, age(time.dateTime)));

    const { like: likes = 0, ...others } = subject.reactions;
    setText(this.#likes, likes ? compact(likes) : "");
    this.#like.ariaLabel = `Like (${plural(likes, "like")})`;
    this.#like.ariaPressed = String(subject.own_reactions.includes("like"));
    setText(this.#comments, subject.comments ? compact(subject.comments) : "");
    this.#discuss.ariaLabel = `Comments (${plural(subject.comments, "comment")})`;
    this.#repost.hidden = subject.audience.to !== "public" || Boolean(subject.audience.except?.length);
    const tallies = Object.entries(others).map(
      ([kind, number]) => `${FACES.get(kind) ?? kind}\u00a0${compact(number)}`,
    );
    setText(this.#otherReactions, tallies.join("\u2002"));
  }

  /** @param {Explanation} explanation */
  showDelivery({ detail, delivery }) {
    if (delivery) this.#showReason(delivery.by, delivery.by, `${detail} ${delivery.detail}`);
    else this.#showReason("", "left the feed", detail);
  }

  /**
   * @param {string} by
   * @param {string} label
   * @param {string} reasons
   */
  #showReason(by, label, reasons) {
    this.#badge.dataset.by = by;
    setText(this.#badge, label);
    setText(this.#reasons, reasons);
  }

  #toggleWhy() {
    this.#why.hidden = !this.#why.hidden;
    this.#badge.ariaExpanded = String(!this.#why.hidden);
  }

  async #reload() {
    const askedAt = (this.#changedAt = performance.now());
    this.update(await get(path`v1/posts/${this.post.id}`, { viewer: this.#reader }), askedAt);
  }

  async #toggleLike() {
    const { id, own_reactions } = subjectOf(this.post);
    await call(
      own_reactions.includes("like") ? "DELETE" : "PUT",
      path`v1/posts/${id}/reactions/like/${this.#reader}`,
    );
    await this.#reload();
  }

  async #toggleThread() {
    const opens = !this.#thread.firstChild;
    fill(
      this.#thread,
      opens && (await loadComments(subjectOf(this.post).id, this.#reader, () => this.#reload())),
    );
    this.#discuss.ariaExpanded = String(opens);
    this.#thread.querySelector("input")?.focus();
  }

  async #share() {
    /** @type {Post} */
    const repost = await this.#drafts.send("v1/posts", {
      author: this.#reader,
      repost_of: subjectOf(this.post).id,
    });
    dispatchEvent(new Event("posted"));
    // A repost of something recent in the same feed is left out of it, which would look like a failure.
    const explanation = await explain(this.#reader, repost.id).catch(() => null);
    toast(
      explanation?.in_feed === false ? `Reposted, though not shown here. ${explanation.detail}` : "Reposted.",
    );
  }
}
