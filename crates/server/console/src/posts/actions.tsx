// What is behind "More actions" on a post or a comment.

import type { Post, Schemas } from "fanline-client";
import type { ComponentChildren } from "preact";

import { Action } from "../controls/buttons";
import { Short } from "../controls/text";
import { toast } from "../controls/toast";
import { client } from "../data/api";
import { addressOf, useScreen } from "../frame/place";

interface ActionsProps {
  noun: "post" | "repost" | "comment";
  item: { id: string; author: string; hidden?: boolean };
  setHidden(hidden: boolean): Promise<unknown>;
  remove(): Promise<unknown>;
  children?: ComponentChildren;
}

function Actions({ noun, item: { id, author, hidden }, setHidden, remove, children }: ActionsProps) {
  const { viewer } = useScreen();
  const toggleHidden = async () => {
    await setHidden(!hidden);
    // A hidden one leaves every list, so the toast keeps a way to it.
    const link = <a href={addressOf({ view: "find", id })}>Show it</a>;
    toast(
      hidden ? (
        `The ${noun} is back.`
      ) : (
        <>
          The {noun} is hidden. {link}
        </>
      ),
    );
  };
  const confirm = {
    title: (
      <>
        Delete this {noun} by <Short text={author} />?
      </>
    ),
    text: `This cannot be undone. Hiding the ${noun} can be.`,
    action: `Delete ${noun}`,
  };
  return (
    <div class="well actions">
      <span>
        {noun} <code>{id}</code>
      </span>
      {children}
      {viewer && noun !== "repost" && <ReportButton reporter={viewer} target={{ [noun]: id }} />}
      <Action class="small" run={toggleHidden}>
        {hidden ? "Restore" : "Hide"}
      </Action>
      <Action
        class="small danger"
        confirm={confirm}
        run={() => remove().then(() => toast(`The ${noun} is deleted.`))}
      >
        Delete
      </Action>
    </div>
  );
}

export function ReportButton({ reporter, target }: { reporter: string; target: Record<string, string> }) {
  const report = async () => {
    await client.createReport({ body: { reporter, ...target } });
    toast("Reported.");
  };
  return (
    <Action class="small" run={report}>
      Report
    </Action>
  );
}

export function PostActions({ post, noun = "post" }: { post: Post; noun?: "post" | "repost" }) {
  const [{ viewer }, { id }] = [useScreen(), post];
  return (
    <Actions
      noun={noun}
      item={post}
      setHidden={(hidden) => client.editPost({ id, body: { hidden } })}
      remove={() => client.deletePost({ id })}
    >
      {viewer && noun === "post" && <BookmarkButton user={viewer} post={id} />}
    </Actions>
  );
}

/** No item says whether it is bookmarked, but all those in the bookmarks are. */
function BookmarkButton(bookmark: { user: string; post: string }) {
  const isSaved = useScreen().view === "bookmarks";
  const run = async () => {
    await (isSaved ? client.removeBookmark(bookmark) : client.bookmark(bookmark));
    toast(isSaved ? "The bookmark is removed." : "Bookmarked.");
  };
  return (
    <Action class="small" run={run}>
      {isSaved ? "Remove bookmark" : "Bookmark"}
    </Action>
  );
}

export function CommentActions({ comment }: { comment: Schemas["Comment"] }) {
  const { id } = comment;
  return (
    <Actions
      noun="comment"
      item={comment}
      setHidden={(hidden) => client.editComment({ id, body: { hidden } })}
      remove={() => client.deleteComment({ id })}
    />
  );
}
