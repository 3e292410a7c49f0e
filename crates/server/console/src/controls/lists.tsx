// What every list has: its states, its end, and the tabs and heading above it.

import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { describe } from "../data/api";
import type { List } from "../data/load";
import { shorten } from "../format";
import { addressOf, type Place, useScreen } from "../frame/place";

export function Pending({ error }: { error?: unknown }) {
  return <p class={error ? "end problem" : "end"}>{error ? shorten(describe(error), 300) : "Loading…"}</p>;
}

export function More({ list, label = "Show more" }: { list: List<unknown>; label?: string }) {
  return (
    <button class="quiet" onClick={list.loadMore}>
      {label}
    </button>
  );
}

/** Loads more as it comes near. */
export function End({ list, empty }: { list: List<unknown>; empty: ComponentChildren }) {
  const element = useRef<HTMLParagraphElement>(null);
  const { items, loaded, hasMore, full, error } = list;
  useEffect(() => {
    if (!element.current) return;
    const nearing = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && list.loadMore(), {
      rootMargin: "400px",
    });
    nearing.observe(element.current);
    return () => nearing.disconnect();
  }, [items.at(-1), hasMore, error]);
  if (!loaded || error) return <Pending error={error} />;
  if (hasMore) {
    return (
      <p class="end" ref={element}>
        Loading…
      </p>
    );
  }
  if (items.length === 0) return <p class="end">{empty}</p>;
  return <p class="end">{full ? `The console shows only the first ${items.length}.` : "That is all."}</p>;
}

/** Each `row` has the class `item` and a `tabindex`, for the keyboard. */
export function Rows<Item>({
  list,
  empty,
  row,
}: {
  list: List<Item>;
  empty: ComponentChildren;
  row(item: Item): ComponentChildren;
}) {
  return (
    <>
      <div class="rows">{list.items.map(row)}</div>
      <End list={list} empty={empty} />
    </>
  );
}

export function Heading({ title, children }: { title: ComponentChildren; children?: ComponentChildren }) {
  return (
    <header class="heading">
      <h2>{title}</h2>
      {children}
    </header>
  );
}

/** The first is the default. */
export function Tabs({ place, tabs }: { place: Place; tabs: string[] }) {
  return (
    <nav class="tabs" aria-label="Tabs">
      {tabs.map((tab) => (
        <a
          key={tab}
          href={addressOf({ ...place, tab })}
          aria-current={tab === (place.tab || tabs[0]) && "page"}
        >
          {tab}
        </a>
      ))}
    </nav>
  );
}

/** Says whose rights the screen goes by, and switches between the reader's and the key's. */
export function Rights({ place }: { place: Place }) {
  const { viewer } = useScreen();
  const reader = <bdi>{shorten(place.user)}</bdi>;
  return (
    <p class="rights muted">
      {viewer ? <>As {reader} sees it. </> : "All that the key may see. "}
      {viewer && <a href={addressOf({ ...place, as: "key" })}>Show everything</a>}
      {place.user && place.as && <a href={addressOf({ ...place, as: "" })}>Show as {reader}</a>}
    </p>
  );
}
