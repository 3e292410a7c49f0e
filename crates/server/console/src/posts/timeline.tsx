// Posts in order of time. New ones never move what someone is reading or about to press.

import type { Post } from "fanline-client";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { End } from "../controls/lists";
import { type Change, isAbout, names } from "../data/events";
import { type List, useList } from "../data/load";
import { plural } from "../format";
import { useScreen } from "../frame/place";
import { altersPost, Card } from "./card";
import { written } from "./drafts";

/** A finger cannot be seen coming, so on a touch screen new posts always wait. */
let isTouched = matchMedia("(pointer: coarse)").matches;
addEventListener("pointerdown", (event) => (isTouched = event.pointerType !== "mouse"));

const isInUse = (rows: Element | null) => isTouched || scrollY > 0 || rows?.matches(":hover, :focus-within");

interface TimelineProps {
  list: List<Post>;
  empty: ComponentChildren;
  card?(post: Post): ComponentChildren;
}

export function Timeline({
  list,
  empty,
  card = (post) => <Card key={post.id} post={post} />,
}: TimelineProps) {
  const rows = useRef<HTMLDivElement>(null);
  const shownIds = useRef(new Set<string>());
  const [reveals, setReveals] = useState(0);
  const { isShown } = useScreen();
  // A screen that is coming back has yet to be scrolled to its place.
  const wasShown = useRef(isShown);
  const mustWait = !isShown || !wasShown.current || isInUse(rows.current);
  wasShown.current = isShown;
  // What comes below the last that is shown is an older page, which moves nothing.
  const last = list.items.findLastIndex(({ id }) => shownIds.current.has(id));
  const shown = list.items.filter(
    ({ id }, place) => !mustWait || place > last || shownIds.current.has(id) || written.has(id),
  );
  shownIds.current = new Set(shown.map(({ id }) => id));
  const waiting = list.items.length - shown.length;

  // Given the same element again, Preact leaves that card alone.
  const [cards] = useState(() => new WeakMap<Post, ComponentChildren>());
  for (const post of shown) if (!cards.has(post)) cards.set(post, card(post));

  const reveal = () => {
    shownIds.current.clear();
    setReveals(reveals + 1);
  };
  useLayoutEffect(() => {
    if (reveals === 0) return;
    rows.current?.querySelector<HTMLElement>(".item")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [reveals]);
  return (
    <div>
      {waiting > 0 && (
        <button class="primary news" aria-keyshortcuts="." onClick={reveal}>
          {plural(waiting, "new post")}
        </button>
      )}
      <div class="rows" ref={rows}>
        {shown.map((post) => cards.get(post))}
      </div>
      <End list={list} empty={empty} />
    </div>
  );
}

interface LiveTimelineProps {
  read(query: {
    viewer?: string;
    expand: string;
    cursor?: string;
    limit: number;
  }): Promise<{ items: Post[]; next: string | null }>;
  /** Whether an event may bring in a post that the list does not have. */
  brings(event: Change): boolean;
  empty: ComponentChildren;
}

/** For the lists of posts that have no stream. */
export function LiveTimeline({ read, brings, empty }: LiveTimelineProps) {
  const { viewer } = useScreen();
  const list = useList<Post>(
    (page) => read({ viewer, expand: "author", ...page }),
    (event, posts) =>
      brings(event) ||
      (isAbout(event, "follow", "block", "mute", "muted_words", "member") && names(event, viewer)) ||
      posts.some((post) => altersPost(event, post, viewer)),
  );
  return <Timeline list={list} empty={empty} />;
}
