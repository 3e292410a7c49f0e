// The lists that the client keeps in step for a reader. Over HTTP/1.1 a browser opens only six connections to a server,
// so a tab streams one list at a time.

import { HomeFeed, Notifications } from "fanline-client";

import { client } from "./api";

/** More than the screens that are kept, so that going back finds its list. */
const MOST_READERS = 10;

export interface Streams {
  feed: HomeFeed;
  notifications: Notifications;
}

const byReader = new Map<string, Streams>();

export function streamsOf(user: string): Streams {
  const streams = byReader.get(user) ?? {
    feed: new HomeFeed(client, { user, expand: "author", badge: true }),
    notifications: new Notifications(client, { user, expand: "author,post,comment" }),
  };
  byReader.delete(user);
  byReader.set(user, streams);
  for (const oldest of [...byReader.keys()].slice(0, -MOST_READERS)) byReader.delete(oldest);
  return streams;
}
