//! What a node asks of its stores, counted and not timed.

use std::time::Duration;

use fanline::{
    inbox::{Epoch, InboxLimits, InboxStore, Step, Watermark, redis::RedisInboxes},
    model::{Mark, Position, Ref, Time, UserId},
};

use crate::{
    servers::{Postgres, Proxy, Redis},
    service::node,
    support::ids,
};

#[tokio::test(flavor = "multi_thread")]
async fn a_warm_first_page_makes_one_redis_round_trip_and_no_query_but_the_catch_up() {
    let (postgres, redis) = (Postgres::start_with(&["fsync=off", "log_statement=all"]), Redis::start());
    let proxy = Proxy::to(redis.port).await;
    let setup = node(&postgres.url(), &proxy.in_url(&redis.url())).flag("inbox-size", 800);
    let server = setup.stepped().start().await;
    for at in 0..30 {
        server.follow("ada", &format!("author-{}", at % 10)).await;
        server.publish(&format!("author-{}", at % 10), &at.to_string()).await;
    }
    server.activate("ada").await;
    server.page("ada", "").await;

    let log = || std::fs::read_to_string(postgres.home.path().join("log")).unwrap();
    let logged = log().len();
    proxy.take_requests();
    for _ in 0..10 {
        assert_eq!(ids(&server.page("ada", "").await).len(), 20);
    }
    let requests = proxy.take_requests();
    assert_eq!(requests.iter().filter(|request| !request.contains("PING")).count(), 10, "{requests:?}");
    let log = log();
    let statements: Vec<_> = log[logged..].lines().filter(|line| line.contains("LOG: ")).collect();
    assert!(statements.len() >= 10);
    // A direct connection runs it as a named, prepared statement.
    assert!(
        statements.iter().all(|it| it.contains("execute s") && it.contains("FROM log")),
        "{statements:#?}"
    );
    server.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_inbox_takes_at_most_25_bytes_an_entry_and_an_inactive_follower_none() {
    const ENTRIES: usize = 800;
    let redis = Redis::start();
    let limits = InboxLimits { entries: ENTRIES, active_for: Duration::from_secs(600) };
    let store = RedisInboxes::connect(&redis.url(), "0123456789ab", limits).await.unwrap();
    let readers: Vec<_> = (1..=100).map(|at| UserId(at * 32)).collect();
    let active = &readers[..50];
    let at = |position| Watermark { epoch: Epoch(1), position: Position(position), seen: Mark::default() };
    store.advance(&Step { partition: 0, from: None, to: at(0), pushes: vec![] }).await.unwrap();
    for reader in active {
        let ticket = store.begin_build(*reader).await.unwrap().unwrap();
        store.finish_build(&ticket, &[], true).await.unwrap();
    }
    // Readers fill at different rates, so that their lists are in every phase of being trimmed.
    let post = Ref { key: Position(Time::now().0).key(), author: UserId(9) };
    for turn in 0..200 {
        let pushes = readers.iter().zip(0..).map(|(reader, at)| (*reader, vec![post; 5 + at % 17])).collect();
        store.advance(&Step { partition: 0, from: Some(at(turn)), to: at(turn + 1), pushes }).await.unwrap();
    }
    assert_eq!(store.read(active[0], ENTRIES).await.unwrap().unwrap().entries.len(), ENTRIES);
    let keys: Vec<String> = redis.run("KEYS *");
    assert_eq!(keys.len(), active.len() + 1);
    let bytes: usize =
        keys.iter().map(|key| redis.run::<usize>(&format!("MEMORY USAGE {key} SAMPLES 0"))).sum();
    assert!(
        bytes <= 25 * ENTRIES * active.len(),
        "{} bytes an entry",
        bytes as f64 / (ENTRIES * active.len()) as f64
    );
}
