import type { Schemas } from "fanline-client";

import { Form } from "../controls/forms";
import { Avatar } from "../controls/people";
import { Short } from "../controls/text";
import { toast } from "../controls/toast";
import { client } from "../data/api";
import { Cell, useStore } from "../data/cell";
import { DraftField, draftOf } from "./drafts";

const MOST_TOPICS = 20;

/** By author. It lasts as their draft does, or a text that was meant for friends would come back as public. */
const audiences = new Cell(new Map<string, string>());

/** Fanline does not parse text, so an application does. */
const topicsIn = (text: string) =>
  [...new Set(text.match(/(?<=^#|\s#)[\p{L}\p{M}\p{N}_]+/gu))].slice(0, MOST_TOPICS);

export function Composer({ author, group }: { author: string; group?: string }) {
  const draft = draftOf(author, "post", group ?? "");
  const to = useStore(audiences).get(author) ?? "";
  const audience = to && !group ? { to: to as Schemas["Reach"] } : undefined;
  const send = () =>
    draft.send({ author, group, audience }, async (post) => {
      await client.createPost({ body: { ...post, topics: topicsIn(post.text) } });
      toast(
        <>
          Posted as <Short text={author} />.
        </>,
      );
    });
  return (
    <Form class="card composer" onSubmit={send}>
      <Avatar id={author} />
      <DraftField draft={draft} label="New post" placeholder="Write a post…" shortcut="n" />
      <div class="buttons">
        {!group && (
          <select
            aria-label="Audience"
            value={to}
            onChange={(event) =>
              audiences.set(new Map(audiences.value).set(author, event.currentTarget.value))
            }
          >
            <option value="">Default audience</option>
            <option value="public">Public</option>
            <option value="followers">Followers only</option>
            <option value="friends">Friends only</option>
          </select>
        )}
        <button class="primary">
          <span>
            Post as <Short text={author} most={16} />
          </span>
        </button>
      </div>
    </Form>
  );
}
