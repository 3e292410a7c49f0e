//! When PostgreSQL fails, requests get a 503 and never a wrong answer, and nodes recover by themselves.

use std::process::Command;

use serde_json::json;

use crate::{
    servers::{Flow, PgBouncer, Postgres, Proxy, Redis, Trap, process::output_of},
    service::{
        Expect, Service, assert_no_password, clients, node, servers, until_delivered, until_inbox_serves,
    },
    support::{Client, History, Mix, eventually, seeds},
};

async fn assert_unavailable(node: &Client) {
    let write = node.post("/v1/posts", json!({"author": "nobody"}));
    let (read, write, ready) = tokio::join!(node.get("/v1/users/reader-0/feed"), write, node.get("/readyz"));
    for reply in [read, write, ready] {
        reply.problem(503);
        assert_no_password(&reply.text);
    }
    node.get("/healthz").await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_acknowledged_is_lost_when_postgres_crashes_even_if_its_default_is_not_to_flush() {
    let (mut postgres, redis) = (
        Postgres::start_with(&["fsync=off", "synchronous_commit=off", "wal_writer_delay=10s"]),
        Redis::start(),
    );
    let mut service = Service::start(&postgres.url(), &redis.url(), Expect::Retries).await;
    postgres.crash();
    assert_unavailable(&service.nodes[0]).await;
    postgres.restart();
    service.goes_on().await;
    postgres.stop();
    postgres.restart();
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_postgres_does_not_answer_says_so_and_serves_nothing_stale() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(postgres.port).await;
    let setups =
        [proxy.in_url(&postgres.url()), postgres.url()].map(|database| node(&database, &redis.url()));
    let mut service = Service::of(setups, Expect::Retries).await;
    proxy.set(Flow::Hung);
    assert_unavailable(&service.nodes[0]).await;
    proxy.set(Flow::Open);
    service.goes_on().await;
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn connections_that_were_cut_while_idle_fail_no_request() {
    let (postgres, redis) = servers();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    for turn in 0..3 {
        let author = format!("author-{turn}");
        node.publish(&author, &author).await;
        assert_eq!(node.feed(&author).await, [author]);
        let end = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name = 'fanline'";
        assert_ne!(postgres.sql("postgres", end), "0");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_cut_during_commit_gives_an_unknown_outcome_and_a_retry_makes_one_post() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(postgres.port).await;
    let cut = node(&proxy.in_url(&postgres.url()), &redis.url()).spawn().await;
    let other = node(&postgres.url(), &redis.url()).spawn().await;
    cut.follow("ada", "bo").await;
    for (id, trap, retried) in [("kept", Trap::LoseReply, 200), ("lost", Trap::LoseRequest, 201)] {
        let post = json!({"id": id, "author": "bo"});
        proxy.lay(b"COMMIT\0", trap);
        let reply = cut.post("/v1/posts", post.clone()).await;
        assert_eq!(reply.problem(503), "outcome_unknown");
        assert!(reply.text.contains("outcome is unknown"), "{reply}");
        assert_eq!(cut.feed("ada").await, ["kept"]);
        cut.post("/v1/posts", post).await.is(retried);
    }
    assert_eq!(other.feed("ada").await, ["lost", "kept"]);
    assert_eq!(other.user("bo").await["posts"], 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_while_commits_are_cut() {
    let (postgres, redis) = servers();
    let proxy = Proxy::to(postgres.port).await;
    let service = Service::start(&proxy.in_url(&postgres.url()), &redis.url(), Expect::Retries).await;
    for trap in [Trap::LoseReply, Trap::LoseRequest].repeat(20) {
        proxy.lay(b"COMMIT\0", trap);
        eventually("a commit is cut", async || proxy.has_sprung()).await;
    }
    proxy.set(Flow::Cut);
    assert_unavailable(&service.nodes[0]).await;
    proxy.set(Flow::Open);
    service.recovers().await;
}

/// A trigger raises the error of a full disk, since making a small disk needs root.
#[tokio::test(flavor = "multi_thread")]
async fn with_no_room_to_write_reads_go_on_and_writes_resume_later() {
    let (postgres, redis) = servers();
    let service = Service::start(&postgres.url(), &redis.url(), Expect::Retries).await;
    let fill = "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER no_room AFTER INSERT ON log EXECUTE FUNCTION no_room()";
    postgres.sql("postgres", fill);
    for node in &service.nodes {
        let reply = node.post("/v1/posts", json!({"id": "refused", "author": "author-0"})).await;
        assert_eq!(reply.problem(503), "unavailable");
        node.get("/v1/posts/refused").await.problem(404);
        assert!(!node.feed("reader-0").await.is_empty());
    }
    postgres.sql("postgres", "DROP TRIGGER no_room ON log");
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_restore_pages_match_the_backup_though_redis_and_the_nodes_are_newer() {
    let (mut postgres, redis) = servers();
    let nodes = [
        node(&postgres.url(), &redis.url()).spawn().await,
        node(&postgres.url(), &redis.url()).spawn().await,
    ];
    let mut history = History::new(seeds(1).start, Mix::Notifications, clients(&nodes));
    history.retries = true;
    let live_on = async |history: &mut History, post: &str| {
        history.run(120).await;
        nodes[0].publish("author", post).await;
        until_inbox_serves(&nodes[0], "reader").await;
        for user in &history.users {
            nodes[1].page(user, "").await;
        }
        until_delivered(&nodes[0]).await;
        history.check_all().await;
    };
    let in_home = |postgres: &Postgres, script| {
        output_of(Command::new("sh").current_dir(postgres.home.path()).args(["-c", script])).unwrap()
    };
    nodes[0].follow("reader", "author").await;
    live_on(&mut history, "before").await;
    postgres.stop();
    in_home(&postgres, "cp -a data backup");
    postgres.restart();
    let backed_up = history.model.clone();
    live_on(&mut history, "undone").await;

    postgres.stop();
    in_home(&postgres, "rm -r data && mv backup data");
    postgres.restart();
    history.rewind(backed_up);
    history.check_all().await;
    assert_eq!(nodes[0].feed("reader").await, ["before"]);
    live_on(&mut history, "after").await;
    for node in &nodes {
        assert_eq!(node.feed("reader").await, ["after", "before"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_work_through_pgbouncer_and_leave_nothing_in_its_backends() {
    let (postgres, redis) = servers();
    let pooler = PgBouncer::before(&postgres);
    let url = pooler.in_url(&postgres.url());
    Service::start(&url, &redis.url(), Expect::NoErrors).await.recovers().await;

    let client = fanline_store::postgres::Postgres::new(&url).unwrap().client().await.unwrap();
    let left = "SELECT name FROM pg_prepared_statements
                UNION SELECT name FROM pg_settings WHERE source = 'session' AND category NOT LIKE '%Formatting'
                                                     AND name <> 'application_name'";
    for _ in 0..10 {
        let names: Vec<String> =
            client.query_typed(left, &[]).await.unwrap().iter().map(|row| row.get(0)).collect();
        assert_eq!(names, [""; 0]);
    }
}
