//! The users and posts that the costly inputs need, on top of the small network.
//!
//! | User | |
//! |---|---|
//! | `plain`, `blocks-one`, `blocks-many`, `much-blocked` | follow `star`, whose 20 posts have 300 likes each |
//! | `follows-reposters` | follows 9,999 users who reposted the post `original` |
//! | `large-N` | has 200 posts of 64 KiB |
//! | `listener-N` | follows `speaker` |
//! | `mutes-many` | has as many mutes as a user may |

use anyhow::Result;
use fanline::bench::{Api, import_list};
use serde_json::{Value, json};

use crate::lab::Lab;

pub const STAR_POSTS: usize = 20;
pub const LARGE_AUTHORS: usize = 10;
/// Of one user's blocks, and of their mutes.
const LIMIT: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Sizes {
    pub likes: usize,
    pub large_posts: usize,
    pub listeners: usize,
    blocks: usize,
    blockers: usize,
    reposters: usize,
}

impl Sizes {
    pub fn of(lab: &Lab) -> Sizes {
        lab.size(
            Sizes {
                likes: 300,
                large_posts: 200,
                listeners: 1_000,
                blocks: LIMIT,
                blockers: 100_000,
                reposters: 9_999,
            },
            Sizes { likes: 30, large_posts: 4, listeners: 10, blocks: 100, blockers: 300, reposters: 50 },
        )
    }
}

/// With its quotes, just within a post's 64 KiB.
pub fn large_text() -> String {
    "x".repeat(65_000)
}

pub fn fan(number: usize) -> String {
    format!("fan-{number}")
}

pub fn like(post: &str, user: &str) -> Value {
    json!({"post": post, "user": user, "kind": "like"})
}

pub fn block(blocker: &str, blocked: &str) -> Value {
    json!({"blocker": blocker, "blocked": blocked})
}

fn follow(follower: &str, followee: &str) -> Value {
    json!({"follower": follower, "followee": followee})
}

pub async fn add_for_postgres(api: &Api, sizes: Sizes) -> Result<()> {
    let readers = ["plain", "blocks-one", "blocks-many", "much-blocked"].map(|name| follow(name, "star"));
    let reposters = (0..sizes.reposters).map(|number| follow("follows-reposters", &fan(number)));
    let listeners = (0..sizes.listeners).map(|number| follow(&format!("listener-{number}"), "speaker"));
    import_list(api, "follows", readers.into_iter().chain(reposters).chain(listeners)).await?;

    let starred = |number| format!("star-{number}");
    let posts =
        (0..STAR_POSTS).map(|number| json!({"id": starred(number), "author": "star", "text": "Hello"}));
    let original = json!({"id": "original", "author": "origin", "text": "Pass it on"});
    import_list(api, "posts", posts.chain([original])).await?;
    let reposts = (0..sizes.reposters).map(|number| json!({"author": fan(number), "repost_of": "original"}));
    import_list(api, "posts", reposts).await?;
    for author in (0..LARGE_AUTHORS).map(|number| format!("large-{number}")) {
        let posts = (0..sizes.large_posts).map(|_| json!({"author": author, "text": large_text()}));
        import_list(api, "posts", posts).await?;
    }

    // Every second one of these fans is in the long lists of blocks, so that the rules change the counts.
    let liker =
        |number: usize| if number.is_multiple_of(2) { fan(number) } else { format!("friend-{number}") };
    let likes =
        (0..STAR_POSTS).flat_map(|post| (0..sizes.likes).map(move |by| like(&starred(post), &liker(by))));
    import_list(api, "reactions", likes).await?;
    let blocks = (0..sizes.blocks).map(|number| block("blocks-many", &fan(number)));
    let blockers = (0..sizes.blockers).map(|number| block(&fan(number), "much-blocked"));
    import_list(api, "blocks", blocks.chain(blockers).chain([block("blocks-one", &fan(0))])).await?;
    import_list(api, "mutes", (0..LIMIT).map(|number| json!({"muter": "mutes-many", "muted": fan(number)})))
        .await
}

/// Doubles the network's posts, and gives each new one four likes.
pub async fn add_for_sqlite(api: &Api, posts: usize) -> Result<()> {
    let id = |number| format!("filler-{number}");
    let post = |number| json!({"id": id(number), "author": fan(number % 1_000), "text": "Hello"});
    import_list(api, "posts", (0..posts).map(post)).await?;
    let likes = (0..posts * 4).map(|number| like(&id(number / 4), &fan(number % 9_973)));
    import_list(api, "reactions", likes).await
}
