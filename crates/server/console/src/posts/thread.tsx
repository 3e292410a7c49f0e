// A post's newest comments, with each reply under what it answers.

import type { Schemas } from "fanline-client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { Form } from "../controls/forms";
import { Icon } from "../controls/icon";
import { More, Pending } from "../controls/lists";
import { nameIn, UserLink } from "../controls/people";
import { Age, Note } from "../controls/text";
import { client } from "../data/api";
import { isAbout, names } from "../data/events";
import { useList } from "../data/load";
import { shorten } from "../format";
import { useScreen } from "../frame/place";
import { DraftField, draftOf } from "./drafts";
import { CommentActions } from "./actions";
import { Tally } from "./tally";

type Comment = Schemas["Comment"];

export function Thread({ post, takesFocus }: { post: string; takesFocus: boolean }) {
  const { viewer } = useScreen();
  const list = useList(
    (page) => client.listComments({ id: post, viewer, order: "newest", expand: "author", ...page }),
    (event, held) => {
      const comments = held.filter((comment) => "author" in comment);
      if (isAbout(event, "user")) return names(event, ...comments.map(({ author }) => author));
      if (isAbout(event, "block", "follow", "member")) return names(event, viewer);
      return (
        isAbout(event, "comment", "comment_reaction") && names(event, post, ...comments.map(({ id }) => id))
      );
    },
  );
  const comments = list.items.filter((comment) => "author" in comment).reverse();
  const ids = new Set(comments.map(({ id }) => id));
  const branch = (parent: string | null) => {
    const children = comments.filter(({ reply_to }) => (ids.has(reply_to!) ? reply_to : null) === parent);
    const row = (comment: Comment) => (
      <li key={comment.id} tabindex={-1}>
        <CommentRow comment={comment} isApart={parent !== comment.reply_to} />
        {branch(comment.id)}
      </li>
    );
    return children.length > 0 && <ul>{children.map(row)}</ul>;
  };
  return (
    <section class="thread" aria-label="Comments">
      {list.hasMore && <More list={list} label="Show earlier comments" />}
      {list.full && <p class="muted">The console shows only the newest {comments.length}.</p>}
      {!list.loaded && <Pending error={list.error} />}
      {list.loaded && comments.length === 0 && <p class="muted">No comments yet.</p>}
      {branch(null)}
      {viewer && <CommentForm post={post} author={viewer} takesFocus={takesFocus} />}
    </section>
  );
}

/** A reply `isApart` when what it answers is not shown. */
export function CommentRow({
  comment,
  isApart,
  isOpen = false,
}: {
  comment: Comment;
  isApart?: boolean;
  isOpen?: boolean;
}) {
  const { viewer } = useScreen();
  const [isReplying, setReplying] = useState(false);
  const [hasActions, setActions] = useState(isOpen);
  const { id, post, author, text } = comment;
  const like = (isOn: boolean) =>
    client[isOn ? "reactToComment" : "unreactToComment"]({ id, kind: "like", user: viewer! });
  return (
    <div class="comment" data-id={id}>
      <header>
        <UserLink id={author} name={nameIn(comment)} />
        <Age of={comment.created_at} />
        {isApart && <Note text="reply" />}
        {comment.edited_at && <Note text="edited" />}
        {comment.hidden && <Note text="hidden" isAlarm />}
      </header>
      <p class="text" dir="auto">
        {text}
      </p>
      <footer>
        <Tally
          name="like"
          total={comment.reactions.like ?? 0}
          isOn={comment.own_reactions.includes("like")}
          send={viewer ? like : undefined}
        />
        {viewer && (
          <button class="quiet" aria-expanded={isReplying} onClick={() => setReplying(!isReplying)}>
            Reply
          </button>
        )}
        <button
          class="quiet more"
          aria-label="More actions"
          aria-expanded={hasActions}
          onClick={() => setActions(!hasActions)}
        >
          <Icon name="more" />
        </button>
      </footer>
      {hasActions && <CommentActions comment={comment} />}
      {viewer && isReplying && <CommentForm post={post} author={viewer} replyTo={id} takesFocus />}
    </div>
  );
}

function CommentForm({
  post,
  author,
  replyTo,
  takesFocus,
}: {
  post: string;
  author: string;
  replyTo?: string;
  takesFocus: boolean;
}) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (takesFocus && field.current?.focus()), []);
  const draft = draftOf(author, "comment", post, replyTo ?? "");
  const send = () =>
    draft.send({ author, reply_to: replyTo }, (body) => client.createComment({ id: post, body }));
  const [label, verb] = replyTo ? ["Your reply", "Reply"] : ["Your comment", "Comment"];
  return (
    <Form class="comment-form" onSubmit={send}>
      <DraftField
        ref={field}
        draft={draft}
        label={label}
        placeholder={`${verb} as ${shorten(author, 16)}`}
        enterSends
      />
      <button>Send</button>
    </Form>
  );
}
