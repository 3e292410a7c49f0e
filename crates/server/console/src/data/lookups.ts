// Each card asks about its own post or author. Those that ask at the same time share a request.

import type { Post, Schemas } from "fanline-client";

import { client } from "./api";
import { pause } from "./time";

/** Keeps a request's first line well within what servers and proxies accept. */
const QUERY_BYTES = 4000;
const MOST_IDS = 200;

interface Batch<Item> {
  reader: string;
  ids: string[];
  bytes: number;
  answer: Promise<Item[]>;
}

function batched<Item>(
  read: (reader: string, ids: string[]) => Promise<{ items: Item[] }>,
  idOf: (item: Item) => string,
): (reader: string, id: string) => Promise<Item | null> {
  let open: Batch<Item> | undefined;
  const begin = (reader: string): Batch<Item> => {
    const ids: string[] = [];
    const answer = pause(0).then(async () => {
      if (open?.ids === ids) open = undefined;
      return (await read(reader, ids)).items;
    });
    return { reader, ids, bytes: 0, answer };
  };
  return async (reader, id) => {
    if (open?.reader !== reader || open.bytes > QUERY_BYTES || open.ids.length === MOST_IDS)
      open = begin(reader);
    open.ids.push(id);
    open.bytes += `&post=${encodeURIComponent(id)}`.length;
    return (await open.answer).find((item) => idOf(item) === id) ?? null;
  };
}

export const postFor = batched<Post>(
  (viewer, id) => client.getPosts({ viewer, id, expand: "author,reactions" }),
  (post) => post.id,
);

export const explanationFor = batched<Schemas["Explanation"]>(
  (user, post) => client.explainMany({ user, post }),
  (explanation) => explanation.post,
);

export const relationFor = batched<Schemas["Relation"]>(
  (user, id) => client.relations({ user, id }),
  (relation) => relation.id,
);
