//! Whom to follow.

mod model;
mod privacy;
mod walks;

use serde_json::json;

use crate::support::{Client, field, ids};

/// Takes a text such as `ada>bo,cy bo>di`.
async fn follow_all(server: &Client, follows: &str) {
    let lists = follows.split_whitespace().map(|list| list.split_once('>').unwrap());
    let follows = lists.flat_map(|(follower, followees)| {
        followees.split(',').map(move |followee| json!({"follower": follower, "followee": followee}))
    });
    server.batch("follows", follows).await;
}

/// A whole walk, each item as `ID REASON`.
async fn suggested(caller: &Client, reader: &str, query: &str) -> Vec<String> {
    let walk = caller.walk(&format!("/v1/users/{reader}/suggestions?{query}")).await;
    ids(&walk).into_iter().zip(field(&walk, "reason")).map(|(id, reason)| format!("{id} {reason}")).collect()
}
