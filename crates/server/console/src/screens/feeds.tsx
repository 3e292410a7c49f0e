import { Heading } from "../controls/lists";
import { client } from "../data/api";
import { useStore } from "../data/cell";
import { isAbout, names } from "../data/events";
import { streamsOf } from "../data/streams";
import type { Place } from "../frame/place";
import { Composer } from "../posts/composer";
import { LiveTimeline, Timeline } from "../posts/timeline";
import { DeliveredCard } from "../posts/why";

export function Latest({ user }: Place) {
  const { feed } = streamsOf(user);
  return (
    <>
      <Composer author={user} />
      <Heading title="Latest" />
      <Timeline
        list={{ ...useStore(feed), loadMore: feed.loadMore }}
        card={(post) => <DeliveredCard key={post.id} post={post} reader={user} />}
        empty="Nothing here yet. Write a post, or follow someone from the menu."
      />
    </>
  );
}

export function Bookmarks({ user }: Place) {
  return (
    <>
      <Heading title="Bookmarks" />
      <LiveTimeline
        read={({ cursor, limit, expand }) => client.bookmarks({ user, cursor, limit, expand })}
        brings={(event) => isAbout(event, "bookmark") && names(event, user)}
        empty="No bookmarks yet. “More actions” on a post adds one."
      />
    </>
  );
}
