//! Events and webhooks across nodes.

use std::{process::Command, time::Duration};

use serde_json::json;

use crate::{
    servers::{Postgres, process::output_of},
    service::until_said,
    support::{
        Process, Setup, Storage, encode, eventually, field,
        receiver::{Answer, Receiver, SECRET},
        seeds,
    },
};

/// A receiver, and the setup of a node with the webhook `hook` for it.
async fn hooked(postgres: &Postgres, more: &str) -> (Receiver, Setup) {
    let receiver = Receiver::start(SECRET).await;
    let setup = Setup::new().on(&Storage::embedded()).flag("database", postgres.url());
    let setup = setup.config(&receiver.table("hook", more)).await;
    (receiver, setup)
}

async fn delivered_by(node: &Process) -> f64 {
    node.webhook_metric("events_total", "hook").await
}

/// Posts, and gives the node that delivers that post.
async fn deliverer(nodes: &[Process; 2], post: &str) -> usize {
    let counts = async || [delivered_by(&nodes[0]).await, delivered_by(&nodes[1]).await];
    let before = counts().await;
    nodes[0].publish("ada", post).await;
    eventually("a node delivers", async || counts().await != before).await;
    usize::from(counts().await[0] == before[0])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wait_on_one_node_ends_with_a_commit_on_another_whose_cursor_it_took() {
    let postgres = Postgres::start();
    let setup = Setup::new().on(&Storage::embedded()).flag("database", postgres.url());
    let nodes = [setup.spawn().await, setup.spawn().await];
    let (_, cursor) = nodes[0].events_after(None, "").await;
    let path = format!("/v1/events?types=post.created&wait=60s&after={}", encode(&cursor));
    let (page, _) = tokio::join!(nodes[1].get(&path), async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        nodes[0].publish("ada", "p").await
    });
    assert_eq!(page.is(200)["items"], json!(nodes[0].events("types=post.created").await));
}

#[tokio::test(flavor = "multi_thread")]
async fn one_node_delivers_outside_the_log_and_hands_over_its_place_and_its_pause_when_it_stops() {
    let postgres = Postgres::start();
    let (receiver, setup) = hooked(&postgres, "types = ['post.created']").await;
    let mut nodes = [setup.spawn().await, setup.spawn().await];
    let first = deliverer(&nodes, "first").await;
    for number in 0..30 {
        nodes[number % 2].publish("ada", &format!("p{number}")).await;
    }
    let commits = postgres.sql("postgres", "SELECT count(*) FROM log");
    nodes[1 - first].until_saved("hook").await;
    assert_eq!(postgres.sql("postgres", "SELECT count(*) FROM log"), commits);
    assert_eq!([delivered_by(&nodes[first]).await, delivered_by(&nodes[1 - first]).await], [31.0, 0.0]);

    receiver.answer(Answer::WithHeader(503, "retry-after", "4".into()));
    nodes[0].publish("ada", "last").await;
    until_said(&nodes[first], "1 in a row").await;
    receiver.answer(Answer::Status(200));
    nodes[first].signal("TERM");
    assert!(nodes[first].exit().await.success());
    until_said(&nodes[1 - first], "works again").await;
    assert_eq!(receiver.accepted(), nodes[1 - first].events("types=post.created").await);
    let [.., refused, accepted] = &receiver.received()[..] else { unreachable!() };
    assert!(accepted.at - refused.at >= Duration::from_secs(4));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_was_frozen_past_its_lease_sends_nothing_when_it_wakes() {
    let postgres = Postgres::start();
    let (receiver, setup) = hooked(&postgres, "types = ['post.created']").await;
    let nodes = [setup.spawn().await, setup.spawn().await];
    let first = deliverer(&nodes, "before").await;
    let (frozen, other) = (&nodes[first], &nodes[1 - first]);
    other.until_saved("hook").await;
    frozen.signal("STOP");
    other.publish("ada", "meanwhile").await;
    receiver.until_post("meanwhile").await;
    frozen.signal("CONT");
    frozen.publish("ada", "after").await;
    frozen.until_saved("hook").await;
    assert_eq!(field(&receiver.accepted().into(), "post"), ["before", "meanwhile", "after"]);
    assert_eq!(delivered_by(frozen).await, 1.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_receiver_that_fails_at_random_gets_every_event_in_order_while_nodes_are_killed() {
    let postgres = Postgres::start();
    let (receiver, setup) = hooked(&postgres, "timeout = '500ms'").await;
    receiver.fail_at_random(seeds(1).start);
    let mut nodes = [setup.spawn().await, setup.spawn().await];
    for round in 0..3 {
        for number in 0..16 {
            let post = format!("p{round}-{number}");
            nodes[number % 2].publish("ada", &post).await;
            nodes[1 - number % 2].react(&post, "like", &format!("fan{number}")).await;
        }
        receiver.until_post(&format!("p{round}-8")).await;
        // The other has delivered nothing since it started.
        let victim = usize::from(delivered_by(&nodes[0]).await < delivered_by(&nodes[1]).await);
        nodes[victim].kill().await;
        nodes[victim] = setup.spawn().await;
    }
    nodes[0].publish("ada", "last").await;
    receiver.until_post("last").await;
    receiver.assert_got_in_order(&nodes[1].events("").await);
    assert!(receiver.received().iter().any(|request| !request.was_accepted));
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_restore_under_a_running_node_delivery_goes_on_from_the_backups_place() {
    let mut postgres = Postgres::start();
    let (receiver, setup) = hooked(&postgres, "types = ['post.created']").await;
    let node = setup.spawn().await;
    for (post, script) in [("kept", "cp -a data backup"), ("undone", "rm -r data && mv backup data")] {
        node.publish("ada", post).await;
        receiver.until_post(post).await;
        node.until_saved("hook").await;
        postgres.stop();
        output_of(Command::new("sh").current_dir(postgres.home.path()).args(["-c", script])).unwrap();
        postgres.restart();
        eventually("the node is ready", async || node.get("/readyz").await.succeeded()).await;
    }
    node.publish("ada", "new").await;
    receiver.until_post("new").await;
    assert_eq!(field(&receiver.accepted().into(), "post"), ["kept", "undone", "new"]);
    assert_eq!(node.webhook_metric("gaps_total", "hook").await, 0.0);
}
