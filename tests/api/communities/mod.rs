//! Groups, topics, lists, private accounts and threads, with the right answers written out.

mod batches;
mod bookmarks;
mod erasure;
mod explain;
mod groups;
mod input;
mod items;
mod limits;
mod lists;
mod opening;
mod private;
mod roles;
mod threads;
mod topics;

use serde_json::{Value, json};

use crate::{
    contract::assert_has,
    support::{Client, encode, ids},
};

const NOTHING: [&str; 0] = [];

/// The ids on every page of any list.
async fn listed(client: &Client, path: &str) -> Vec<String> {
    ids(&client.walk(path).await)
}

/// For a list whose order is not promised.
async fn sorted(client: &Client, path: &str) -> Vec<String> {
    let mut ids = listed(client, path).await;
    ids.sort();
    ids
}

/// Makes a group with these plain members.
async fn group(server: &Client, id: &str, settings: Value, members: &[&str]) {
    server.put_json(&format!("/v1/groups/{id}"), settings).await.is(200);
    server.batch("members", members.iter().map(|user| json!({"group": id, "user": user}))).await;
}

async fn set_private(server: &Client, user: &str, private: bool) {
    server.put_json(&format!("/v1/users/{user}"), json!({"private": private})).await.is(200);
}

/// Sends a PUT or DELETE and then repeats it, which must get the same answer.
async fn twice(client: &Client, method: &str, path: &str, body: Value, status: u16) -> Value {
    let first = client.call(method, path, body.clone()).await.is(status);
    assert_eq!(client.call(method, path, body).await.is(status), first, "{method} {path}");
    first
}

async fn put_twice(client: &Client, path: &str) {
    twice(client, "PUT", path, Value::Null, 204).await;
}

async fn delete_twice(client: &Client, path: &str) {
    twice(client, "DELETE", path, Value::Null, 204).await;
}

/// A page's `next`, `previous` or `head`, ready for a query.
#[track_caller]
fn cursor(page: &Value, name: &str) -> String {
    encode(page[name].as_str().unwrap_or_else(|| panic!("no {name} in {page}")))
}
