//! PostgreSQL as people run it: with limits, standbys and several hosts.

use futures_util::future::join_all;
use serde_json::json;

use crate::{
    postgres_schema::{assert_takes_writes, node_on},
    servers::{
        Flow, Postgres, Proxy,
        postgres::{PASSWORD, USER},
        process::free_port,
    },
    service::{assert_refused, until_said},
    support::{Client, eventually},
};

fn url_with(ports: &[u16]) -> String {
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    format!("postgres://{USER}:{PASSWORD}@{}/postgres?connect_timeout=2", hosts.join(","))
}

/// As a managed service does at a full disk.
fn set_read_only(postgres: &Postgres, value: &str) {
    postgres.sql("postgres", &format!("ALTER SYSTEM SET default_transaction_read_only = {value}"));
    postgres.sql("postgres", "SELECT pg_reload_conf()");
}

fn cut_connections(postgres: &Postgres) {
    let cut =
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'fanline'";
    postgres.sql("postgres", cut);
}

async fn until_stored(node: &Client, id: &str) {
    let post = json!({"id": id, "author": "ada"});
    eventually("a write is taken", async || node.post("/v1/posts", post.clone()).await.succeeded()).await;
}

/// Reads that each need the database, all at once, beside some writes.
async fn burst(node: &Client, name: &str) {
    let reads = (0..100).map(async |at| assert!(node.feed(&format!("{name}-{at}")).await.is_empty()));
    let writes = (0..10).map(async |at| node.publish(name, &format!("{name}-{at}")).await);
    tokio::join!(join_all(reads), join_all(writes));
    assert_eq!(node.feed(name).await.len(), 10);
}

