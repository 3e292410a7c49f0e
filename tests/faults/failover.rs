//! Redis under Sentinel and as a Cluster.

use std::time::Duration;

use fanline_model::{Mark, Position};
use fanline_store::inbox::{
    Epoch, InboxLimits, InboxStore, PARTITIONS, Step, Watermark, redis::RedisInboxes,
};

use crate::{
    servers::{Cluster, Flow, Postgres, Proxy, Redis, Sentinel, process::free_port, redis::PASSWORD},
    service::{Expect, Service, assert_refused, node},
    support::eventually,
};

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_through_a_sentinel_failover_to_a_replica_that_lags() {
    let postgres = Postgres::start();
    let mut primary = Redis::start_with("redis-server", "repl-diskless-sync-delay 0", &[]);
    let replication = Proxy::to(primary.port).await;
    let settings = format!("replicaof 127.0.0.1 {}\nmasterauth {PASSWORD}", replication.port);
    let replica = Redis::start_with("redis-server", &settings, &[]);
    eventually("the replica is in step", async || replica.info("master_link_status") == "up").await;
    let sentinel = Sentinel::watching(primary.port, "");
    // Nothing listens where the first Sentinel should be.
    let url = format!(
        "redis+sentinel://:{PASSWORD}@127.0.0.1:{},127.0.0.1:{}/feeds/2",
        free_port(),
        sentinel.0.port
    );
    let mut service = Service::start(&postgres.url(), &url, Expect::NoErrors).await;
    eventually("the Sentinel knows the replica", async || sentinel.knows_a_working_replica()).await;

    replication.set(Flow::Hung);
    service.inboxes_serve().await;
    let offset = |redis: &Redis| redis.info("master_repl_offset").parse::<u64>().unwrap();
    assert!(offset(&replica) < offset(&primary) && !replica.info("db2").is_empty());
    primary.kill();
    eventually("the replica takes over", async || replica.info("role") == "master").await;
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_through_a_cluster_failover() {
    let (postgres, mut cluster) = (Postgres::start(), Cluster::start());
    let service = Service::start(&postgres.url(), &cluster.url(), Expect::NoErrors).await;
    // It is also the only node that the URL names.
    cluster.nodes[0].kill();
    eventually("the replica takes over", async || cluster.nodes[3].info("role") == "master").await;
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_while_slots_migrate() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start());
    let mut service = Service::start(&postgres.url(), &cluster.url(), Expect::NoErrors).await;
    let source = &cluster.nodes[1];
    let watermarks: Vec<String> = source.run("KEYS *watermark");
    assert!(watermarks.len() >= PARTITIONS / 3);
    let slots: Vec<u16> =
        watermarks.iter().map(|key| source.run(&format!("CLUSTER KEYSLOT {key}"))).collect();
    for (at, (slot, watermark)) in slots.iter().zip(&watermarks).enumerate() {
        cluster.begin_migration(*slot, 1, 2);
        // Of some slots the watermark goes first, of some the inboxes, and of some nothing yet.
        let keys: Vec<String> = source.run(&format!("CLUSTER GETKEYSINSLOT {slot} 1000"));
        for key in keys.iter().filter(|key| at % 3 == usize::from(*key == watermark)) {
            cluster.move_key(key, 1, 2);
        }
    }
    service.goes_on().await;
    eventually("a call is turned away", async || !source.info("errorstat_TRYAGAIN").is_empty()).await;
    slots.iter().for_each(|slot| cluster.finish_migration(*slot, 1, 2));
    service.recovers().await;
    assert_eq!(source.run::<Vec<String>>("KEYS *watermark"), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frozen_shard_cuts_off_only_its_own_partitions() {
    let cluster = Cluster::start();
    let limits = InboxLimits { entries: 8, active_for: Duration::from_secs(60) };
    let store = RedisInboxes::connect(&cluster.url(), "one", limits).await.unwrap();
    let reached = async || {
        let all = futures_util::future::join_all((0..PARTITIONS).map(|partition| store.watermark(partition)));
        all.await.iter().filter(|watermark| watermark.is_ok()).count()
    };
    assert_eq!(reached().await, PARTITIONS);
    // The second of three equal shards has ten partitions.
    cluster.nodes[1].process().signal("STOP");
    for _ in 0..20 {
        assert_eq!(reached().await, PARTITIONS - 10);
        assert_eq!(store.share(1).await.unwrap().nodes, 1);
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    // Following a slot to its new shard must not make the other partitions wait for the frozen one.
    let start = Watermark { epoch: Epoch(1), position: Position(1), seen: Mark::default() };
    store.advance(&Step { partition: PARTITIONS - 1, from: None, to: start, pushes: vec![] }).await.unwrap();
    let source = &cluster.nodes[2];
    let slot = source.run(&format!("CLUSTER KEYSLOT {}", source.run::<String>("RANDOMKEY")));
    cluster.begin_migration(slot, 2, 0);
    cluster.finish_migration(slot, 2, 0);
    eventually("the slot is found again", async || {
        let reached = reached().await;
        assert!(reached >= PARTITIONS - 11, "only {reached} partitions are reached");
        reached == PARTITIONS - 10
    })
    .await;
    cluster.nodes[1].process().signal("CONT");
    eventually("the shard is back", async || reached().await == PARTITIONS).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_url_for_the_wrong_kind_of_redis_is_refused() {
    let (postgres, cluster, single) = (Postgres::start(), Cluster::start(), Redis::start());
    let sentinel = Sentinel::watching(single.port, "");
    for (url, words) in [
        (cluster.nodes[1].url(), "redis+cluster://"),
        (single.url().replace("redis://", "redis+cluster://"), "not the kind of server"),
        (single.url().replace("redis://", "redis+sentinel://") + "/feeds", "not the kind of server"),
        (sentinel.0.url(), "not the kind of server"),
        (sentinel.0.url().replace("redis://", "redis+sentinel://") + "/other", "no primary of that name"),
        (cluster.url().replace(PASSWORD, "wrong"), "password"),
    ] {
        assert_refused(node(&postgres.url(), &url), words).await;
    }
}
