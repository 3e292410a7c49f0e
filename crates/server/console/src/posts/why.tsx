// Why a post is in the home feed, and how it got there.

import type { Post, Schemas } from "fanline-client";
import { useEffect, useRef } from "preact/hooks";

import { isAbout, names } from "../data/events";
import { useLoad } from "../data/load";
import { explanationFor } from "../data/lookups";
import { Card } from "./card";

/** These last only until the server has done its next step, which is no event. So the card asks again, a few times. */
const PASSING = ["awaiting_delivery", "no_inbox", "stale_inbox"];
const ASK_AGAIN_AFTER = [500, 1500, 5000, 15_000];

export function Explained({ in_feed, detail, delivery }: Schemas["Explanation"]) {
  return (
    <>
      <p>
        <strong>{in_feed ? "In the feed." : "Not in the feed."}</strong> {detail}
      </p>
      {delivery && (
        <p>
          <span class="badge" data-by={delivery.by}>
            {delivery.by}
          </span>{" "}
          {delivery.detail}
        </p>
      )}
    </>
  );
}

export function DeliveredCard({ post, reader }: { post: Post; reader: string }) {
  const { value, reload } = useLoad(
    () => explanationFor(reader, post.id),
    (event) => (isAbout(event, "user") && names(event, post.author)) || event.follower === reader,
  );
  const tries = useRef(0);
  useEffect(() => {
    const wait = ASK_AGAIN_AFTER[tries.current];
    if (!PASSING.includes(value?.delivery?.reason ?? "")) tries.current = 0;
    else if (wait) {
      tries.current++;
      const timer = setTimeout(reload, wait);
      return () => clearTimeout(timer);
    }
  }, [value]);
  const by = value?.delivery?.by;
  return <Card post={post} why={{ label: by ?? "…", by, details: value && <Explained {...value} /> }} />;
}
