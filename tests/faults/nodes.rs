//! Nodes that die, freeze or are swamped, and how the others share their work.

use fanline_store::postgres::Postgres as Database;
use futures_util::FutureExt;
use serde_json::json;

use crate::{
    servers::{Flow, Postgres, Proxy, Trap},
    service::{
        DELIVERIES, Expect, LAG, Service, node, servers, until_delivered, until_inbox_serves,
        until_inboxes_serve, until_said,
    },
    support::{Client, Process, encode, eventually, ids},
};

/// A session that holds the log's lock, and is busy enough that no node ends it.
async fn hold_log_lock(postgres: &Postgres) -> impl FnOnce() {
    let client = Database::new(&postgres.url()).unwrap().client().await.unwrap();
    client
        .batch_execute(
            "SET application_name = holder; BEGIN; SELECT FROM locks WHERE name = 'log' FOR UPDATE",
        )
        .await
        .unwrap();
    tokio::spawn(async move { client.batch_execute("SELECT pg_sleep(60)").await });
    let end = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'holder'";
    move || drop(postgres.sql("postgres", end))
}

/// Gives `author` 64 followers with inboxes, two in each partition.
async fn gather_followers(node: &Client) {
    node.publish("author", "first").await;
    let fans: Vec<_> = (0..64).map(|at| format!("fan-{at}")).collect();
    node.batch("follows", fans.iter().map(|fan| json!({"follower": fan, "followee": "author"}))).await;
    until_delivered(node).await;
    for some in fans.chunks(16) {
        until_inboxes_serve(node, some).await;
    }
}

