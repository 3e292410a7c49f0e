//! Bad input is refused with its field named, and changes nothing.

use serde_json::{Value, json};

use super::{NOTHING, group, listed};
use crate::support::TestServer;

#[tokio::test]
async fn a_wrong_field_or_parameter_is_named() {
    let server = TestServer::start().await;
    group(&server, "club", json!({}), &["ada"]).await;
    server.publish("ada", "p").await;
    server.comment("p", "ada", "c").await;
    let state = async || {
        let mut state = vec![];
        for path in ["groups/club?viewer=ada", "users/ada", "posts/p", "comments/c", "users/ada/lists"] {
            state.push(server.get(&format!("/v1/{path}")).await.is(200));
        }
        state
    };
    let before = state().await;
    let (long, huge) = ("x".repeat(1_025), "x".repeat(65 * 1_024));
    let many = |count| (0..count).map(|n| format!("n{n}")).collect::<Value>();
    let bad_topics =
        [json!("run"), json!([""]), json!(["#"]), json!([7]), json!(["a\nb"]), json!([long]), many(21)];
    let mut wrong = vec![
        ("PUT", "groups/club", "visibility", json!("secret")),
        ("PUT", "groups/club", "join", json!(true)),
        ("PUT", "groups/club", "posting", json!("owners")),
        ("PUT", "groups/club", "name", json!(long)),
        ("PUT", "groups/club", "data", json!(huge)),
        ("PUT", "groups/club", "server_data", json!(huge)),
        ("PUT", "groups/club/members/ada", "role", json!("admin")),
        ("PUT", "groups/club/members/ada", "home", json!("no")),
        ("PUT", "users/ada", "private", json!("yes")),
        ("PUT", "users/ada", "public_follows", json!(1)),
        ("PUT", "users/ada", "server_data", json!(huge)),
        ("PUT", "users/ada/lists/l", "name", json!(long)),
        ("PUT", "users/ada/lists/l", "exclusive", json!("yes")),
        ("PUT", "users/ada/requests/bo", "follow_back", json!("yes")),
        ("POST", "posts", "group", json!("")),
        ("POST", "posts", "audience", json!({"to": "followers", "only": ["bo"]})),
        ("PATCH", "posts/p", "group", json!("club")),
        ("PATCH", "posts/p", "kind", json!("a,b")),
        ("PATCH", "posts/p", "server_data", json!(huge)),
        ("POST", "posts/p/comments", "reply_to", json!(7)),
        ("PATCH", "comments/c", "reply_to", json!("c")),
        ("PATCH", "comments/c", "text", json!(huge)),
        ("PATCH", "comments/c", "data", json!(huge)),
    ];
    for (method, path) in [("POST", "posts"), ("PATCH", "posts/p")] {
        wrong.extend(bad_topics.iter().map(|topics| (method, path, "topics", topics.clone())));
    }
    for (method, path) in
        [("POST", "posts"), ("PATCH", "posts/p"), ("POST", "posts/p/comments"), ("PATCH", "comments/c")]
    {
        wrong.extend([json!([""]), many(51)].map(|mentions| (method, path, "mentions", mentions)));
    }
    for (method, path, name, value) in wrong {
        let mut body = if method == "POST" { json!({"author": "ada", "text": "Hi"}) } else { json!({}) };
        body[name] = value;
        let reply = server.call(method, &format!("/v1/{path}"), body).await;
        assert!(matches!(reply.status, 400 | 413 | 422) && reply.text.contains(name), "{name}: {reply}");
    }
    for (name, value) in [("group", json!("club")), ("topics", json!(["run"])), ("mentions", json!(["bo"]))] {
        server
            .post("/v1/posts", json!({"author": "ada", "repost_of": "p", name: value}))
            .await
            .bad_input(name);
    }
    let queries = [
        ("users/ada/feed", "expand=everything"),
        ("users/ada/feed", "after=yesterday"),
        ("users/ada/feed", "before=2026-01-31"),
        ("users/ada/feed", "at_marker=maybe"),
        ("users/ada/posts", "at_marker=true"),
        ("users/ada/followers", "expand=comments"),
        ("posts/p/comments", "order=best"),
        ("posts/p/comments", "top_level=1.5"),
        ("comments/c/replies", "cursor=x"),
        ("groups/club/posts", "rank=top"),
        ("groups/club/members", "limit=201"),
        ("topics", "limit=0"),
    ];
    for (path, query) in queries {
        server.get(&format!("/v1/{path}?{query}")).await.bad_input(query.split('=').next().unwrap());
    }
    server.put("/v1/users/ada/topics/%23").await.bad_input("topic");
    assert_eq!(listed(&server, "/v1/users/ada/topics").await, NOTHING);
    assert_eq!(state().await, before);
    server.get("/v1/users/n0").await.problem(404);
    server.publish_with("ada", "full", json!({"topics": many(20), "mentions": many(50)})).await;
}
