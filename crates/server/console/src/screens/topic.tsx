import { walk } from "fanline-client";

import { Toggle } from "../controls/buttons";
import { Heading, Rights } from "../controls/lists";
import { Short } from "../controls/text";
import { client } from "../data/api";
import { isAbout, names } from "../data/events";
import { useLoad } from "../data/load";
import { type Place, useScreen } from "../frame/place";
import { LiveTimeline } from "../posts/timeline";

export function Topic(place: Place) {
  const [{ viewer }, topic] = [useScreen(), place.id];
  return (
    <>
      <Heading title={<Short text={`#${topic}`} />}>
        {viewer && <FollowTopic user={viewer} topic={topic} />}
      </Heading>
      <Rights place={place} />
      <LiveTimeline
        read={(query) => client.topicFeed({ topic, ...query })}
        // An event does not name a post's topics.
        brings={(event) => isAbout(event, "post")}
        empty="No posts on this topic."
      />
    </>
  );
}

function FollowTopic({ user, topic }: { user: string; topic: string }) {
  const isFollowed = async () => {
    for await (const { id } of walk((cursor) => client.listTopics({ user, cursor, limit: 200 }))) {
      if (id === topic) return true;
    }
    return false;
  };
  const { value } = useLoad(isFollowed, (event) => isAbout(event, "topic") && names(event, user));
  if (value === undefined) return null;
  const send = (isOn: boolean) => client[isOn ? "followTopic" : "unfollowTopic"]({ user, topic });
  return <Toggle class="small" isOn={value} labels={["Follow", "Following"]} send={send} />;
}
