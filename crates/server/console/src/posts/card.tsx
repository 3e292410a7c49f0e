// One post, and what can be done with it.

import type { Post } from "fanline-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { Icon } from "../controls/icon";
import { Avatar, UserLink } from "../controls/people";
import { Age, Note, Short } from "../controls/text";
import { client, nullIfMissing } from "../data/api";
import { type Change, isAbout, names } from "../data/events";
import { compact, plural, shorten } from "../format";
import { addressOf, type Place, useScreen } from "../frame/place";
import { PostActions } from "./actions";
import { Tally } from "./tally";
import { Thread } from "./thread";

const AUDIENCES = {
  public: "",
  followers: "followers only",
  friends: "friends only",
  only: "chosen readers",
};
const FACES = new Map(Object.entries({ love: "😍", laugh: "😄", wow: "😮", sad: "😢", angry: "😠" }));

/** A plain repost is shown, liked and commented on as its original. */
export const subjectOf = (post: Post): Post => (post.repost_of && !post.text ? post.repost_of : post);

/** Whether the event may change how the post looks to the viewer. */
export function altersPost(event: Change, post: Post, viewer: string | undefined): boolean {
  if (post.repost_of && altersPost(event, post.repost_of, viewer)) return true;
  if (isAbout(event, "user", "follow", "block", "mute", "muted_words", "member", "group")) {
    return names(event, viewer) || (isAbout(event, "user", "group") && names(event, post.author, post.group));
  }
  // The event of a deleted repost does not name its original.
  return names(event, post.id) || (event.type === "post.deleted" && post.reposts > 0);
}

function Content({ post }: { post: Post }) {
  const as = useScreen().viewer ? "" : "key";
  const link = (view: Place["view"], id: string) => addressOf({ view, id, as });
  const notes = [post.kind !== "post" && post.kind, AUDIENCES[post.audience.to], post.edited_at && "edited"];
  return (
    <div class="content">
      <header>
        <UserLink id={post.author} name={post.author_profile?.name} />
        <a href={link("post", post.id)} title="Open this post">
          <Age of={post.created_at} />
        </a>
        {post.group && (
          <a class="note group" href={link("group", post.group)}>
            in <Short text={post.group} />
          </a>
        )}
        {notes.map((note) => note && <Note text={note} />)}
        {post.hidden && <Note text="hidden" isAlarm />}
      </header>
      {post.text && (
        <p class="text" dir="auto">
          {post.text}
        </p>
      )}
      {post.topics.length > 0 && (
        <p class="topics">
          {post.topics.map((topic) => (
            <a href={link("topic", topic)}>
              <Short text={`#${topic}`} />
            </a>
          ))}
        </p>
      )}
      {post.data !== null && <pre>{JSON.stringify(post.data)}</pre>}
      {post.repost_of && (
        <blockquote>
          <Content post={post.repost_of} />
        </blockquote>
      )}
    </div>
  );
}

async function setReposted(id: string, viewer: string, isOn: boolean): Promise<unknown> {
  if (isOn) return client.createPost({ body: { author: viewer, repost_of: id } });
  // The card may not have heard yet of a repost that was made a moment ago.
  const { own_repost } = await client.getPost({ id, viewer });
  return own_repost && client.deletePost({ id: own_repost }).catch(nullIfMissing);
}

type Part = "thread" | "actions" | "why";

interface CardProps {
  post: Post;
  /** The parts that are open at first. */
  opens?: Part[];
  /** A line above the post, on how it came to be here. */
  reason?: ComponentChildren;
  /** A button that stands at the end of the others, and what it opens. */
  why?: { label: string; by?: string; details: ComponentChildren };
}

export function Card({ post, opens = [], reason, why }: CardProps) {
  const { viewer } = useScreen();
  const [open, setOpen] = useState(opens);
  const [wasPressed, setPressed] = useState(false);
  const opener = (part: Part) => ({
    "aria-expanded": open.includes(part),
    onClick: () => {
      setOpen(open.includes(part) ? open.filter((other) => other !== part) : [...open, part]);
      setPressed(true);
    },
  });
  const subject = subjectOf(post);
  const { id, audience, own_repost } = subject;
  const { like: likes = 0, ...otherReactions } = subject.reactions;
  const isShareable =
    own_repost || (audience.to === "public" && !audience.except?.length && !subject.author_profile?.private);
  const like =
    viewer && ((isOn: boolean) => client[isOn ? "react" : "unreact"]({ id, kind: "like", user: viewer }));
  const repost = viewer && isShareable && ((isOn: boolean) => setReposted(id, viewer, isOn));
  return (
    <article
      class="item post"
      tabindex={-1}
      data-id={post.id}
      aria-label={`Post by ${shorten(subject.author)}`}
    >
      {reason}
      {subject !== post && (
        <p class="reason">
          <Icon name="repost" />
          <span>
            <UserLink id={post.author} /> reposted
          </span>
          {post.hidden && <Note text="hidden" isAlarm />}
        </p>
      )}
      <Avatar id={subject.author} />
      <div>
        <Content post={subject} />
        <footer>
          <Tally
            name="like"
            total={likes}
            isOn={subject.own_reactions.includes("like")}
            send={like || undefined}
          />
          <button
            class="quiet"
            aria-label={`Comments (${plural(subject.comments, "comment")})`}
            aria-keyshortcuts="c"
            {...opener("thread")}
          >
            <Icon name="comment" />
            {subject.comments > 0 && compact(subject.comments)}
          </button>
          <Tally
            name="repost"
            total={subject.reposts}
            isOn={own_repost !== null}
            send={repost || undefined}
          />
          <span class="reactions">
            {Object.entries(otherReactions).map(([kind, number]) => (
              <bdi>
                {FACES.get(kind) ?? shorten(kind)} {compact(number)}
              </bdi>
            ))}
          </span>
          {why && (
            <button class="badge" data-by={why.by} title="Why is this here?" {...opener("why")}>
              {why.label}
            </button>
          )}
          <button class="quiet more" aria-label="More actions" aria-keyshortcuts="e" {...opener("actions")}>
            <Icon name="more" />
          </button>
        </footer>
        {open.includes("why") && <div class="well">{why?.details}</div>}
        {open.includes("actions") && <PostActions post={subject} />}
        {open.includes("actions") && subject !== post && <PostActions post={post} noun="repost" />}
        {open.includes("thread") && !subject.hidden && <Thread post={id} takesFocus={wasPressed} />}
      </div>
    </article>
  );
}
