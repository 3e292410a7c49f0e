//! The ways in which other feed systems broke, each as a small history with its right answer.

mod arrival;
mod cache_edge;
mod cursors;
mod partial_cache;
mod reposts;
mod unbounded_work;
mod visibility;

use crate::support::{Setup, TestServer};

/// A stepped server with inboxes of 5, on which `r` follows these authors and is active.
async fn reader_of(setup: Setup, authors: &[&str]) -> TestServer {
    let server = setup.tiny().stepped().start().await;
    for author in authors {
        server.follow("r", author).await;
    }
    server.activate("r").await;
    server
}

/// The feed of `r` must be right before delivery, after it, and after any build.
async fn assert_feed(server: &TestServer, limit: usize, expected: &[impl AsRef<str>]) {
    let expected: Vec<&str> = expected.iter().map(AsRef::as_ref).collect();
    for moment in ["before delivery", "after delivery", "after a build"] {
        assert_eq!(server.feed_with("r", &format!("limit={limit}")).await, expected, "{moment}");
        match moment {
            "before delivery" => catch_up(server).await,
            _ => server.activate("r").await,
        }
    }
}

/// Rounds of delivery, until one has nothing to append.
async fn catch_up(server: &TestServer) {
    let mut delivered = -1.0;
    while delivered < server.metric("fanline_inbox_deliveries_total").await {
        delivered = server.metric("fanline_inbox_deliveries_total").await;
        server.deliver().await;
    }
}

/// `PREFIX0` and on, as a feed lists them: the last first.
fn newest_first(prefix: &str, count: usize) -> Vec<String> {
    (0..count).rev().map(|n| format!("{prefix}{n}")).collect()
}

async fn publish_many(server: &TestServer, author: &str, prefix: &str, count: usize) {
    for n in 0..count {
        server.publish(author, &format!("{prefix}{n}")).await;
    }
}
