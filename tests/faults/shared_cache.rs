//! The cache that nodes share in Redis. The crowd's small node also reads it through every fault of Redis.

use serde_json::{Value, json};

use crate::{
    servers::{Cluster, Postgres, Redis},
    service::{node, servers},
    support::{Client, History, Mix, Setup, TestServer, eventually, ids, seeds},
};

const HITS: &str = "fanline_shared_cache_hits_total";
const MISSES: &str = "fanline_shared_cache_misses_total";

/// A node that keeps nearly nothing itself, and whose stamp moves only when the test says.
fn forgetful(postgres: &Postgres, redis: &str) -> Setup {
    node(&postgres.url(), redis)
        .flag("listen", "127.0.0.1:0")
        .flag("strategy", "pull")
        .flag("memory", "1KiB")
        .stepped()
}

/// What the node would do by itself. A lease that cannot be renewed now is tried again the next time.
async fn advance(server: &TestServer) {
    let _ = server.engine().node.shared_cache.get().unwrap().renew_lease().await;
    server.advance_shared_cache().await;
}

async fn town(server: &Client) {
    for author in ["bo", "cy"] {
        server.follow("ada", author).await;
        server.put_json(&format!("/v1/users/{author}"), json!({"name": author})).await.is(200);
        server.publish_with(author, author, json!({"text": format!("secret of {author}")})).await;
    }
    server
        .publish_with("bo", "few", json!({"audience": {"to": "only", "only": ["ada"]}, "topics": ["rust"]}))
        .await;
    server.repost("ada", "again", "bo").await;
    server.react("cy", "like", "ada").await;
    server.react("cy", "like", "troll").await;
    server.relate("ada", "blocks", "troll").await;
}

/// Ada's page, once Redis has given all that it needs.
async fn shared_page(server: &TestServer) -> Value {
    let mut page = Value::Null;
    eventually("a page comes from Redis alone", async || {
        advance(server).await;
        let before = (server.metric(HITS).await, server.metric(MISSES).await);
        page = server.page("ada", "expand=author").await;
        server.metric(HITS).await > before.0 && server.metric(MISSES).await == before.1
    })
    .await;
    page["items"].take()
}

fn holds(redis: &Redis, text: &str) -> bool {
    let values = redis
        .run::<Vec<String>>("KEYS *")
        .into_iter()
        .map(|key| redis.try_run::<Vec<u8>>(&format!("GET {key}")));
    values.flatten().any(|value| String::from_utf8_lossy(&value).contains(text))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_node_makes_the_same_page_from_one_server_or_a_cluster_and_reads_no_post_from_the_database() {
    let (single, cluster) = (Redis::start(), Cluster::start());
    for redis in [single.url(), cluster.url()] {
        let postgres = Postgres::start_with(&["fsync=off", "log_statement=all"]);
        let first = forgetful(&postgres, &redis).start().await;
        town(&first).await;
        let from_database = first.page("ada", "expand=author").await["items"].take();
        assert_eq!(shared_page(&first).await, from_database);

        let second = forgetful(&postgres, &redis).start().await;
        assert_eq!(shared_page(&second).await, from_database);
        let log = || std::fs::read_to_string(postgres.home.path().join("log")).unwrap();
        eventually("the node has read back its engagements", async || {
            second.engine().node.refilling_since().is_none()
        })
        .await;
        let logged = log().len();
        assert_eq!(shared_page(&second).await, from_database);
        assert!(
            !["posts", "edges", "users"].iter().any(|table| log()[logged..].contains(table)),
            "{}",
            &log()[logged..]
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_is_seen_before_redis_is_told_of_it_and_also_by_a_node_that_starts_after_it() {
    let (postgres, redis) = servers();
    let server = forgetful(&postgres, &redis.url()).start().await;
    town(&server).await;
    shared_page(&server).await;
    server.patch("/v1/posts/cy", json!({"audience": {"to": "only", "only": ["bo"]}})).await.is(200);
    server.delete_post("few").await;
    assert!(holds(&redis, "secret of cy"));
    let later = forgetful(&postgres, &redis.url()).start().await;
    for node in [&server, &later] {
        assert_eq!(node.feed("ada").await, ["bo"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redis_that_goes_back_to_an_old_file_brings_back_no_old_post() {
    let (postgres, mut redis) = servers();
    let server = forgetful(&postgres, &redis.url()).start().await;
    town(&server).await;
    shared_page(&server).await;
    redis.run::<()>("SAVE");
    server.unfollow("ada", "cy").await;
    server.patch("/v1/posts/few", json!({"text": "second thoughts"})).await.is(200);
    let now = shared_page(&server).await;
    redis.restart();
    assert!(holds(&redis, "secret of cy") && !holds(&redis, "second thoughts"));
    let hits = server.metric(HITS).await;
    eventually("the old entries are read", async || {
        assert_eq!(server.page("ada", "expand=author").await["items"], now);
        server.metric(HITS).await > hits
    })
    .await;
    assert_eq!(shared_page(&server).await, now);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleted_post_and_an_erased_users_text_leave_redis_by_themselves() {
    let (postgres, redis) = servers();
    let server = forgetful(&postgres, &redis.url()).spawn().await;
    town(&server).await;
    server.put_json("/v1/users/cy", json!({"name": "secret name"})).await.is(200);
    let secrets = ["secret of bo", "secret of cy", "secret name"];
    eventually("Redis has the text", async || {
        server.page("ada", "expand=author").await;
        secrets.iter().all(|secret| holds(&redis, secret))
    })
    .await;
    server.delete_post("bo").await;
    server.delete("/v1/users/cy").await.is(204);
    eventually("the text is gone", async || !holds(&redis, "secret")).await;
    assert_eq!(ids(&server.page("ada", "").await), ["few"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_that_keep_nothing_match_the_model_whichever_of_them_moves_the_stamp() {
    let (postgres, redis) = servers();
    let setup = forgetful(&postgres, &redis.url());
    let nodes = [setup.clone().start().await, setup.start().await];
    let mut history =
        History::new(seeds(1).start, Mix::Communities, nodes.iter().map(|node| node.client.clone()));
    for round in 0..60 {
        history.run(4).await;
        advance(&nodes[round % 2]).await;
    }
    for node in &nodes {
        node.erase().await;
    }
    history.erasing = false;
    // A node does without Redis for a while if it answers slowly, as it may on a busy machine.
    eventually("the comparisons have read much from Redis", async || {
        advance(&nodes[0]).await;
        history.check_all().await;
        nodes[0].metric(HITS).await + nodes[1].metric(HITS).await > 1_000.0
    })
    .await;
}
