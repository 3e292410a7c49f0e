// Ranked feeds keep their order while they are read. Each card keeps its own post up to date.

import { Pager, type Post, type Schemas } from "fanline-client";
import { useEffect, useState } from "preact/hooks";

import { Toggle } from "../controls/buttons";
import { IdForm } from "../controls/forms";
import { Heading, Rows } from "../controls/lists";
import { FollowButton, nameIn, Several } from "../controls/people";
import { client } from "../data/api";
import { useStore } from "../data/cell";
import { useLoad, useRetry } from "../data/load";
import { postFor } from "../data/lookups";
import { compact } from "../format";
import { addressOf, go, type Place } from "../frame/place";
import { altersPost, Card, subjectOf } from "../posts/card";

type RankedPost = Post & { reason?: string };

const REASONS = new Map(
  Object.entries({
    following: "From the home feed",
    reposted_by_following: "Reposted by someone followed",
    liked_by_following: "Liked by someone followed",
    liked_by_similar: "Liked by similar users",
    interest: "On a topic of interest",
    trending: "Trending",
    friends_of_friends: "Followed by someone followed",
    recent: "Recently posted",
  }),
);

export const Ranked = (place: Place) => (
  <RankedFeed place={place} title="Ranked" route="homeFeed" usual="top" />
);
export const ForYou = (place: Place) => (
  <RankedFeed place={place} title="For you" route="forYou" usual="personal" />
);
export const Discover = (place: Place) => (
  <RankedFeed place={place} title="Discover" route="discover" usual="personal" />
);

interface FeedProps {
  place: Place;
  title: string;
  route: "homeFeed" | "forYou" | "discover";
  /** The ranking, unless the address names another. */
  usual: string;
}

function RankedFeed({ place, title, route, usual }: FeedProps) {
  const [user, rank] = [place.user, place.rank || usual];
  const [isDegraded, setDegraded] = useState(false);
  const [pager] = useState(
    () =>
      new Pager<RankedPost>(async (cursor, options) => {
        const page = await client[route](
          { user, rank, cursor, explain: true, expand: "author,reactions" },
          options,
        );
        if (page.degraded) setDegraded(true);
        return page;
      }),
  );
  const { items, hasMore, error } = useStore(pager);
  useEffect(() => void pager.loadMore(), []);
  useRetry(error, pager.loadMore);
  const list = {
    items,
    hasMore,
    error,
    loaded: items.length > 0 || !hasMore,
    full: false,
    loadMore: pager.loadMore,
  };
  return (
    <>
      <Heading title={title}>
        <IdForm
          label="Ranking"
          placeholder={usual}
          value={rank}
          onSubmit={(rank) => go(addressOf({ ...place, rank }))}
        />
        <a class="button small" href={addressOf(place)}>
          Refresh
        </a>
      </Heading>
      {isDegraded && (
        <p class="notice">A scorer or a source was not available, so the order may not be the usual one.</p>
      )}
      <Rows
        list={list}
        empty="Nothing to rank yet."
        row={(item) => <RankedCard key={item.id} item={item} reader={user} />}
      />
    </>
  );
}

function RankedCard({ item, reader }: { item: RankedPost; reader: string }) {
  const { value: post = item } = useLoad(
    () => postFor(reader, item.id),
    (event, latest) => altersPost(event, latest ?? item, reader),
  );
  if (!post) return null;
  const { author, latest_reactions = [] } = subjectOf(post);
  const fans = new Map(
    latest_reactions.map((reaction) => [reaction.user, { id: reaction.user, name: nameIn(reaction) }]),
  );
  const source = item.reason ?? "following";
  const reason = (
    <div class="reason ranked">
      <p>
        <b>{REASONS.get(source) ?? source}</b>
        {fans.size > 0 && (
          <span>
            Reactions from <Several people={[...fans.values()]} total={fans.size} />
          </span>
        )}
      </p>
      {source !== "following" && <FollowButton reader={reader} other={author} />}
    </div>
  );
  const { ranking } = item;
  const details = (
    <>
      {ranking && <Features {...ranking} />}
      {item.reason && <LessButton user={reader} post={item.id} />}
    </>
  );
  const label = typeof ranking?.score === "number" ? `score ${compact(ranking.score)}` : "no score";
  return <Card post={post} reason={reason} why={{ label, details }} />;
}

/** A post that has this mark is in no later walk, so it begins without. */
function LessButton(mark: { user: string; post: string }) {
  const [isOn, setOn] = useState(false);
  const send = (isOn: boolean) =>
    (isOn ? client.askForLess(mark) : client.withdrawLess(mark)).then(() => setOn(isOn));
  return <Toggle class="small" isOn={isOn} send={send} labels={["Less like this", "Asked for less"]} />;
}

function Features({ features, moved_by }: Schemas["Ranking"]) {
  const present = Object.entries(features).filter(([, value]) => value !== 0);
  return (
    <>
      <dl class="features">
        {present.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{compact(value)}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">
        The other features are 0.{" "}
        {moved_by && (
          <>
            The rule <code>{moved_by}</code> moved this post.
          </>
        )}
      </p>
    </>
  );
}
