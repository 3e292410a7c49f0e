// Opening the list marks nothing, since it may be a real user's.

import type { Notification } from "fanline-client";

import { Action } from "../controls/buttons";
import { Heading, Rows } from "../controls/lists";
import { Avatar, Several } from "../controls/people";
import { Age, Short } from "../controls/text";
import { useStore } from "../data/cell";
import { streamsOf } from "../data/streams";
import { addressOf, type Place } from "../frame/place";

const DEEDS = new Map(
  Object.entries({
    reaction: "reacted",
    repost: "reposted",
    quote: "quoted a post",
    reply: "replied",
    comment: "commented",
    mention: "mentioned this user",
    follow: "followed",
    follow_request: "asked to follow",
    follow_accepted: "accepted a request to follow",
    group_request: "asked to join",
  }),
);

export function Notifications({ user }: Place) {
  const { notifications } = streamsOf(user);
  const markAll = async () => {
    await notifications.markSeen();
    await notifications.markAllRead();
  };
  return (
    <>
      <Heading title="Notifications">
        <Action class="small" run={markAll}>
          Mark all as read
        </Action>
      </Heading>
      <Rows
        list={{ ...useStore(notifications), loadMore: notifications.loadMore }}
        row={(item) => <Row key={item.id} item={item} reader={user} />}
        empty="No notifications yet. Reactions, comments, mentions and follows come here."
      />
    </>
  );
}

function linkOf({ kind, post, group, target, data, comment_item, post_item }: Notification, reader: string) {
  if (post)
    return { place: { view: "post", id: post }, text: (comment_item ?? post_item)?.text || "Open the post" };
  if (group) return { place: { view: "group", id: group, tab: "requests" }, text: group };
  if (kind === "follow_request")
    return { place: { view: "user", id: reader, tab: "requests" }, text: "Open the requests" };
  return { text: [target, data !== null && JSON.stringify(data)].filter(Boolean).join(" ") };
}

function Row({ item, reader }: { item: Notification; reader: string }) {
  const { place, text } = linkOf(item, reader);
  const excerpt = <Short text={text} most={140} />;
  return (
    <article class="item notification" tabindex={-1} data-id={item.id} data-read={item.read}>
      <Avatar id={item.actors[0] ?? item.kind} />
      <div>
        <p>
          <Several people={item.actor_profiles ?? []} total={item.actor_count} />{" "}
          <Short text={DEEDS.get(item.kind) ?? item.kind} /> <Age of={item.at} />
        </p>
        <p class="muted">{place ? <a href={addressOf(place)}>{excerpt}</a> : excerpt}</p>
      </div>
      {!item.read && <span class="dot" role="img" aria-label="Unread" />}
    </article>
  );
}
