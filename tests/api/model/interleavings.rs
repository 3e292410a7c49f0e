//! Orders of events that one rule of the inbox protocol each exists for, and that chance seldom finds.

use std::time::Duration;

use serde_json::json;

use crate::support::{HOUR, SECOND, Setup, Stage, TestServer, ago};

/// `r` follows `a`, and has an inbox of 5 that holds `first`.
async fn with_an_inbox() -> TestServer {
    let server = Setup::new().flag("strategy", "push").tiny().stepped().start().await;
    server.follow("r", "a").await;
    server.publish_with("a", "first", json!({"created_at": ago(HOUR)})).await;
    server.activate("r").await;
    server
}

async fn two_stages_of(work: Stage) -> Stage {
    work.advance().await.unwrap().advance().await.unwrap()
}

async fn requested_build(server: &TestServer) -> Stage {
    server.page("r", "").await;
    Stage::requested_build(server.engine()).expect("the read asks for a build")
}

#[tokio::test]
async fn a_build_that_another_has_overtaken_cannot_finish() {
    let server = with_an_inbox().await;
    server.follow("r", "b").await;
    server.deliver().await;
    let slow = two_stages_of(requested_build(&server).await).await;
    server.publish("a", "second").await;
    server.deliver().await;
    let fast = requested_build(&server).await.advance().await.unwrap();
    slow.finish().await;
    assert_eq!(server.feed("r").await, ["second", "first"]);
    fast.finish().await;
    assert_eq!(server.feed("r").await, ["second", "first"]);
}

#[tokio::test]
async fn a_step_that_another_has_overtaken_does_nothing() {
    let server = with_an_inbox().await;
    server.publish("a", "second").await;
    let slow = two_stages_of(Stage::delivery(server.engine())).await;
    server.publish("a", "third").await;
    server.deliver().await;
    slow.finish().await;
    server.deliver().await;
    assert_eq!(server.metric("fanline_inbox_deliveries_total").await, 2.0);
    assert_eq!(server.feed("r").await, ["third", "second", "first"]);
}

#[tokio::test]
async fn a_post_whose_log_entry_was_trimmed_before_its_delivery_is_not_lost() {
    let server = with_an_inbox().await;
    for id in ["1", "2", "3", "4", "5", "6"] {
        server.publish("a", id).await;
    }
    // This round stops short of the log's end, which it has seen and which no trim takes away.
    server.deliver().await;
    assert_eq!(server.metric("fanline_inbox_deliveries_total").await, 4.0);
    while server.engine().store.trim_log(Duration::ZERO).await.unwrap() {}
    server.deliver().await;
    assert_eq!(server.feed("r").await, ["6", "5", "4", "3", "2", "1", "first"]);
}

#[tokio::test]
async fn a_post_that_slightly_older_ones_pushed_out_of_the_inbox_stays_on_top() {
    let server = with_an_inbox().await;
    server.publish("a", "top").await;
    let earlier = ago(10 * SECOND);
    for id in ["1", "2", "3", "4", "5", "6"] {
        server.publish_with("a", id, json!({"created_at": earlier})).await;
        server.deliver().await;
    }
    assert_eq!(server.feed("r").await, ["top", "6", "5", "4", "3", "2", "1", "first"]);
}

#[tokio::test]
async fn an_unpushed_post_is_found_long_after_delivery_has_passed_it() {
    let server = with_an_inbox().await;
    server.publish_with("a", "imported", json!({"created_at": ago(HOUR / 2)})).await;
    server.publish("a", "pushed").await;
    server.deliver().await;
    let before = server.inbox_reads().await;
    assert_eq!(server.feed("r").await, ["pushed", "imported", "first"]);
    assert_eq!(server.inbox_reads().await, before + 1);
}
