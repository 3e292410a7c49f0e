//! Whatever happens to one Redis server, no request fails and no page is wrong.

use std::time::Duration;

use crate::{
    crowd::Crowd,
    servers::{Flow, Postgres, Proxy, Redis, Trap},
    service::{DELIVERIES, Expect, Service, node, servers, until_delivered, until_inbox_serves, until_said},
    support::eventually,
};

async fn running() -> (Postgres, Redis, Service) {
    let (postgres, redis) = servers();
    let service = Service::start(&postgres.url(), &redis.url(), Expect::NoErrors).await;
    (postgres, redis, service)
}

fn number(redis: &Redis, field: &str) -> u64 {
    redis.info(field).parse().unwrap()
}

/// No fault does this to an inbox. It shows that the other tests' pages do come from inboxes.
#[tokio::test(flavor = "multi_thread")]
#[should_panic(expected = "a walk")]
async fn the_crowd_notices_entries_taken_out_of_inboxes() {
    let (postgres, redis) = servers();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    let mut crowd = Crowd::gather(vec![node.client.clone()], false, Default::default()).await;
    let take_newest = "for _, key in ipairs(redis.call('KEYS', '*[0-9]')) do
                           if redis.call('LLEN', key) > 2 then redis.call('RPOP', key) end
                       end";
    for _ in 0..6 {
        redis.query::<()>(::redis::cmd("EVAL").arg(take_newest).arg(0)).unwrap();
        crowd.goes_on().await;
    }
    crowd.stop_and_check().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_through_flushall() {
    let (_postgres, redis, mut service) = running().await;
    for _ in 0..2 {
        redis.run::<()>("FLUSHALL");
        service.goes_on().await;
    }
    service.recovers().await;
    assert_eq!(redis.info("cmdstat_scan") + &redis.info("cmdstat_keys"), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_through_script_flush() {
    let (_postgres, redis, mut service) = running().await;
    redis.run::<()>("CONFIG RESETSTAT");
    redis.run::<()>("SCRIPT FLUSH");
    service.goes_on().await;
    for node in service.recovers().await {
        assert!(!node.output().contains("NOSCRIPT"), "{}", node.output());
    }
    assert_ne!(redis.info("errorstat_NOSCRIPT"), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_while_redis_evicts_any_key() {
    let (_postgres, redis, mut service) = running().await;
    redis.run::<()>("CONFIG SET maxmemory-policy allkeys-lru");
    while number(&redis, "evicted_keys") < 100 {
        redis.run::<()>(&format!("CONFIG SET maxmemory {}", number(&redis, "used_memory") - 20_000));
        service.goes_on().await;
        redis.run::<()>("CONFIG SET maxmemory 0");
        service.goes_on().await;
    }
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_redis_takes_no_more_and_its_inboxes_go_on_serving() {
    let (_postgres, redis, mut service) = running().await;
    redis.run::<()>("CONFIG SET maxmemory-policy noeviction maxmemory 1");
    eventually("Redis refuses a write", async || !redis.info("errorstat_OOM").is_empty()).await;
    let (keys, served) = (redis.run::<u64>("DBSIZE"), service.nodes[0].inbox_reads().await);
    service.nodes[0].follow("newcomer", "author-0").await;
    service.nodes[0].page("newcomer", "").await;
    service.goes_on().await;
    assert!(service.nodes[0].inbox_reads().await > served);
    assert!(redis.run::<u64>("DBSIZE") <= keys);
    redis.run::<()>("CONFIG SET maxmemory 0");
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_while_redis_is_down_and_after_it_restarts_from_an_old_file() {
    let (_postgres, mut redis, mut service) = running().await;
    redis.run::<()>("SAVE");
    service.inboxes_serve().await;
    redis.kill();
    service.goes_on().await;
    redis.restart();
    assert!(number(&redis, "rdb_last_load_keys_loaded") > 32);
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_while_redis_is_frozen() {
    let (_postgres, redis, mut service) = running().await;
    redis.process().signal("STOP");
    until_said(&service.nodes[0], "is unavailable").await;
    service.goes_on().await;
    redis.process().signal("CONT");
    until_said(&service.nodes[0], "is back").await;
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reads_stop_going_to_a_redis_that_hangs_or_is_slow_until_it_is_well() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(redis.port).await;
    let node = node(&postgres.url(), &proxy.in_url(&redis.url())).spawn().await;
    node.publish("ada", "p").await;
    for (flow, most_tries) in [(Flow::Hung, 1), (Flow::Delayed(Duration::from_millis(60)), 5)] {
        until_inbox_serves(&node, "ada").await;
        redis.run::<()>("CONFIG RESETSTAT");
        proxy.set(flow);
        for _ in 0..30 {
            assert_eq!(node.feed("ada").await, ["p"]);
        }
        proxy.set(Flow::Open);
        until_inbox_serves(&node, "ada").await;
        // Only a read runs LRANGE, and the last of them is the one that just served.
        let stats = redis.info("cmdstat_lrange");
        let reads: u64 = stats.trim_start_matches("calls=").split(',').next().unwrap().parse().unwrap();
        assert!(reads <= most_tries + 1, "{reads} reads went to Redis");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_step_whose_reply_is_lost_is_applied_once() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(redis.port).await;
    let mut service = Service::start(&postgres.url(), &proxy.in_url(&redis.url()), Expect::NoErrors).await;
    // A step that pushes has a watermark's key and then references, each after this MessagePack byte.
    for _ in 0..3 {
        proxy.lay(b"\r\n\xb4", Trap::LoseReply);
        eventually("a reply is lost", async || proxy.has_sprung()).await;
        for key in redis.run::<Vec<String>>("KEYS *:[0-9]*[0-9]") {
            let entries: Vec<Vec<u8>> = redis.try_run(&format!("LRANGE {key} 0 -1")).unwrap();
            assert_eq!(
                entries.iter().collect::<std::collections::HashSet<_>>().len(),
                entries.len(),
                "{key}"
            );
        }
        service.goes_on().await;
    }
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_step_that_dies_halfway_voids_its_partition() {
    let (postgres, redis) = servers();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    node.follow("ada", "bo").await;
    node.publish("bo", "p1").await;
    node.publish("bo", "p2").await;
    until_inbox_serves(&node, "ada").await;
    until_delivered(&node).await;

    // The next step dies at its push, and the inbox then comes back without that post.
    let [inbox] = &redis.run::<Vec<String>>("KEYS *[0-9]")[..] else { panic!("only ada has an inbox") };
    redis.run::<()>(&format!("COPY {inbox} saved"));
    redis.run::<()>(&format!("SET {inbox} not-a-list"));
    let delivered = node.metric(DELIVERIES).await;
    node.publish("bo", "p3").await;
    until_delivered(&node).await;
    assert_eq!(node.metric(DELIVERIES).await, delivered);
    redis.run::<()>(&format!("RENAME saved {inbox}"));

    let served = node.inbox_reads().await;
    assert_eq!(node.feed("ada").await, ["p3", "p2", "p1"]);
    assert_eq!(node.inbox_reads().await, served);
    until_inbox_serves(&node, "ada").await;
    assert_eq!(node.feed("ada").await, ["p3", "p2", "p1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn two_installations_share_a_redis() {
    let (postgres, redis) = servers();
    let mut installations = vec![];
    for name in ["first", "second"] {
        let node = node(&postgres.create_database(name), &redis.url()).spawn().await;
        node.follow("ada", "bo").await;
        node.publish("bo", "old").await;
        until_delivered(&node).await;
        until_inbox_serves(&node, "ada").await;
        installations.push((name, node));
    }
    for (name, node) in &installations {
        node.publish("bo", name).await;
        until_delivered(node).await;
    }
    for (name, node) in &installations {
        let served = node.inbox_reads().await;
        assert_eq!(node.feed("ada").await, [*name, "old"]);
        assert_eq!((node.inbox_reads().await, node.metric(DELIVERIES).await), (served + 1, 1.0));
    }
}
