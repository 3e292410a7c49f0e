//! Suspensions, hidden posts and comments, muted words, reports and a user's export. The random histories and the
//! tests of leaks cover their rules too.

mod commands;
mod export;
mod hiding;
mod reports;
mod suspension;
mod words;

use serde_json::{Value, json};

use crate::support::Client;

impl Client {
    async fn suspend(&self, user: &str, suspended: bool) -> Value {
        self.put_json(&format!("/v1/users/{user}"), json!({"suspended": suspended})).await.is(200)
    }

    /// `path` is like `posts/p1`.
    async fn hide(&self, path: &str, hidden: bool) -> Value {
        self.patch(&format!("/v1/{path}"), json!({"hidden": hidden})).await.is(200)
    }

    async fn feed_reason(&self, reader: &str, post: &str) -> Value {
        self.get(&format!("/v1/users/{reader}/feed/explain?post={post}")).await.is(200)["reason"].clone()
    }

    async fn assert_check_agrees(&self, user: &str) {
        let checked = self.get(&format!("/v1/check?user={user}")).await.is(200);
        assert_eq!(checked["verdict"], "same", "{checked}");
    }
}