#[tokio::test(flavor = "multi_thread")]
async fn under_a_connection_limit_reads_and_writes_share_the_connections_that_there_are() {
    let postgres = Postgres::start();
    let proxy = Proxy::to(postgres.port).await;
    let url = postgres.create_role("limited", "");
    postgres.sql("postgres", "GRANT CREATE ON DATABASE postgres TO limited");
    // The delay makes queries overlap, so that the pool wants all its connections.
    proxy.set(Flow::Delayed(std::time::Duration::from_millis(2)));
    for limit in [6, 2] {
        postgres.sql("postgres", &format!("ALTER ROLE limited CONNECTION LIMIT {limit}"));
        let mut node = node_on(&proxy.in_url(&url)).spawn().await;
        // The readers take every connection before the writer has asked for one.
        join_all((0..100).map(async |at| node.feed(&format!("early-{at}")).await)).await;
        burst(&node, &format!("limit-{limit}")).await;
        until_said(&node, "too many connections").await;
        node.kill().await;
        cut_connections(&postgres);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_pools_size_bounds_a_nodes_connections() {
    let postgres = Postgres::start();
    let node = node_on(&postgres.url()).flag("pool-size", 1).spawn().await;
    burst(&node, "ada").await;
    let count = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'fanline'";
    let count: usize = postgres.sql("postgres", count).parse().unwrap();
    assert!((3..=4).contains(&count), "{count} connections");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frozen_first_host_is_passed_over_and_not_asked_again() {
    let postgres = Postgres::start();
    let frozen = Proxy::to(postgres.port).await;
    frozen.set(Flow::Hung);
    let node = node_on(&url_with(&[frozen.port, postgres.port])).spawn().await;
    burst(&node, "ada").await;
    assert_eq!(frozen.connections(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_node_moves_to_the_next_host_when_its_own_freezes() {
    let postgres = Postgres::start();
    let first = Proxy::to(postgres.port).await;
    let node = node_on(&url_with(&[first.port, postgres.port])).spawn().await;
    burst(&node, "before").await;
    first.set(Flow::Hung);
    eventually("the node is ready again", async || node.get("/readyz").await.succeeded()).await;
    burst(&node, "after").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_options_host_and_port_are_lists() {
    let postgres = Postgres::start();
    let with = |options: String| node_on(&format!("postgres://{USER}:{PASSWORD}@/postgres?{options}"));
    let (port, closed, socket) = (postgres.port, free_port(), postgres.home.path().display());
    assert_takes_writes(&*with(format!("host=127.0.0.1,localhost&port={closed},{port}")).spawn().await).await;
    let by_socket = with(format!("host={socket}/absent,{socket}&port={port}")).spawn().await;
    assert_eq!(by_socket.feed("fan").await, ["kept"]);
    assert_refused(with(format!("host=127.0.0.1&port={closed},{port}")), "one for each host").await;
    assert_refused(with(format!("host=127.0.0.1,&port={port}")), "not a name or an address").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_only_primary_serves_reads_after_a_reconnection_and_to_a_new_node() {
    let postgres = Postgres::start();
    let setup = node_on(&postgres.url());
    let node = setup.spawn().await;
    node.publish("ada", "before").await;
    set_read_only(&postgres, "on");
    cut_connections(&postgres);
    for node in [&node, &setup.spawn().await] {
        assert_eq!(node.feed("ada").await, ["before"]);
        let refused = node.post("/v1/posts", json!({"author": "ada"})).await;
        assert!(refused.problem(503) == "unavailable" && refused.text.contains("read-only"), "{refused}");
        node.get("/readyz").await.ok();
    }
    set_read_only(&postgres, "off");
    until_stored(&node, "after").await;
    assert_eq!(node.feed("ada").await, ["after", "before"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_standby_is_never_used_until_it_is_promoted() {
    let mut primary = Postgres::start();
    node_on(&primary.url()).spawn().await.publish("ada", "before").await;
    let standby = primary.standby();
    assert_refused(node_on(&standby.url()), "only standbys").await;
    let node = node_on(&url_with(&[standby.port, primary.port])).spawn().await;
    node.publish("ada", "replicated").await;
    eventually("the standby has it", async || standby.sql("postgres", "SELECT count(*) FROM posts") == "2")
        .await;

    primary.crash();
    node.get("/v1/users/ada/feed").await.problem(503);
    standby.sql("postgres", "SELECT pg_promote()");
    until_stored(&node, "after").await;
    assert_eq!(node.feed("ada").await, ["after", "replicated", "before"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_former_primary_that_was_left_read_only_is_given_up_for_the_new_one() {
    let former = Postgres::start();
    node_on(&former.url()).spawn().await.publish("ada", "before").await;
    let mut promoted = former.standby();
    let setup = node_on(&url_with(&[former.port, promoted.port]));
    let node = setup.spawn().await;
    assert_eq!(node.feed("ada").await, ["before"]);

    set_read_only(&former, "on");
    promoted.sql("postgres", "SELECT pg_promote()");
    node_on(&promoted.url()).spawn().await.publish("ada", "elsewhere").await;
    until_stored(&node, "after").await;
    assert_eq!(node.feed("ada").await, ["after", "elsewhere", "before"]);

    promoted.crash();
    node.get("/v1/users/ada/feed").await.problem(503);
    assert_refused(setup, "refused").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn once_a_hang_is_known_requests_are_refused_without_waiting_for_the_database() {
    let postgres = Postgres::start();
    let proxy = Proxy::to(postgres.port).await;
    let node = node_on(&url_with(&[proxy.port])).spawn().await;
    node.publish("ada", "before").await;
    proxy.set(Flow::Hung);
    node.get("/readyz").await.problem(503);

    // A request that waited would do so on a connection of its own, or on the next one that a thread makes.
    let before = proxy.connections();
    for _ in 0..20 {
        node.get("/v1/users/ada/feed").await.problem(503);
        node.post("/v1/posts", json!({"author": "ada"})).await.problem(503);
    }
    let attempts = proxy.connections() - before;
    assert!(attempts < 20, "40 requests saw {attempts} attempts to connect");

    proxy.set(Flow::Open);
    until_stored(&node, "after").await;
    assert_eq!(node.feed("ada").await, ["after", "before"]);
}
