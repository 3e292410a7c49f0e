//! Keeping a client in step, with the right answers written out.

mod input;
mod live;
mod resets;
pub mod subscriber;
mod syncing;

use serde_json::{Value, json};

use crate::support::{Client, Setup, TestServer, encode, ids};

const NOTHING: [&str; 0] = [];

/// `ada` follows `bo`, who has written `a`, `b` and `c`.
async fn start(setup: Setup) -> TestServer {
    let server = setup.start().await;
    server.follow("ada", "bo").await;
    for id in ["a", "b", "c"] {
        server.publish("bo", id).await;
    }
    server
}

/// `since=…` for this moment.
async fn since(server: &Client) -> String {
    since_page(&server.page("ada", "limit=1").await)
}

fn since_page(page: &Value) -> String {
    format!("since={}", encode(page["head"].as_str().unwrap()))
}

fn path(query: &str) -> String {
    format!("/v1/users/ada/feed/changes?{query}")
}

/// The ids in `items`, and those in `removed` in sorted order, over all pages of a sync that is no reset.
async fn sync(server: &Client, query: &str) -> [Vec<String>; 2] {
    let pages = server.pages(&path(query)).await;
    assert!(pages.iter().all(|page| page["reset"] == false), "{query} is reset");
    let removed = pages.iter().flat_map(|page| page["removed"].as_array().unwrap());
    let mut removed: Vec<_> = removed.map(|id| id.as_str().unwrap().to_owned()).collect();
    removed.sort();
    [pages.iter().flat_map(ids).collect(), removed]
}

async fn edit(server: &Client, post: &str, changes: Value) {
    server.patch(&format!("/v1/posts/{post}"), changes).await.is(200);
}

async fn publish_many(server: &Client, author: &str, count: usize) {
    server.batch("posts", (0..count).map(|n| json!({"id": format!("{author}{n}"), "author": author}))).await;
}
