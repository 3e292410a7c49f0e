//! Erasing a user who is in groups, lists and threads.

use serde_json::json;

use super::{NOTHING, assert_has, batches::town, listed, set_private};
use crate::{
    cli::run,
    support::{Setup, TestServer},
};

async fn assert_ada_is_hidden(server: &TestServer) {
    let lists: [(&str, &[&str]); 9] = [
        ("groups/club/members", &["bo"]),
        ("groups/asked/requests", &[]),
        ("groups/park/posts", &[]),
        ("topics/run/posts?viewer=bo", &["tagged", "in-club"]),
        ("users/shy/requests", &[]),
        ("users/bo/lists/l/users", &[]),
        ("users/bo/lists/l/feed", &[]),
        ("users/bo/bookmarks", &[]),
        ("comments/reply/reactions", &[]),
    ];
    for (path, expected) in lists {
        assert_eq!(listed(server, &format!("/v1/{path}")).await, expected, "{path}");
    }
    let thread = server.walk("/v1/posts/tagged/comments?top_level=true&viewer=bo").await;
    assert_eq!(thread, json!([{"id": "c", "unavailable": true}]));
    assert_eq!(
        server.walk("/v1/topics").await,
        json!([{"id": "run", "authors": 1}, {"id": "swim", "authors": 1}])
    );
}

#[tokio::test]
async fn an_erased_user_leaves_every_list_at_once_and_comes_back_with_nothing() {
    let server = Setup::new().tiny().stepped().start().await;
    server.post("/v1/batch", town()).await.is(200);
    server.put_json("/v1/groups/asked", json!({"join": "request"})).await.is(200);
    server.as_user("ada").put("/v1/groups/asked/members/ada").await.is(202);
    set_private(&server, "shy", true).await;
    server.put("/v1/users/ada/following/shy").await.is(202);
    server.put_json("/v1/users/ada", json!({"private": true, "server_data": "personal"})).await.is(200);
    server.put("/v1/users/cy/following/ada").await.is(202);
    server.put_json("/v1/users/ada/lists/personal", json!({"name": "personal"})).await.is(200);
    server.patch("/v1/comments/c", json!({"text": "personal", "data": "personal"})).await.is(200);
    server.publish_with("ada", "p", json!({"topics": ["personal"], "server_data": "personal"})).await;

    server.delete("/v1/users/ada").await.is(204);
    assert_ada_is_hidden(&server).await;
    for path in [
        "groups/park/members/ada",
        "users/ada/topics/run",
        "users/ada/bookmarks/tagged",
        "users/bo/lists/l/users/ada",
    ] {
        assert_eq!(server.put(&format!("/v1/{path}")).await.problem(409), "user_erased");
    }
    while server.engine().store.erase_step().await.unwrap() {
        assert_ada_is_hidden(&server).await;
    }
    assert_has(&server.get("/v1/groups/club").await.is(200), json!({"members": 1}));
    assert_has(&server.get("/v1/comments/reply").await.is(200), json!({"reactions": {}}));
    assert_has(&server.get("/v1/posts/tagged").await.is(200), json!({"reposts": 0, "comments": 1}));
    let dump = run(&server, &["export"]).await.ok();
    assert!(!dump.contains("personal"), "{dump}");

    let again = server.put_json("/v1/users/ada", json!({})).await.is(200);
    assert_has(&again, json!({"private": false, "server_data": null}));
    assert_ada_is_hidden(&server).await;
    for list in ["feed", "groups", "topics", "lists", "bookmarks", "requests"] {
        assert_eq!(listed(&server, &format!("/v1/users/ada/{list}")).await, NOTHING, "{list}");
    }
}
