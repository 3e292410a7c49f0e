//! The users whose notifications are read. Batches notify nobody, so each act is a request of its own.
//!
//! | Name | |
//! |---|---|
//! | `usual-N` | follows 300 authors, and has more notifications than a badge counts |
//! | `wary-N` | the same, and blocks 50 authors and mutes 50, some of whom acted |
//! | `liked`, `followed` | the same as `usual-N`, with a crowd of fans on top |

use std::cell::RefCell;

use anyhow::{Result, ensure};
use fanline::{
    bench::{Api, Kind, Load, Request, drive, import_list},
    generate::{random, sentence},
};
use rand::{RngExt, seq::index::sample};
use serde_json::json;

use crate::lab::{Lab, SEED};

pub const USUAL: &str = "usual";
pub const WARY: &str = "wary";
pub const LIKED: &str = "liked";
pub const FOLLOWED: &str = "followed";
/// Of each kind.
pub const READERS: usize = 25;
pub const UNSEEN_LIMIT: usize = 100;

const AUTHORS: usize = 2_000;
const FOLLOWS: usize = 300;
/// And as many mutes.
const BLOCKS: usize = 50;
/// Of each reader. Each gets likes, and every fifth a comment and its author a follower.
const OWN_POSTS: usize = 100;
const LIKES_OF_A_POST: usize = 4;
const WRITERS: usize = 256;

/// A method, a path and a body.
type Call = (&'static str, String, String);

pub fn readers(kind: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{kind}-{number}")).collect()
}

pub async fn fill(lab: &Lab, api: &Api, [usual, wary]: &[Vec<String>; 2]) -> Result<()> {
    let readers = [usual, wary, &[LIKED.to_owned(), FOLLOWED.to_owned()][..]].concat();
    let (mut random, mut follows, mut posts, mut acts) =
        (random(SEED, "notifications"), vec![], vec![], vec![]);
    for reader in &readers {
        let authors = sample(&mut random, AUTHORS, FOLLOWS);
        follows
            .extend(authors.iter().map(|it| json!({"follower": reader, "followee": format!("author-{it}")})));
        for number in 0..OWN_POSTS {
            let post = format!("{reader}-post-{number}");
            posts.push(json!({"id": post, "author": reader, "text": sentence(&mut random)}));
            let actors = sample(&mut random, AUTHORS, LIKES_OF_A_POST);
            acts.extend(actors.iter().map(|actor| like(&post, &format!("author-{actor}"))));
            if number % 5 == 0 {
                let actor = format!("author-{}", actors.index(0));
                let comment = json!({"author": actor, "text": sentence(&mut random)});
                acts.push(("POST", format!("/v1/posts/{post}/comments"), comment.to_string()));
                acts.push(follow(&actor, reader));
            }
        }
    }
    // These come later, so that a feed page is not the reader's own posts.
    posts.extend((0..lab.size(20_000, 4_000)).map(|_| {
        json!({"author": format!("author-{}", random.random_range(0..AUTHORS)), "text": sentence(&mut random)})
    }));
    import_list(api, "follows", follows.into_iter()).await?;
    import_list(api, "posts", posts.into_iter()).await?;
    send(api, acts.into_iter()).await?;
    for reader in wary {
        let others = sample(&mut random, AUTHORS, 2 * BLOCKS);
        turn_from(api, reader, Vec::from_iter(others.iter().map(|it| format!("author-{it}")))).await?;
    }
    for reader in &readers {
        let badge = api.get(&format!("/v1/users/{reader}/notifications/count")).await?;
        ensure!(badge["unseen"] == UNSEEN_LIMIT, "the badge of {reader} is {badge}");
    }
    Ok(())
}

pub async fn add_crowds(api: &Api, likes: usize, follows: usize) -> Result<()> {
    api.post("/v1/posts", &json!({"id": "hit", "author": LIKED, "text": "Hello"})).await?;
    send(api, (0..likes).map(|number| like("hit", &format!("fan-{number}")))).await?;
    send(api, (0..follows).map(|number| follow(&format!("fan-{number}"), FOLLOWED))).await
}

/// Has each of the two block and mute some of their fans.
pub async fn turn_from_crowds(api: &Api) -> Result<()> {
    for user in [LIKED, FOLLOWED] {
        turn_from(api, user, Vec::from_iter((0..2 * BLOCKS).map(|number| format!("fan-{number}")))).await?;
    }
    Ok(())
}

pub async fn add_posts_of_strangers(api: &Api, count: usize) -> Result<()> {
    let post = |number| json!({"author": format!("fan-{}", number % AUTHORS), "text": "Hello"});
    import_list(api, "posts", (0..count).map(post)).await
}

/// Blocks half of the others, and mutes the rest.
async fn turn_from(api: &Api, user: &str, others: Vec<String>) -> Result<()> {
    let (blocked, muted) = others.split_at(others.len() / 2);
    let batch = json!({
        "blocks": Vec::from_iter(blocked.iter().map(|other| json!({"blocker": user, "blocked": other}))),
        "mutes": Vec::from_iter(muted.iter().map(|other| json!({"muter": user, "muted": other}))),
    });
    api.post("/v1/batch", &batch).await.map(drop)
}

fn like(post: &str, user: &str) -> Call {
    ("PUT", format!("/v1/posts/{post}/reactions/like/{user}"), String::new())
}

fn follow(user: &str, other: &str) -> Call {
    ("PUT", format!("/v1/users/{user}/following/{other}"), String::new())
}

async fn send(api: &Api, calls: impl Iterator<Item = Call>) -> Result<()> {
    let calls = &RefCell::new(calls);
    let script = |request: &mut Request| {
        let (method, path, body) = calls.borrow_mut().next()?;
        request.send(method, format_args!("{path}"), &body);
        Some(Kind::OtherWrite)
    };
    let refused = drive(api, Load { connections: WRITERS, ..Load::until_done() }, |_| script).await?.refused;
    ensure!(refused == 0, "{refused} acts were refused");
    Ok(())
}
