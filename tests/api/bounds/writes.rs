//! No write costs more than its own rows, and none leaves rows without end.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Setup, Storage, TestServer};

#[tokio::test]
async fn a_users_tokens_bring_only_a_thousand_users_into_being_even_across_an_erasure() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    for hundred in 0..10 {
        let names: Vec<_> = (0..100).map(|n| format!("ghost-{hundred}-{n}")).collect();
        join_all(
            names.iter().map(|name| ada.relate("ada", ["following", "blocks", "mutes"][hundred % 3], name)),
        )
        .await;
    }
    assert_eq!(ada.put("/v1/users/ada/following/one-more").await.problem(422), "limit_reached");
    server.get("/v1/users/one-more").await.problem(404);
    server.delete("/v1/users/ada").await.is(204);
    server.put_json("/v1/users/ada", json!({})).await.is(200);
    ada.put("/v1/users/ada/mutes/one-more").await.problem(422);
    ada.follow("ada", "ghost-0-0").await;
    server.follow("ada", "one-more").await;
}

fn follows(count: usize) -> Vec<Value> {
    (0..count)
        .map(|n| json!({"follower": format!("u{}", n % 500), "followee": format!("v{}", n / 500)}))
        .collect()
}

#[tokio::test]
async fn an_import_is_stored_in_several_commits_and_counted_as_one() {
    let server = TestServer::start().await;
    keep_busy(&server).await;
    let posts: Vec<_> = (0..1_500).map(|n| json!({"id": n.to_string(), "author": "v0"})).collect();
    let batch = json!({"follows": follows(2_500), "posts": posts, "reactions": [{"post": "0", "user": "u0", "kind": "like"}]});
    let report = server.post("/v1/batch?import=true", batch).await.is(200);
    assert_eq!(
        ["follows", "posts", "reactions"].map(|list| report[list]["added"].clone()),
        [2_500, 1_500, 1]
    );
    assert!(server.metric("fanline_commits_total").await > 2.0);
    assert_eq!(server.feed_with("u499", "limit=200").await.len(), 1_500);
}

#[tokio::test]
async fn an_import_whose_last_item_would_be_refused_stores_nothing() {
    let server = TestServer::start().await;
    keep_busy(&server).await;
    let batch =
        json!({"follows": follows(2_500), "comments": [{"post": "unknown", "author": "u0", "text": "Hi"}]});
    let reply = server.post("/v1/batch?import=true", batch).await;
    assert!(reply.problem(404) == "not_found" && reply.text.contains("comments[0].post"), "{reply}");
    assert_eq!(server.get("/v1/stats").await.is(200)["users"], 0);
}

/// Counts the bytes that the server reads from files, with caches that a restart has emptied.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_feed_a_list_of_followers_and_an_erasure_read_only_their_part_of_a_large_database() {
    let setup = Setup::new().on(&Storage::embedded());
    let server = setup.clone().start().await;
    server
        .batch("posts", (0..20_000).map(|n| json!({"id": n.to_string(), "author": format!("u{}", n % 50)})))
        .await;
    server
        .batch("reactions", (0..20_000).map(|n| json!({"post": n.to_string(), "user": "u1", "kind": "like"})))
        .await;
    server
        .batch("comments", (0..10_000).map(|n| json!({"post": n.to_string(), "author": "u2", "text": "Hi"})))
        .await;
    for first in [0, 100] {
        let pairs = || (0..20_000).map(move |n| (format!("u{}", n % 200), first + n / 200));
        server
            .batch("follows", pairs().map(|(user, n)| json!({"follower": user, "followee": format!("v{n}")})))
            .await;
        server
            .batch("blocks", pairs().map(|(user, n)| json!({"blocker": user, "blocked": format!("w{n}")})))
            .await;
    }
    server.follow("small", "lone").await;
    server.publish("small", "only").await;
    server.react("7", "like", "small").await;
    server.stop().await;

    // A server reads back as many recent likes as it has room for, whether or not anyone is erased.
    let server = setup.flag("memory", "64KiB").spawn().await;
    let bytes_read = || {
        let io = std::fs::read_to_string(format!("/proc/{}/io", server.pid())).unwrap();
        io.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse::<u64>().unwrap()
    };
    // The follows take over a megabyte, and so do the blocks.
    for (method, path) in
        [("GET", "small/feed"), ("GET", "lone/followers"), ("DELETE", "small"), ("DELETE", "never-was")]
    {
        let before = bytes_read();
        server.call(method, &format!("/v1/users/{path}"), Value::Null).await.is(if method == "GET" {
            200
        } else {
            204
        });
        let read = bytes_read() - before;
        assert!(read < 900_000, "{method} {path} read {read} bytes");
    }
}

/// A server that has been quiet stores an import at once.
async fn keep_busy(server: &TestServer) {
    server.delete("/v1/users/nobody/following/anybody").await.is(204);
}