/// Posts once, and gives the deliveries that each node made of it.
async fn deliveries_of_a_post(nodes: &[Process]) -> Vec<f64> {
    let counts =
        async || futures_util::future::join_all(nodes.iter().map(|node| node.metric(DELIVERIES))).await;
    let before = counts().await;
    nodes[0].post("/v1/posts", json!({"author": "author"})).await.is(201);
    let made = async || counts().await.iter().zip(&before).map(|(now, then)| now - then).collect::<Vec<_>>();
    eventually("each follower gets the post once", async || made().await.iter().sum::<f64>() == 64.0).await;
    made().await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_on_one_node_is_in_the_next_read_on_the_other_and_cursors_cross_over() {
    let (postgres, redis) = servers();
    let hybrid = || node(&postgres.url(), &redis.url()).flag("strategy", "hybrid");
    let nodes = [hybrid().spawn().await, hybrid().spawn().await];
    for turn in 0..20 {
        let (writer, reader) = (&nodes[turn % 2], &nodes[1 - turn % 2]);
        let (author, old, new) = (format!("author-{turn}"), format!("old-{turn}"), format!("new-{turn}"));
        writer.publish(&author, &old).await;
        writer.follow("ada", &author).await;
        let head = encode(reader.page("ada", "").await["head"].as_str().unwrap());
        writer.publish(&author, &new).await;
        let page = reader.page("ada", "limit=1").await;
        assert_eq!(ids(&page), [&*new]);
        let next = encode(page["next"].as_str().unwrap());
        assert_eq!(ids(&writer.page("ada", &format!("cursor={next}")).await), [&*old]);
        assert_eq!(ids(&writer.page("ada", &format!("since={head}")).await), [&*new]);
        writer.patch(&format!("/v1/posts/{new}"), json!({"text": "edited"})).await.ok();
        assert_eq!(reader.page("ada", "").await["items"][0]["text"], "edited");
        writer.delete_post(&new).await;
        assert_eq!(reader.feed("ada").await, [old]);
        writer.unfollow("ada", &author).await;
        assert!(reader.feed("ada").await.is_empty());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_acknowledged_is_lost_when_nodes_are_killed() {
    let (postgres, redis) = servers();
    let mut service = Service::start(&postgres.url(), &redis.url(), Expect::Retries).await;
    for victim in [0, 1, 0, 1] {
        service.nodes[victim].kill().await;
        service.goes_on().await;
        service.start_again(victim).await;
    }
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn delivery_is_spread_over_the_nodes_and_taken_over_from_one_that_dies() {
    let (postgres, redis) = servers();
    let mut nodes = [
        node(&postgres.url(), &redis.url()).spawn().await,
        node(&postgres.url(), &redis.url()).spawn().await,
    ];
    gather_followers(&nodes[0]).await;
    eventually("each node makes half", async || deliveries_of_a_post(&nodes).await == [32.0, 32.0]).await;
    nodes[1].kill().await;
    assert_eq!(deliveries_of_a_post(&nodes[..1]).await, [64.0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn delivery_is_taken_over_from_a_node_that_reaches_redis_but_not_postgres() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(postgres.port).await;
    let well = node(&postgres.url(), &redis.url()).spawn().await;
    let _cut_off = node(&proxy.in_url(&postgres.url()), &redis.url()).spawn().await;
    gather_followers(&well).await;
    proxy.set(Flow::Cut);
    assert_eq!(deliveries_of_a_post(&[well]).await, [64.0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_node_reports_the_lag_whichever_took_the_post_and_whenever_it_started() {
    let (postgres, redis) = servers();
    let start = async || node(&postgres.url(), &redis.url()).spawn().await;
    let mut nodes = vec![start().await, start().await];
    nodes[0].follow("ada", "bo").await;
    nodes[0].publish("bo", "delivered").await;
    until_inbox_serves(&nodes[1], "ada").await;
    until_delivered(&nodes[0]).await;

    redis.run::<()>("CONFIG SET maxmemory-policy noeviction maxmemory 1");
    let before = std::time::Instant::now();
    nodes[0].publish("bo", "held up").await;
    let after = std::time::Instant::now();
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    nodes.push(start().await);
    for (at, node) in nodes.iter().enumerate() {
        let (least, lag) = (after.elapsed().as_secs_f64(), node.metric(LAG).await);
        assert!(
            (least - 0.01..before.elapsed().as_secs_f64() + 0.01).contains(&lag),
            "node {at}: {lag}, not {least}"
        );
    }
    redis.run::<()>("CONFIG SET maxmemory 0");
    for node in &nodes {
        until_delivered(node).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn writes_go_on_past_a_node_frozen_with_the_logs_lock_and_it_is_exact_when_it_resumes() {
    let (postgres, redis) = servers();
    let setups = ["frozen", "other"]
        .map(|name| node(&format!("{}?application_name={name}", postgres.url()), &redis.url()));
    let mut service = Service::of(setups, Expect::Retries).await;
    // The node's next commit is held open, lock taken, for as long as the gate has a row.
    let gate = "CREATE TABLE gate AS SELECT 1;
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN WHILE EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.1); END LOOP; RETURN NULL; END';
        CREATE TRIGGER wait AFTER INSERT ON log WHEN (current_setting('application_name') = 'frozen')
            EXECUTE FUNCTION wait()";
    postgres.sql("postgres", gate);
    let held = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    eventually("the node holds the lock", async || postgres.sql("postgres", held) == "1").await;
    service.nodes[0].signal("STOP");
    postgres.sql("postgres", "DELETE FROM gate");
    until_said(&service.nodes[1], "stalled while it held the log's lock").await;
    service.nodes[1].publish("another", "meanwhile").await;
    service.goes_on().await;
    service.nodes[0].signal("CONT");
    assert_eq!(service.nodes[0].feed("another").await, ["meanwhile"]);
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn writes_go_on_past_a_node_that_stalls_in_the_middle_of_a_message() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(postgres.port).await;
    let stalled = node(&proxy.in_url(&postgres.url()), &redis.url()).spawn().await;
    let other = node(&postgres.url(), &redis.url()).spawn().await;
    stalled.publish("bo", "first").await;
    proxy.lay(b"the bait", Trap::StallMidMessage);
    let overtake = async {
        eventually("the node stalls", async || proxy.has_sprung()).await;
        other.publish("bo", "overtaking").await;
    };
    tokio::join!(stalled.publish_with("bo", "stalled", json!({"text": "the bait"})), overtake);
    assert!(other.output().contains("stalled while it held the log's lock"));
    let mut feed = other.feed("bo").await;
    feed.sort();
    assert_eq!(feed, ["first", "overtaking", "stalled"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_queue_of_writes_refuses_more_at_once_while_reads_go_on() {
    let (postgres, redis) = servers();
    let server = node(&postgres.url(), &redis.url()).start().await;
    server.publish("bo", "before").await;
    let release = hold_log_lock(&postgres).await;
    // Straight into the queue: so many requests at once would take more sockets than a test may have.
    let queue = || server.engine().store.write(|_| Ok(()));
    eventually("the queue stays full", async || {
        let queued = (0..100_000).take_while(|_| queue().now_or_never().is_none()).count();
        assert!(queued < 100_000, "the queue has no bound");
        queued == 0
    })
    .await;
    assert_eq!(server.post("/v1/posts", json!({"author": "bo"})).await.problem(503), "overloaded");
    assert_eq!(server.feed("bo").await, ["before"]);
    release();
    let post = json!({"id": "after", "author": "bo"});
    eventually("writes are taken", async || server.post("/v1/posts", post.clone()).await.succeeded()).await;
    assert_eq!(server.feed("bo").await, ["after", "before"]);
    server.stop().await;
}
