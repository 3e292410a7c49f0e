//! Each stated limit: what is at it passes, and what is past it is refused.

use serde_json::{Value, json};

use super::{listed, set_private};
use crate::support::{Client, TestServer};

/// The things numbered below `limit` are there. Another fits only once one has gone, and a repeat is no addition.
async fn assert_full(client: &Client, limit: usize, path: impl Fn(usize) -> String, body: Value) {
    let put = async |n| client.call("PUT", &path(n), body.clone()).await;
    assert_eq!(put(limit).await.problem(422), "limit_reached");
    put(0).await.ok();
    client.delete(&path(0)).await.is(204);
    put(limit).await.ok();
    assert_eq!(put(0).await.problem(422), "limit_reached");
}

#[tokio::test]
async fn a_user_has_2000_groups_and_2000_topics_and_reads_from_them_all() {
    let server = TestServer::start().await;
    server.batch("groups", (0..=2_000).map(|n| json!({"id": format!("g{n}")}))).await;
    server.batch("members", (0..2_000).map(|n| json!({"group": format!("g{n}"), "user": "ada"}))).await;
    server.batch("topics", (0..2_000).map(|n| json!({"topic": format!("t{n}"), "user": "ada"}))).await;
    assert_full(&server, 2_000, |n| format!("/v1/groups/g{n}/members/ada"), Value::Null).await;
    assert_full(&server, 2_000, |n| format!("/v1/users/ada/topics/t{n}"), Value::Null).await;
    let ada = server.as_user("ada");
    assert_eq!(ada.put_json("/v1/groups/ada:more", json!({})).await.problem(422), "limit_reached");
    server.get("/v1/groups/ada:more").await.problem(404);
    let batch = json!({"topics": [{"user": "ada", "topic": "more"}]});
    assert_eq!(server.post("/v1/batch", batch).await.problem(422), "limit_reached");

    let posts = [
        json!({"id": "a", "author": "bo", "group": "g2000"}),
        json!({"id": "b", "author": "bo", "topics": ["t2000"]}),
    ];
    server.batch("posts", posts).await;
    assert_eq!(ada.feed("ada").await, ["b", "a"]);
    assert_eq!(listed(&ada, "/v1/users/ada/groups?limit=200").await.len(), 2_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_user_has_2000_requests_to_join_and_2000_to_follow() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    server.batch("groups", (0..=2_000).map(|n| json!({"id": format!("g{n}"), "join": "request"}))).await;
    let (join, follow) =
        (|n| format!("/v1/groups/g{n}/members/ada"), |n| format!("/v1/users/ada/following/u{n}"));
    set_private(&server, "u2000", true).await;
    let ask = async |n: usize| {
        set_private(&server, &format!("u{n}"), true).await;
        ada.put(&join(n)).await.is(202);
        ada.put(&follow(n)).await.is(202);
    };
    for first in (0..2_000).step_by(50) {
        futures_util::future::join_all((first..first + 50).map(&ask)).await;
    }
    assert_full(&ada, 2_000, join, Value::Null).await;
    assert_full(&ada, 2_000, follow, Value::Null).await;
}

#[tokio::test]
async fn a_user_has_200_lists_of_which_20_are_exclusive_and_each_has_its_limits() {
    let server = TestServer::start().await;
    let list = |n: usize| format!("/v1/users/ada/lists/l{n}");
    server
        .batch("lists", (0..200).map(|n| json!({"owner": "ada", "id": format!("l{n}"), "exclusive": n < 20})))
        .await;
    assert_eq!(server.put_json(&list(20), json!({"exclusive": true})).await.problem(422), "limit_reached");
    server.put_json(&list(19), json!({"exclusive": true})).await.is(200);
    assert_full(&server, 200, list, json!({})).await;
    server.put_json(&list(20), json!({"exclusive": true})).await.is(200);

    server.batch("groups", (0..=500).map(|n| json!({"id": format!("m{n}"), "visibility": "public"}))).await;
    for (kind, limit) in [("user", 5_000), ("topic", 500), ("group", 500)] {
        let member = |n| json!({"owner": "ada", "list": "l1", kind: format!("m{n}")});
        server.batch("list_members", (0..limit).map(member)).await;
        assert_full(&server, limit, |n| format!("{}/{kind}s/m{n}", list(1)), Value::Null).await;
    }
    server.publish("m5000", "p").await;
    assert_eq!(listed(&server, &format!("{}/feed", list(1))).await, ["p"]);
}

#[tokio::test]
async fn replies_nest_100_deep_and_a_request_names_200_users() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    let comment = |depth: usize| {
        let parent = depth.checked_sub(1).map(|above| format!("c{above}"));
        json!({"id": format!("c{depth}"), "post": "p", "author": "ada", "text": "Hi", "reply_to": parent})
    };
    server.batch("comments", (0..=100).map(comment)).await;
    let deeper = json!({"author": "ada", "text": "Hi", "reply_to": "c100"});
    server.post("/v1/posts/p/comments", deeper).await.bad_input("reply_to");
    for depth in 0..100 {
        server.delete(&format!("/v1/comments/c{depth}")).await.is(204);
    }
    let top_level = server.walk("/v1/posts/p/comments?top_level=true&viewer=bo").await;
    assert_eq!(top_level, json!([{"id": "c0", "unavailable": true}]));

    let query = |count| (0..count).map(|n| format!("id=u{n}")).collect::<Vec<_>>().join("&");
    for path in ["/v1/users", "/v1/users/ada/relations"] {
        server.get(&format!("{path}?{}", query(200))).await.is(200);
        server.get(&format!("{path}?{}", query(201))).await.bad_input("id");
    }
}
