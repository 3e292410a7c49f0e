//! What a node asks of its stores, counted and not timed.

use std::time::Duration;

use fanline_model::{Mark, Position, Ref, Time, UserId};
use fanline_store::{
    inbox::{Epoch, InboxLimits, InboxStore, Step, Watermark, redis::RedisInboxes},
    read::edges,
    sql::{Backend, Connection, Table, Value},
};
use serde_json::json;

use crate::{
    servers::{Postgres, Proxy, Redis},
    service::node,
    support::{eventually, ids},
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
async fn hybrid_asks_redis_about_a_reader_who_is_new_to_the_node_and_afterwards_only_if_its_cache_is_full() {
    for (memory, reads_inbox_again) in [("64MiB", false), ("256KiB", true)] {
        let (postgres, redis) = (Postgres::start(), Redis::start());
        let setup = node(&postgres.url(), &redis.url()).flag("inbox-size", 800).flag("memory", memory);
        let server = setup.stepped().start().await;
        let authors = || (0..200).map(|at| format!("author-{at}"));
        server.batch("follows", authors().map(|it| json!({"follower": "ada", "followee": it}))).await;
        server.batch("posts", authors().chain(authors()).map(|it| json!({"author": it}))).await;
        server.activate("ada").await;
        let server = server.stop().await.flag("strategy", "hybrid").start().await;
        eventually("Redis is trusted", async || server.engine().inboxes.read(UserId(1), 1).await.is_ok())
            .await;

        server.page("ada", "").await;
        assert_eq!(server.inbox_reads().await, 1);
        server.batch("posts", (0..200).map(|at| json!({"author": format!("stranger-{at}")}))).await;
        server.page("ada", "").await;
        assert_eq!(server.inbox_reads().await, 1 + u64::from(reads_inbox_again), "with {memory}");
        server.stop().await;
    }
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
        let pushes =
            readers.iter().zip(0..).flat_map(|(reader, at)| vec![(*reader, post); 5 + at % 17]).collect();
        store.advance(&Step { partition: 0, from: Some(at(turn)), to: at(turn + 1), pushes }).await.unwrap();
    }
    assert_eq!(store.read(active[0], ENTRIES).await.unwrap().unwrap().entries.len(), ENTRIES);
    let keys: Vec<String> = redis.run("KEYS *");
    assert_eq!(keys.len(), active.len() + ["watermark", "roster"].len());
    let bytes: usize =
        keys.iter().map(|key| redis.run::<usize>(&format!("MEMORY USAGE {key} SAMPLES 0"))).sum();
    assert!(
        bytes <= 25 * ENTRIES * active.len(),
        "{} bytes an entry",
        bytes as f64 / (ENTRIES * active.len()) as f64
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn redis_is_asked_only_about_readers_with_an_inbox_and_about_all_while_the_roster_is_lost() {
    let redis = Redis::start();
    let limits = InboxLimits { entries: 800, active_for: Duration::from_secs(600) };
    let store = RedisInboxes::connect(&redis.url(), "test", limits).await.unwrap();
    let readers: Vec<_> = (0..100).map(|at| UserId(at * 32)).collect();
    let post = Ref { key: Position(1).key(), author: UserId(9) };
    // Gives the inboxes that Redis was asked to push to, and those that it pushed to.
    let deliver = async |epoch| {
        let to = Watermark { epoch: Epoch(epoch), position: Position(1), seen: Mark::default() };
        let (from, pushes) =
            (store.watermark(0).await.unwrap(), readers.iter().map(|it| (*it, post)).collect());
        redis.run::<()>("CONFIG RESETSTAT");
        let appended = store.advance(&Step { partition: 0, from, to, pushes }).await.unwrap().unwrap();
        let calls = redis.info("cmdstat_rpushx").split(['=', ',']).nth(1).map_or(0, |it| it.parse().unwrap());
        (calls, appended)
    };
    let delete =
        |name| redis.run::<()>(&format!("DEL {}", redis.run::<Vec<String>>(&format!("KEYS *:{name}"))[0]));

    deliver(1).await;
    for reader in &readers[..10] {
        store.begin_build(*reader).await.unwrap().unwrap();
    }
    assert_eq!(deliver(1).await, (10, 10));
    delete("288");
    assert_eq!([deliver(1).await, deliver(1).await], [(10, 9), (9, 9)]);
    delete("roster");
    store.begin_build(readers[99]).await.unwrap().unwrap();
    assert_eq!([deliver(1).await, deliver(2).await], [(100, 10), (100, 10)]);
    store.begin_build(readers[50]).await.unwrap().unwrap();
    assert_eq!(deliver(2).await, (1, 1));
}

#[test]
fn statements_that_were_planned_for_an_empty_table_do_not_walk_it_once_it_has_grown() {
    const THINGS: Table = Table { name: "things", columns: &["a", "b"] };
    let postgres = Postgres::start_with(&["fsync=off", "autovacuum=off"]);
    let mut db = fanline_store::postgres::Postgres::new(&postgres.url()).unwrap().connect().unwrap();
    db.begin_migration().unwrap();
    db.script("CREATE TABLE things (a BIGINT PRIMARY KEY, b BIGINT); ANALYZE things").unwrap();
    db.commit().unwrap();
    let look_up = |db: &mut dyn Connection| {
        db.all_each("SELECT b FROM things WHERE a = $1", 1, &[7, 8], |_| ()).map(drop).unwrap();
    };
    let update = |db: &mut dyn Connection| db.update(&THINGS, 1, &[7i64, 0, 8, 0].map(Value::from)).unwrap();
    let rows_read = |db: &mut dyn Connection, work: &dyn Fn(&mut dyn Connection)| {
        let sql =
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'things'";
        let before = db.one(sql, &[], |row| row.int(0)).unwrap().unwrap();
        work(db);
        db.one(sql, &[], |row| row.int(0)).unwrap().unwrap() - before
    };
    update(&mut *db);
    look_up(&mut *db);

    db.script("BEGIN; INSERT INTO things SELECT n, n FROM generate_series(1, 10000) AS n").unwrap();
    assert_eq!(rows_read(&mut *db, &look_up), 2);
    db.expect_many_rows().unwrap();
    assert_eq!(rows_read(&mut *db, &update), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_share_of_delivery_reads_only_its_own_part_of_a_list_of_followers() {
    let (postgres, redis) = (Postgres::start(), Redis::start());
    let server = node(&postgres.url(), &redis.url()).stepped().start().await;
    server.publish("star", "p").await;
    server
        .batch("follows", (0..3_200).map(|at| json!({"follower": at.to_string(), "followee": "star"})))
        .await;
    let read = |db: &mut dyn Connection| {
        let sql = "SELECT CAST(sum(pg_stat_get_xact_tuples_returned(indexrelid)) AS BIGINT) FROM pg_index
                   WHERE indrelid = 'edges'::regclass";
        let before = db.one(sql, &[], |row| row.int(0))?.unwrap();
        let followers = edges::followers_in(db, &[UserId(1)], 8..=15)?.remove(0);
        Ok((followers, db.one(sql, &[], |row| row.int(0))?.unwrap() - before))
    };
    let (followers, entries_read) = server.engine().store.read(read).await.unwrap();
    assert!(followers.iter().all(|follower| (8..=15).contains(&(follower.0 % 32))));
    assert_eq!(followers.len(), 800);
    assert!((800..820).contains(&entries_read), "{entries_read}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_takes_one_commit_while_no_node_writes_and_short_turns_once_another_does() {
    let (postgres, redis) = (Postgres::start(), Redis::start());
    let setup = node(&postgres.url(), &redis.url()).flag("listen", "127.0.0.1:0").stepped();
    let (importer, other) = (setup.clone().start().await, setup.start().await);
    let commits_of_an_import = async |followee: &str| {
        let follows =
            Vec::from_iter((0..2_500).map(|at| json!({"follower": at.to_string(), "followee": followee})));
        let before = importer.metric("fanline_commits_total").await;
        importer.post("/v1/batch?import=true", json!({"follows": follows})).await.is(200);
        importer.metric("fanline_commits_total").await - before
    };
    assert_eq!([commits_of_an_import("ada").await, commits_of_an_import("bo").await], [1.0; 2]);
    other.publish("ada", "p").await;
    for followee in ["cy", "di"] {
        assert!(commits_of_an_import(followee).await > 1.0);
    }
}
