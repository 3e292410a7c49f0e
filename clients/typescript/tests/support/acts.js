// Random acts by a few users, from a seed.

const USERS = ["ada", "bob", "cy", "di", "ed"];
const GROUP = "club";
/** So few times that many posts share one. */
const TIMES = [1, 2, 3, 4].map((day) => `2020-01-0${day}T00:00:00Z`);
const FIRST_POSTS = Array.from({ length: 40 }, (_, number) => ({
  id: `p${number}`,
  author: USERS[number % USERS.length],
  created_at: TIMES[number % TIMES.length],
}));

export function randomFrom(seed) {
  let state = BigInt(seed);
  const below = (count) => {
    state = (state * 6364136223846793005n + 1442695040888963407n) % 2n ** 64n;
    return Number(state >> 33n) % count;
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

/** Gives a function that draws the next act, as the name of a method and its input. */
export function actsFrom({ below, pick }) {
  const [posts, comments] = [FIRST_POSTS.map((post) => post.id), ["none"]];
  const named = (ids, letter) => ids[ids.push(`${letter}${ids.length}`) - 1];
  const user = () => pick(USERS);
  const mostlyAda = () => pick(["ada", user()]);
  const post = () => pick(pick([posts, posts.slice(-8)]));
  const time = () => pick(TIMES);
  const audience = () =>
    pick([{ to: "public" }, { to: "followers" }, { to: "friends" }, { to: "public", except: ["ada"] }]);
  const create = (more) => ["createPost", { body: { ...more, id: named(posts, "p"), author: user() } }];
  const edit = (body) => ["editPost", { id: post(), body }];
  const pair = () => ({ user: "ada", other: pick(USERS.slice(1)) });

  const weighted = [
    [6, () => create({ text: "Now", kind: pick(["post", "video"]), mentions: pick([[], [], ["ada"]]) })],
    [4, () => create({ text: "Then", created_at: time() })],
    [3, () => create(pick([{ audience: audience() }, { group: GROUP }, { topics: ["rust"] }]))],
    [3, () => create({ repost_of: post(), text: pick([undefined, "Look"]) })],
    [4, () => edit(pick([{ text: `Edit ${below(99)}` }, { audience: audience() }, { kind: "video" }]))],
    [1, () => edit({ created_at: time() })],
    [3, () => ["deletePost", { id: post() }]],
    [5, () => [pick(["react", "react", "unreact"]), { id: post(), kind: "like", user: user() }]],
    [
      3,
      () => ["createComment", { id: post(), body: { id: named(comments, "c"), author: user(), text: "Hi" } }],
    ],
    [1, () => ["deleteComment", { id: pick(comments) }]],
    [6, () => [pick(["follow", "follow", "unfollow"]), pair()]],
    [3, () => [pick(["follow", "follow", "unfollow"]), { user: user(), other: "ada" }]],
    [4, () => [pick(["block", "unblock", "unblock", "mute", "unmute", "unmute"]), pair()]],
    [2, () => [pick(["putMember", "putMember", "removeMember"]), { group: GROUP, user: mostlyAda() }]],
    [1, () => [pick(["followTopic", "unfollowTopic"]), { user: "ada", topic: "rust" }]],
    [1, () => ["putUser", { user: user(), body: { history_days: pick([3, null, null]) } }]],
  ];
  const acts = weighted.flatMap(([weight, act]) => Array(weight).fill(act));
  return () => pick(acts)();
}

export async function setScene(admin) {
  await admin.batch({ body: { posts: FIRST_POSTS } });
  await admin.putGroup({ group: GROUP, body: { name: "Club" } });
  for (const user of ["bob", "cy"]) {
    await admin.putMember({ group: GROUP, user });
    await admin.follow({ user: "ada", other: user });
  }
}
