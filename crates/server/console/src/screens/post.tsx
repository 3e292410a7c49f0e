import { Heading, Pending, Rights } from "../controls/lists";
import { client, nullIfMissing } from "../data/api";
import { isAbout, names } from "../data/events";
import { useLoad } from "../data/load";
import { type Place, useScreen } from "../frame/place";
import { altersPost, Card } from "../posts/card";

/** Null if there is none that the viewer may see. */
export function usePost(id: string) {
  const { viewer } = useScreen();
  return useLoad(
    () => client.getPost({ id, viewer, expand: "author" }).catch(nullIfMissing),
    (event, post) =>
      post ? altersPost(event, post, viewer) : names(event, id, viewer) || isAbout(event, "group"),
  );
}

export function OnePost(place: Place) {
  const { viewer } = useScreen();
  const { value: post, error } = usePost(place.id);
  if (post === undefined) return <Pending error={error} />;
  return (
    <>
      <Heading title="Post" />
      <Rights place={place} />
      <div class="rows">
        {post && <Card post={post} opens={viewer ? ["thread"] : ["actions", "thread"]} />}
      </div>
      {!post &&
        (viewer ? (
          <WhyNot user={viewer} post={place.id} />
        ) : (
          <p class="end">There is no such post. It may have been deleted.</p>
        ))}
    </>
  );
}

function WhyNot(query: { user: string; post: string }) {
  const { value, error } = useLoad(
    () => client.explain(query),
    (event) => names(event, query.user, query.post),
  );
  return value ? <p class="end">{value.detail}</p> : <Pending error={error} />;
}
