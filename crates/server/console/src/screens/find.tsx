// Everything that has one id. A user, a post, a comment and a group may share it.

import type { Schemas } from "fanline-client";

import { Heading, Pending } from "../controls/lists";
import { Short } from "../controls/text";
import { client, nullIfMissing } from "../data/api";
import { names } from "../data/events";
import { useLoad } from "../data/load";
import { absenceOf, useUser } from "../data/users";
import { addressOf, type Place } from "../frame/place";
import { Card } from "../posts/card";
import { CommentRow } from "../posts/thread";
import { GroupCard, useGroup } from "./group";
import { usePost } from "./post";
import { UserCard } from "./user";

export function useComment(id: string) {
  return useLoad(
    () => client.getComment({ id, expand: "author" }).catch(nullIfMissing),
    (event, comment) => names(event, id, comment?.post),
  );
}

export function LoneComment({ comment }: { comment: Schemas["Comment"] }) {
  return (
    <div class="lone">
      <CommentRow comment={comment} isOpen />
      <p class="rights muted">
        <a href={addressOf({ view: "post", id: comment.post, as: "key" })}>Open the post that it is on</a>
      </p>
    </div>
  );
}

export function Find({ id }: Place) {
  const found = [useUser(id), usePost(id), useComment(id), useGroup(id)] as const;
  const pending = found.filter(({ value }) => value === undefined);
  const [{ value: user }, { value: post }, { value: comment }, { value: group }] = found;
  if (pending.length > 0) return <Pending error={pending.find(({ error }) => error)?.error} />;
  const topic = id.replace(/^#/, "").toLowerCase();
  return (
    <>
      <Heading
        title={
          <>
            Find “<Short text={id} />”
          </>
        }
      />
      {typeof user === "object" && <UserCard user={user} />}
      {user === "erased" && <p class="notice">{absenceOf(id, user)}</p>}
      {group && <GroupCard group={group} />}
      <div class="rows">{post && <Card post={post} opens={["actions", "thread"]} />}</div>
      <div class="rows">{comment && <LoneComment comment={comment} />}</div>
      {user === "unknown" && !post && !comment && !group && (
        <p class="end">No user, post, comment or group has this id.</p>
      )}
      <p class="rights muted">
        <a href={addressOf({ view: "topic", id: topic })}>
          Open the topic <Short text={`#${topic}`} />
        </a>
      </p>
    </>
  );
}
