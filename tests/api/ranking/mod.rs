//! Ranked feeds, `discover` and `for-you`.

mod discover;
mod diversity;
mod explain;
mod for_you;
mod formulas;
mod leaks;
mod learning;
mod model;
mod paging;
mod recommended_model;
mod scorer;
mod sources;
mod top;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Client, Process, SECOND, Setup, Storage, ago, encode, field, ids, now, time};

async fn command_with(setup: &Setup, toml: &str) -> (Command, Storage) {
    let (mut command, storage) = setup.command().await;
    std::fs::write(storage.scratch("fanline.toml"), toml).unwrap();
    command.arg("--config").arg(storage.scratch("fanline.toml"));
    (command, storage)
}

/// The binary, with this config file.
async fn configured(setup: &Setup, toml: &str) -> Process {
    let (mut command, storage) = command_with(setup, toml).await;
    Process::launch(&mut command, &storage).await.unwrap()
}

/// `r` follows the author, whose posts `AUTHOR0` and on lie a second apart, the first of them `age` old.
async fn fill(server: &Client, author: &str, count: usize, age: i64) {
    server.follow("r", author).await;
    let newest = now() - age;
    let post = |n| json!({"id": format!("{author}{n}"), "author": author, "created_at": time(newest - n as i64 * SECOND)});
    server.batch("posts", (0..count).map(post)).await;
}

/// `r` follows the author, whose one post has their name.
async fn single(server: &Client, author: &str, age: i64, mut fields: Value) {
    server.follow("r", author).await;
    fields["created_at"] = ago(age).into();
    server.publish_with(author, author, fields).await;
}

async fn like(server: &Client, post: &str, fans: usize) {
    let reaction = |n| json!({"post": post, "user": format!("fan{n}"), "kind": "like"});
    server.batch("reactions", (0..fans).map(reaction)).await;
}

async fn likes<'a>(server: &Client, user: &str, posts: impl IntoIterator<Item = &'a str>) {
    server
        .batch("reactions", posts.into_iter().map(|post| json!({"post": post, "user": user, "kind": "like"})))
        .await;
}

/// The ids in a whole walk. `feed` is like `discover?reasons=recent`.
async fn recommended(server: &Client, reader: &str, feed: &str) -> Vec<String> {
    ids(&server.walk(&format!("/v1/users/{reader}/{feed}")).await)
}

fn after(query: &str, page: &Value) -> String {
    format!("{query}&cursor={}", encode(page["next"].as_str().expect("the walk goes on")))
}

fn sorted(mut ids: Vec<String>) -> Vec<String> {
    ids.sort();
    ids
}

/// Three in a row may come only once nobody else is left.
#[track_caller]
fn assert_diverse(walk: &Value) {
    let authors = field(walk, "author");
    if let Some(at) = authors.windows(3).position(|three| three[0] == three[1] && three[1] == three[2]) {
        assert!(
            authors[at..].iter().all(|author| *author == authors[at]),
            "three in a row at {at}: {authors:?}"
        );
    }
}
