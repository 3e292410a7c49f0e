//! Live streams on several nodes, through the loss of a node, of Redis and of the database.

#[allow(dead_code)]
#[path = "../api/live/listener.rs"]
pub mod listener;

use std::process::Command;

use listener::{Listener, live_path};
use serde_json::json;

use crate::{
    servers::{Flow, Postgres, Proxy, process::output_of},
    service::{assert_no_password, node, servers, until_said},
    support::{Client, eventually},
};

async fn until_ready(node: &Client) {
    eventually("the node is ready", async || node.get("/readyz").await.succeeded()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_hears_other_nodes_and_resumes_on_one_of_them_when_its_own_is_killed() {
    let (postgres, redis) = servers();
    let mut first = node(&postgres.url(), &redis.url()).spawn().await;
    let second = node(&postgres.url(), &redis.url()).spawn().await;
    let mut stream = Listener::open(&first, "ada").await;
    second.follow("ada", "bo").await;
    second.publish("bo", "one").await;
    second.publish_with("bo", "secret", json!({"audience": {"to": "friends"}})).await;
    first.publish("bo", "two").await;
    assert_eq!(stream.through("two").await, ["one", "two"]);

    first.kill().await;
    second.publish("bo", "three").await;
    let mut stream = Listener::resume(&second, "ada", &stream.close()).await;
    second.publish("bo", "four").await;
    assert_eq!(stream.through("four").await, ["three", "four"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_redis_streams_go_on_and_metrics_and_explain_say_what_is_wrong() {
    let (postgres, mut redis) = servers();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    let mut stream = Listener::open(&node, "ada").await;
    let unreachable = async || node.metric("fanline_inbox_partitions_unreachable").await;
    redis.kill();
    node.publish("ada", "news").await;
    assert_eq!(stream.through("news").await, ["news"]);
    eventually("no partition is reached", async || unreachable().await == 32.0).await;
    let said = node.get("/v1/users/ada/feed/explain?post=news").await.is(200);
    assert_eq!(said["delivery"]["reason"], "inbox_unavailable");
    redis.restart();
    eventually("every partition is reached", async || unreachable().await == 0.0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_outlasts_its_nodes_loss_of_the_database_and_misses_nothing() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(postgres.port).await;
    let cut = node(&proxy.in_url(&postgres.url()), &redis.url()).spawn().await;
    let other = node(&postgres.url(), &redis.url()).spawn().await;
    let mut stream = Listener::open(&cut, "ada").await;
    proxy.set(Flow::Cut);
    cut.get(&live_path("ada", "")).await.problem(503);
    assert_eq!(cut.metric("fanline_database_up").await, 0.0);
    until_said(&cut, "a request failed").await;

    // More commits than the node keeps for its streams, which it will get all at once.
    other.follow("ada", "bo").await;
    let ids: Vec<_> = (0..320).map(|n| format!("p{n}")).collect();
    for id in &ids {
        other.publish("bo", id).await;
    }
    proxy.set(Flow::Open);
    assert_eq!(stream.through("p319").await, ids);
    assert_no_password(&cut.output());
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_restore_a_stream_is_still_its_readers_though_their_number_is_anothers() {
    let (mut postgres, redis) = servers();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    let while_stopped = async |postgres: &mut Postgres, script| {
        postgres.stop();
        output_of(Command::new("sh").current_dir(postgres.home.path()).args(["-c", script])).unwrap();
        postgres.restart();
        until_ready(&node).await;
    };
    node.publish("bo", "kept").await;
    while_stopped(&mut postgres, "cp -a data backup").await;
    node.follow("ada", "bo").await;
    let mut stream = Listener::open(&node, "ada").await;
    node.publish("bo", "undone").await;
    assert_eq!(stream.through("undone").await, ["undone"]);
    let lost_id = stream.last_id.clone();

    while_stopped(&mut postgres, "rm -r data && mv backup data").await;
    // Eve is now the second user, as Ada was.
    node.follow("eve", "bo").await;
    node.publish_with("bo", "for-eve", json!({"audience": {"to": "only", "only": ["eve"]}})).await;
    node.follow("ada", "cy").await;
    node.publish("cy", "news").await;
    assert_eq!(stream.through("news").await, ["news"]);
    assert_eq!(Listener::resume(&node, "ada", &lost_id).await.through("news").await, ["news"]);
}
