//! A copy of a database keeps apart from the original in a shared Redis, and the nodes of one service do not.

use std::{collections::BTreeSet, path::Path, process::Command};

use crate::{
    servers::{
        PgBouncer, Postgres, Redis,
        process::{Home, output_of, program},
    },
    service::{DELIVERIES, node, servers, until_delivered, until_inbox_serves},
    support::{Process, Setup, Storage, eventually},
};

const BUILDS: &str = "fanline_inbox_builds_total";

/// The prefixes under which something has been delivered.
fn namespaces(redis: &Redis) -> BTreeSet<String> {
    let watermarks: Vec<String> = redis.run("KEYS *:watermark");
    watermarks.iter().map(|key| key.split_once('{').unwrap().0.to_owned()).collect()
}

/// A node on which ada, who has an inbox, follows bo, who has posted `old`.
async fn in_use(setup: Setup) -> Process {
    let node = setup.spawn().await;
    node.follow("ada", "bo").await;
    node.publish("bo", "old").await;
    until_delivered(&node).await;
    until_inbox_serves(&node, "ada").await;
    node
}

async fn assert_inbox_gives(node: &Process, posts: &[&str]) {
    until_delivered(node).await;
    let served = node.inbox_reads().await;
    assert_eq!(node.feed("ada").await, posts);
    assert_eq!(node.inbox_reads().await, served + 1, "the page was pulled");
}

/// Starts the copy's nodes, which come to share one new namespace, while the original's inbox stays whole.
async fn assert_copy_keeps_apart(redis: &Redis, original: &Process, copy: &[Setup]) {
    let builds = original.metric(BUILDS).await;
    original.publish("bo", "first").await;
    until_delivered(original).await;
    let nodes = futures_util::future::join_all(copy.iter().map(Setup::spawn)).await;
    nodes[0].publish("bo", "staged").await;
    eventually("the copy has keys of its own", async || {
        assert_eq!(nodes[0].feed("ada").await, ["staged", "old"]);
        assert_inbox_gives(original, &["first", "old"]).await;
        namespaces(redis).len() > 1
    })
    .await;
    for node in &nodes {
        until_delivered(node).await;
        until_inbox_serves(node, "ada").await;
    }

    nodes[0].publish("bo", "staged-too").await;
    original.publish("bo", "second").await;
    for node in &nodes {
        assert_inbox_gives(node, &["staged-too", "staged", "old"]).await;
    }
    assert_inbox_gives(original, &["second", "first", "old"]).await;
    assert_eq!(original.metric(BUILDS).await, builds);
    let namespaces = Vec::from_iter(namespaces(redis));
    assert!(matches!(&namespaces[..], [one, other] if one.starts_with(other) || other.starts_with(one)));
}

