//! Requests that make no sense get a problem that names the cause, and change nothing.

use serde_json::{Value, json};

use super::{
    routes,
    socket::{head, last_words, open},
};
use crate::support::TestServer;

#[tokio::test]
async fn every_route_that_takes_json_refuses_broken_json_and_unknown_fields() {
    let server = TestServer::start().await;
    server.publish("ada", "ada").await;
    let bodies: [&[u8]; 7] = [b"{", b"nonsense", b"7", b"\"text\"", b"{}{}", b"{\"\xff\": 1}", b"[\"ada\"]"];
    let mut tried = 0;
    for route in routes(&server).await {
        if route.operation["requestBody"]["content"].get("application/json").is_none() {
            continue;
        }
        let path = route.filled(&["ada", "bo", "cy"]);
        for body in bodies {
            server.call_raw(&route.method, &path, body).await.bad_input("");
        }
        server.call(&route.method, &path, json!({"surprise": 1})).await.bad_input("surprise");
        tried += 1;
    }
    assert!(tried >= 8, "only {tried} routes take JSON");
    assert_eq!(server.feed("ada").await, ["ada"]);
    assert_eq!(server.user("ada").await["following"], 0);
}

#[tokio::test]
async fn every_route_refuses_an_unknown_parameter_and_a_bad_id() {
    let server = TestServer::start().await;
    server.publish("ada", "ada").await;
    for route in routes(&server).await.iter().filter(|route| route.path.starts_with("/v1")) {
        let path = route.filled(&["ada", "like", "bo"]) + "?surprise=1";
        server.call(&route.method, &path, Value::Null).await.bad_input("surprise");
        for bad in ["a%00b", "%FF", &"x".repeat(256)].iter().filter(|_| route.path.contains("{}")) {
            server.call(&route.method, &route.filled(&[bad, "like", "bo"]), Value::Null).await.bad_input("");
        }
    }
    assert_eq!(server.feed("ada").await, ["ada"]);
}

#[tokio::test]
async fn a_wrong_field_of_a_post_is_named() {
    let server = TestServer::start().await;
    let wrong = [
        ("author", json!(null)),
        ("author", json!(7)),
        ("id", json!(7)),
        ("text", json!(["a"])),
        ("kind", json!("")),
        ("created_at", json!("yesterday")),
        ("created_at", json!("2026-02-30T00:00:00Z")),
        ("created_at", json!("2026-01-31T09:30:00")),
        ("audience", json!("friends")),
        ("audience", json!({})),
        ("audience", json!({"to": "everyone"})),
        ("audience", json!({"to": "public", "only": ["bo"]})),
        ("audience", json!({"to": "friends", "only": ["bo"]})),
        ("audience", json!({"to": "public", "except": [""]})),
        ("audience", json!({"to": "friends", "but": ["bo"]})),
        ("repost_of", json!({})),
    ];
    for (field, value) in wrong {
        let mut post = json!({"author": "ada"});
        post[field] = value;
        server.post("/v1/posts", post).await.bad_input(field);
    }
    server.post("/v1/posts", json!({"text": "By nobody"})).await.bad_input("author");
    server.call_raw("POST", "/v1/posts", r#"{"author": "ada", "author": "bo"}"#).await.bad_input("author");
    server.call_raw("POST", "/v1/posts", "").await.bad_input("");
    server.get("/v1/users/ada").await.problem(404);
}

#[tokio::test]
async fn a_wrong_parameter_of_a_page_is_named() {
    let server = TestServer::start().await;
    let wrong = [
        "limit=0",
        "limit=201",
        "limit=-1",
        "limit=many",
        "limit=1e99",
        "unseen=maybe",
        "cursor=x",
        "since=x",
    ];
    for query in wrong {
        server.get(&format!("/v1/users/ada/feed?{query}")).await.bad_input(query.split('=').next().unwrap());
    }
    for list in ["posts", "following", "followers", "friends", "blocks", "mutes"] {
        server.get(&format!("/v1/users/ada/{list}?limit=201")).await.bad_input("limit");
        server.get(&format!("/v1/users/ada/{list}?cursor=x")).await.bad_input("cursor");
    }
}

#[tokio::test]
async fn an_unknown_path_or_method_is_a_problem_too() {
    let server = TestServer::start().await;
    server.get("/v1/nothing").await.problem(404);
    server.put("/v1/users/ada/feed").await.problem(405);
}

#[tokio::test]
async fn bytes_that_are_not_http_end_only_their_own_connection() {
    let server = TestServer::start().await;
    let requests = [
        b"\x16\x03\x01\x02\x00 not a request\r\n\r\n".to_vec(),
        head("POST /v1/posts", "content-length: many").into(),
        (head("POST /v1/posts", "transfer-encoding: chunked") + "zz\r\n").into(),
        head("PUT /v1/users/ada/following/%2E%2E", "content-length: 0").into(),
        head("PUT /v1/users/ada/following/.", "content-length: 0").into(),
    ];
    for request in requests {
        let status = last_words(open(&server, &request).await).await;
        assert!(matches!(status, Some(400 | 422)), "{status:?} for {}", request.escape_ascii());
    }
    server.get("/v1/users/ada").await.problem(404);
}
