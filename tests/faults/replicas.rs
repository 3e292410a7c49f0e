//! Real streaming standbys fill the caches, and whatever happens to one, no page is stale.

use serde_json::json;

use crate::{
    servers::{Flow, Postgres, Proxy, Redis},
    service::{Expect, Service, assert_no_password, assert_refused, node, until_said},
    support::{Client, Process, Setup, Storage, eventually, ids},
};

const LOADS: &str = "fanline_replica_loads_total";
const FALLBACKS: &str = "fanline_replica_fallbacks_total";

/// It caches nothing, so every read is a load.
async fn forgetful(primary: &Postgres, replica: &str) -> Process {
    let setup = Setup::new().on(&Storage::embedded()).flag("database", primary.url());
    setup.flag("replicas", replica).flag("memory", "1KiB").flag("strategy", "pull").spawn().await
}

async fn until_replica_serves(node: &Client) {
    let before = node.metric(LOADS).await;
    eventually("a replica serves", async || {
        node.page("ada", "").await;
        node.metric(LOADS).await > before
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_primary_serves_while_a_standby_is_paused_hung_or_dead_and_the_standby_serves_again_after() {
    let primary = Postgres::start();
    let mut standby = primary.standby();
    let proxy = Proxy::to(standby.port).await;
    let node =
        forgetful(&primary, &standby.url().replace(&standby.port.to_string(), &proxy.port.to_string())).await;
    let write_and_read = async |id: &str| {
        let before = [node.metric(LOADS).await, node.metric(FALLBACKS).await];
        node.publish("ada", id).await;
        assert_eq!(ids(&node.page("ada", "limit=1").await), [id]);
        assert_eq!(node.metric(LOADS).await, before[0], "{id}");
        assert!(node.metric(FALLBACKS).await > before[1], "{id}");
    };
    node.publish("ada", "first").await;
    until_replica_serves(&node).await;

    standby.sql("postgres", "SELECT pg_wal_replay_pause()");
    eventually("replay is paused", async || {
        standby.sql("postgres", "SELECT pg_get_wal_replay_pause_state()").trim() == "paused"
    })
    .await;
    // A seen mark is not in the log, so the standby seems to be in step.
    node.post("/v1/users/ada/seen", json!({"posts": ["first"]})).await.is(204);
    assert_eq!(ids(&node.page("ada", "unseen=true").await), [""; 0]);
    write_and_read("while-paused").await;
    standby.sql("postgres", "SELECT pg_wal_replay_resume()");
    until_replica_serves(&node).await;

    proxy.set(Flow::Hung);
    write_and_read("while-hung").await;
    until_said(&node, "the primary is taking the reads of the replica").await;
    proxy.set(Flow::Open);
    until_replica_serves(&node).await;

    standby.crash();
    write_and_read("while-dead").await;
    standby.restart();
    until_replica_serves(&node).await;
    assert_no_password(&node.output());
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_written_to_a_promoted_standby_never_shows() {
    let primary = Postgres::start();
    let standby = primary.standby();
    let node = forgetful(&primary, &standby.url()).await;
    node.publish("ada", "shared").await;
    until_replica_serves(&node).await;

    standby.sql("postgres", "SELECT pg_promote()");
    let rival = Setup::new().on(&Storage::embedded()).flag("database", standby.url()).spawn().await;
    rival.publish("ada", "stray").await;
    rival.delete("/v1/posts/shared").await.is(204);
    // It still holds the node's place in the log.
    eventually("the node has tried it", async || {
        assert_eq!(ids(&node.page("ada", "").await), ["shared"]);
        node.output().contains("as after a promotion")
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn feeds_are_exact_under_traffic_while_one_standby_lags_and_the_other_is_promoted() {
    let (primary, redis) = (Postgres::start(), Redis::start());
    let standbys = [primary.standby(), primary.standby()];
    let setup = || {
        node(&primary.url(), &redis.url())
            .flag("replicas", standbys.each_ref().map(Postgres::url).join(","))
            .flag("memory", "256KiB")
    };
    let mut service = Service::of([setup(), setup()], Expect::NoErrors).await;
    assert!(service.nodes[0].metric(LOADS).await > 0.0);
    standbys[0].sql("postgres", "SELECT pg_wal_replay_pause()");
    service.goes_on().await;
    standbys[1].sql("postgres", "SELECT pg_promote()");
    service.goes_on().await;
    standbys[0].sql("postgres", "SELECT pg_wal_replay_resume()");
    service.recovers().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn replicas_need_a_primary_and_urls() {
    let setup = || Setup::new().on(&Storage::embedded());
    assert_refused(setup().flag("replicas", "postgres://127.0.0.1/feeds"), "--replicas needs --database")
        .await;
    let primary = Postgres::start();
    assert_refused(setup().flag("database", primary.url()).flag("replicas", "standby:5432"), "--replicas")
        .await;
}
