// It is compiled against the installed package, and not run.

import { type Fanline, HomeFeed, Pager, type Post } from "fanline-client";

export async function rightCallsCompileAndWrongOnesDoNot(client: Fanline) {
  (await client.createPost({ body: { author: "ada" } })) satisfies Post;
  (await client.follow({ user: "ada", other: "bob" })) satisfies { state: string } | undefined;
  (await client.unfollow({ user: "ada", other: "bob" })) satisfies undefined;
  (await client.metrics()) satisfies Response;
  new HomeFeed(client, { user: "ada" }).getSnapshot().items satisfies readonly Post[];
  new Pager((cursor) => client.discover({ user: "ada", cursor })).getSnapshot().items[0]
    .reason satisfies string;

  // @ts-expect-error: a part of the path is missing
  await client.follow({ user: "ada" });
  // @ts-expect-error: the body is missing
  await client.createPost({});
  // @ts-expect-error: the route has no body
  await client.getPost({ id: "p", body: {} });
  // @ts-expect-error: no such parameter
  await client.homeFeed({ user: "ada", limt: 5 });
  // @ts-expect-error: no such field
  await client.createPost({ body: { author: "ada", txt: "Hi" } });
  // @ts-expect-error: an answer is not `any`
  (await client.getPost({ id: "p" })).comments satisfies string;
}
