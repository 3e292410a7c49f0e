// The reader, and the ways to everything that they or an operator can open.

import type { ComponentChildren } from "preact";

import { IdForm } from "../controls/forms";
import { Icon, type IconName } from "../controls/icon";
import { More } from "../controls/lists";
import { Counts, Who } from "../controls/people";
import { Note, Short, Unseen } from "../controls/text";
import { client } from "../data/api";
import { type Change, isAbout, names } from "../data/events";
import { useList, useLoad } from "../data/load";
import { useUser } from "../data/users";
import { ExplainForm, FollowForm } from "./reader-forms";
import { addressOf, go, type Place } from "./place";

const FEEDS: [view: IconName, label: string][] = [
  ["latest", "Latest"],
  ["ranked", "Ranked"],
  ["for-you", "For you"],
  ["discover", "Discover"],
  ["notifications", "Notifications"],
  ["bookmarks", "Bookmarks"],
];

export function Menu({ place, unseen }: { place: Place; unseen: number }) {
  const reader = useUser(place.user).value;
  const exists = typeof reader === "object";
  const link = (view: IconName, label: string, extra?: ComponentChildren) => (
    <a
      key={view}
      href={addressOf({ view })}
      aria-current={place.view === view && "page"}
      aria-keyshortcuts={view === (exists ? "latest" : "reports") ? "m" : undefined}
    >
      <Icon name={view} />
      {label}
      {extra}
    </a>
  );
  return (
    <>
      <section class="card">
        {exists && (
          <Who id={reader.id} name={reader.name}>
            {reader.suspended && <Note text="suspended" isAlarm />}
          </Who>
        )}
        {exists && <Counts user={reader} />}
        <nav class="menu" aria-label="Screens">
          {exists &&
            FEEDS.map(([view, label]) =>
              link(view, label, view === "notifications" && <Unseen count={unseen} />),
            )}
          {link("reports", "Reports")}
        </nav>
      </section>
      {exists && <Subscriptions user={reader.id} />}
      {exists && (
        <section class="card">
          <FollowForm reader={reader.id} />
          <ExplainForm reader={reader.id} />
        </section>
      )}
      <Trending />
    </>
  );
}

function Chips({
  title,
  view,
  items,
  children,
}: {
  title: string;
  view: "group" | "topic" | "list";
  items: readonly { id: string; name?: string | null }[];
  children?: ComponentChildren;
}) {
  if (items.length === 0 && !children) return null;
  return (
    <nav class="chips" aria-label={title}>
      <h2>{title}</h2>
      {items.map(({ id, name }) => (
        <a key={id} class="chip" href={addressOf({ view, id })}>
          <Short text={view === "topic" ? `#${id}` : name || id} />
        </a>
      ))}
      {children}
    </nav>
  );
}

function Subscriptions({ user }: { user: string }) {
  const about = (thing: string) => (event: Change) => isAbout(event, thing) && names(event, user);
  const groups = useList((page) => client.listGroups({ user, ...page }), about("member"));
  const topics = useList((page) => client.listTopics({ user, ...page }), about("topic"));
  const lists = useList((page) => client.listLists({ user, ...page }), about("list"));
  const addList = async (list: string) => {
    await client.putList({ user, list, body: {} });
    go(addressOf({ view: "list", id: list, tab: "members" }));
  };
  return (
    <section class="card">
      <Chips title="Groups" view="group" items={groups.items}>
        {groups.hasMore && <More list={groups} />}
      </Chips>
      <Chips title="Topics" view="topic" items={topics.items}>
        {topics.hasMore && <More list={topics} />}
      </Chips>
      <Chips title="Lists" view="list" items={lists.items}>
        {lists.hasMore && <More list={lists} />}
      </Chips>
      <IdForm label="New list" placeholder="list id" button="Add" onSubmit={addList} />
    </section>
  );
}

function Trending() {
  const { value } = useLoad(
    () => client.trendingTopics({ limit: 8 }),
    (event, held) => isAbout(event, "post") && !held?.items.length,
  );
  if (!value?.items.length) return null;
  return (
    <section class="card">
      <Chips title="Trending" view="topic" items={value.items} />
    </section>
  );
}
