// One of the reader's lists: its feed, and the users, topics and groups that make it.

import { Action } from "../controls/buttons";
import { IdForm } from "../controls/forms";
import { Heading, More, Pending, Tabs } from "../controls/lists";
import { Note, Short } from "../controls/text";
import { client } from "../data/api";
import { type Change, isAbout } from "../data/events";
import { useList, useLoad } from "../data/load";
import { requireUser } from "../data/users";
import { shorten } from "../format";
import { addressOf, go, type Place } from "../frame/place";
import { LiveTimeline } from "../posts/timeline";

interface Ids {
  user: string;
  list: string;
}

const about =
  ({ user, list }: Ids) =>
  (event: Change) =>
    event.owner === user && event.list === list;

const KINDS = {
  user: {
    read: "listUsersOfList",
    add: (ids: Ids, other: string) => requireUser(other).then(() => client.addUserToList({ ...ids, other })),
    remove: (ids: Ids, other: string) => client.removeUserFromList({ ...ids, other }),
  },
  topic: {
    read: "listTopicsOfList",
    add: (ids: Ids, topic: string) => client.addTopicToList({ ...ids, topic }),
    remove: (ids: Ids, topic: string) => client.removeTopicFromList({ ...ids, topic }),
  },
  group: {
    read: "listGroupsOfList",
    add: (ids: Ids, group: string) => client.addGroupToList({ ...ids, group }),
    remove: (ids: Ids, group: string) => client.removeGroupFromList({ ...ids, group }),
  },
} as const;

export function ListFeed(place: Place) {
  const ids = { user: place.user, list: place.id };
  const { value: list, error } = useLoad(() => client.getList(ids), about(ids));
  if (!list) return <Pending error={error} />;
  const name = <Short text={list.name || list.id} />;
  const confirm = {
    title: <>Delete the list {name}?</>,
    text: "This cannot be undone. Its posts stay.",
    action: "Delete list",
  };
  return (
    <>
      <Heading title={name}>
        {list.exclusive && <Note text="exclusive" />}
        <Action
          class="small danger"
          confirm={confirm}
          run={() => client.deleteList(ids).then(() => go(addressOf({})))}
        >
          Delete
        </Action>
      </Heading>
      <Tabs place={place} tabs={["posts", "members"]} />
      {place.tab === "members" ? (
        (["user", "topic", "group"] as const).map((kind) => <Members key={kind} ids={ids} kind={kind} />)
      ) : (
        <LiveTimeline
          read={({ cursor, limit, expand }) => client.listFeed({ ...ids, cursor, limit, expand })}
          brings={(event) => isAbout(event, "post") || about(ids)(event)}
          empty="No posts yet. Add users, topics or groups under Members."
        />
      )}
    </>
  );
}

function Members({ ids, kind }: { ids: Ids; kind: keyof typeof KINDS }) {
  const { read, add, remove } = KINDS[kind];
  const list = useList((page) => client[read]({ ...ids, ...page }), about(ids));
  return (
    <section class="card" tabindex={-1}>
      <IdForm
        label={`Add a ${kind}`}
        placeholder={kind === "topic" ? kind : `${kind} id`}
        button="Add"
        onSubmit={(id) => add(ids, id)}
      />
      <div class="chips">
        {list.items.map(({ id }) => (
          <span key={id} class="chip">
            <a href={addressOf({ view: kind, id })}>
              <Short text={id} />
            </a>
            <Action aria-label={`Remove ${shorten(id)}`} run={() => remove(ids, id)}>
              ×
            </Action>
          </span>
        ))}
        {list.hasMore && <More list={list} />}
      </div>
    </section>
  );
}
