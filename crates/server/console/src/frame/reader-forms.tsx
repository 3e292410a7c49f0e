import type { Schemas } from "fanline-client";
import { useState } from "preact/hooks";

import { IdForm } from "../controls/forms";
import { setFollowing } from "../controls/people";
import { client } from "../data/api";
import { requireUser } from "../data/users";
import { Explained } from "../posts/why";

export function FollowForm({ reader }: { reader: string }) {
  const follow = async (other: string) => {
    await requireUser(other);
    await setFollowing(reader, other, true);
  };
  return <IdForm label="Follow a user" placeholder="user id" button="Follow" onSubmit={follow} />;
}

export function ExplainForm({ reader }: { reader: string }) {
  const [explanation, setExplanation] = useState<Schemas["Explanation"]>();
  const explain = async (post: string) => {
    setExplanation(undefined);
    setExplanation(await client.explain({ user: reader, post }));
  };
  return (
    <>
      <IdForm
        label="Is a post in this feed?"
        placeholder="post id"
        button="Explain"
        value=""
        onSubmit={explain}
      />
      <div class="explanation" role="status">
        {explanation && <Explained {...explanation} />}
      </div>
    </>
  );
}