/// `options` are those of pg_basebackup.
fn physical_copy(postgres: &Postgres, options: &[&str]) -> Postgres {
    let home = Home::create();
    let mut backup = home.command("pg_basebackup");
    backup.args(["-D", "data", "--no-sync", "--checkpoint=fast", "-d", &postgres.url()]);
    output_of(backup.args(options)).unwrap();
    Postgres::start_in(home, &["fsync=off"])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dump_loaded_into_another_database_keeps_apart() {
    let (postgres, redis) = servers();
    let original = in_use(node(&postgres.url(), &redis.url())).await;
    let (staging, dump) = (postgres.create_database("staging"), original.storage.scratch("dump.sql"));
    output_of(Command::new(program("pg_dump")).arg("-f").arg(&dump).arg(postgres.url())).unwrap();
    output_of(Command::new(program("psql")).args(["-Xq", "-f"]).arg(&dump).arg(&staging)).unwrap();
    assert_copy_keeps_apart(&redis, &original, &[(); 2].map(|()| node(&staging, &redis.url()))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dump_loaded_into_another_schema_keeps_apart() {
    let (postgres, redis) = servers();
    let original = in_use(node(&postgres.url(), &redis.url())).await;
    let mut pg_dump = Command::new(program("pg_dump"));
    let dump = output_of(pg_dump.args(["--schema=fanline_data", &postgres.url()])).unwrap();
    let renamed = original.storage.scratch("dump.sql");
    std::fs::write(
        &renamed,
        dump.replace("fanline_data", "fanline_data_staging") + "\nCREATE SCHEMA staging;",
    )
    .unwrap();
    output_of(Command::new(program("psql")).args(["-Xq", "-f"]).arg(&renamed).arg(postgres.url())).unwrap();
    let staging = postgres.url() + "?options=-csearch_path%3Dstaging";
    assert_copy_keeps_apart(&redis, &original, &[node(&staging, &redis.url())]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_physical_copy_keeps_apart() {
    let (postgres, redis) = servers();
    let original = in_use(node(&postgres.url(), &redis.url())).await;
    let staging = physical_copy(&postgres, &[]);
    assert_copy_keeps_apart(&redis, &original, &[node(&staging.url(), &redis.url())]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copied_sqlite_folder_keeps_apart_and_a_restarted_one_keeps_its_inboxes() {
    let redis = Redis::start();
    let on = |storage: &Storage| Setup::new().on(storage).flag("redis", redis.url()).flag("strategy", "push");
    let (live, staging) = (Storage::embedded(), Storage::embedded());
    in_use(on(&live)).await.kill().await;
    let copy = |from: &Path, to: &Path| output_of(Command::new("cp").arg("-a").arg(from).arg(to)).unwrap();
    copy(&live.data(), &staging.data());

    let original = on(&live).spawn().await;
    assert_copy_keeps_apart(&redis, &original, &[on(&staging)]).await;
    assert_eq!(original.metric(BUILDS).await, 0.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_share_their_keys_through_a_pooler_and_another_spelling_of_the_url() {
    let (postgres, redis) = servers();
    let pooler = PgBouncer::before(&postgres);
    let first = in_use(node(&postgres.url(), &redis.url())).await;
    let pooled = postgres.url().replace(&format!(":{}", postgres.port), &format!(":{}", pooler.port));
    let respelt = postgres.url().replace("127.0.0.1", "localhost") + "?options=-cTimeZone%3DAsia/Tokyo";
    let others = [node(&pooled, &redis.url()).spawn().await, node(&respelt, &redis.url()).spawn().await];

    // Only a node whose database holds the lease may announce itself.
    let announced = &redis.run::<Vec<String>>("KEYS *:nodes")[0];
    eventually("all three deliver", async || redis.run::<u64>(&format!("ZCARD {announced}")) == 3).await;
    first.publish("bo", "new").await;
    for node in &others {
        assert_inbox_gives(node, &["new", "old"]).await;
    }
    assert_eq!(namespaces(&redis).len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_keep_their_inboxes_through_a_failover_of_postgres() {
    let (mut primary, redis) = servers();
    let standby = physical_copy(&primary, &["--write-recovery-conf"]);
    let port = format!(":{}", primary.port);
    let url = primary.url().replace(&port, &format!("{port},127.0.0.1:{}", standby.port));
    let before = in_use(node(&url, &redis.url())).await;
    let (builds, deliveries) = (before.metric(BUILDS).await, before.metric(DELIVERIES).await);
    // A clean stop sends the standby everything.
    primary.stop();
    standby.sql("postgres", "SELECT pg_promote()");

    let after = node(&standby.url(), &redis.url()).spawn().await;
    after.publish("bo", "new").await;
    eventually("the first node is back", async || before.get("/readyz").await.status == 200).await;
    for node in [&after, &before] {
        assert_inbox_gives(node, &["new", "old"]).await;
    }
    assert_eq!(before.metric(BUILDS).await + after.metric(BUILDS).await, builds);
    assert_eq!(before.metric(DELIVERIES).await + after.metric(DELIVERIES).await, deliveries + 1.0);
    assert_eq!(namespaces(&redis).len(), 1);
}
