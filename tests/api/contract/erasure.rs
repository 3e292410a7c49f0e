//! Erasing a user.

use serde_json::json;

use super::{NOTHING, assert_has};
use crate::support::{Setup, TestServer, eventually, field, ids};

/// `gone` has left a trace of every kind, and is then erased. No step of the erasure has run.
async fn after_an_erasure() -> TestServer {
    let server = Setup::new().tiny().stepped().start().await;
    server.put_json("/v1/users/gone", json!({"name": "Gone", "data": {"bio": "Was here"}})).await.is(200);
    server.befriend("gone", "bo").await;
    server.publish("bo", "kept").await;
    for n in 0..8 {
        server.publish("gone", &format!("g{n}")).await;
    }
    server.repost("bo", "repost", "g0").await;
    for user in ["gone", "bo"] {
        server.react("kept", "like", user).await;
        server.comment("kept", user, user).await;
    }
    server.relate("victim", "blocks", "gone").await;
    server.relate("gone", "blocks", "foe").await;
    server.relate("gone", "mutes", "bo").await;
    server.put_json("/v1/users/gone/marker", json!({"post": "kept"})).await.is(204);
    server.activate("bo").await;
    server.delete("/v1/users/gone").await.is(204);
    server
}

async fn assert_hidden(server: &TestServer) {
    assert_eq!(server.feed("bo").await, ["kept"]);
    for path in ["/v1/users/gone", "/v1/posts/g7", "/v1/posts/g7/comments", "/v1/posts/repost?viewer=bo"] {
        server.get(path).await.problem(404);
    }
    assert_eq!(field(&server.walk("/v1/posts/kept/reactions").await, "user"), ["bo"]);
    assert_eq!(ids(&server.walk("/v1/posts/kept/comments").await), ["bo"]);
    for list in [
        "bo/following",
        "bo/followers",
        "bo/friends",
        "gone/posts",
        "gone/feed",
        "gone/following",
        "gone/mutes",
    ] {
        let reply = server.get(&format!("/v1/users/{list}")).await;
        assert!(reply.status == 404 && list.starts_with("gone") || ids(&reply.body).is_empty(), "{reply}");
    }
}

#[tokio::test]
async fn an_erased_user_is_hidden_at_once_and_at_every_step_and_the_counts_follow() {
    let server = after_an_erasure().await;
    assert_hidden(&server).await;
    while server.engine().store.erase_step().await.unwrap() {
        assert_hidden(&server).await;
    }
    assert_hidden(&server).await;
    assert_has(&server.user("bo").await, json!({"followers": 0, "following": 0}));
    assert_has(&server.page("bo", "").await["items"][0], json!({"reactions": {"like": 1}, "comments": 1}));
}

#[tokio::test]
async fn an_erasure_goes_on_by_itself_after_a_restart() {
    let server = after_an_erasure().await;
    assert!(server.engine().store.erase_step().await.unwrap());
    let server = server.stop().await.tune(|tuning| tuning.background = true).start().await;
    assert_hidden(&server).await;
    eventually("the counts are right", async || {
        let (user, post) = (server.user("bo").await, server.get("/v1/posts/kept").await.is(200));
        user["followers"] == 0
            && user["following"] == 0
            && post["comments"] == 1
            && post["reactions"]["like"] == 1
    })
    .await;
}

#[tokio::test]
async fn writes_that_name_an_erased_user_are_refused() {
    let server = after_an_erasure().await;
    let writes = [
        ("POST", "/v1/posts", json!({"author": "gone"})),
        ("PUT", "/v1/users/gone/following/cy", json!(null)),
        ("PUT", "/v1/users/cy/following/gone", json!(null)),
        ("PUT", "/v1/users/gone/blocks/cy", json!(null)),
        ("PUT", "/v1/users/cy/mutes/gone", json!(null)),
        ("PUT", "/v1/posts/kept/reactions/wow/gone", json!(null)),
        ("POST", "/v1/posts/kept/comments", json!({"author": "gone", "text": "Boo"})),
        ("POST", "/v1/users/gone/seen", json!({"posts": ["kept"]})),
        ("PUT", "/v1/users/gone/marker", json!({"post": "kept"})),
    ];
    for _during_and_after in 0..2 {
        for (method, path, body) in writes.clone() {
            assert_eq!(server.call(method, path, body).await.problem(409), "user_erased");
        }
        server.as_user("gone").put_json("/v1/users/gone", json!({"name": "Back"})).await.problem(409);
        server.post("/v1/batch", json!({"posts": [{"author": "gone"}]})).await;
        assert_hidden(&server).await;
        server.erase().await;
    }
}

#[tokio::test]
async fn the_key_brings_an_erased_user_back_with_nothing_but_the_blocks_of_others() {
    for steps_first in [0, 2, 1000] {
        let server = after_an_erasure().await;
        for _ in 0..steps_first {
            if !server.engine().store.erase_step().await.unwrap() {
                break;
            }
        }
        // While the erasure is under way, the server may ask for patience.
        if !server.put_json("/v1/users/gone", json!({})).await.succeeded() {
            server.erase().await;
            server.put_json("/v1/users/gone", json!({})).await.is(200);
        }
        assert_eq!(server.feed("gone").await, NOTHING);
        server.publish("gone", "fresh").await;
        server.follow("gone", "bo").await;
        server.follow("foe", "gone").await;
        server.put("/v1/users/gone/following/victim").await.problem(403);
        server.erase().await;

        let blank = json!({"name": null, "data": null, "followers": 1, "following": 1, "posts": 1});
        assert_has(&server.user("gone").await, blank);
        assert_eq!(server.feed("gone").await, ["fresh", "kept"]);
        assert_eq!(server.feed("bo").await, ["kept"]);
        assert_eq!(ids(&server.walk("/v1/users/victim/blocks").await), ["gone"]);
        assert!(server.get("/v1/users/gone/marker").await.body["post"].is_null());
    }
}

#[tokio::test]
async fn an_audience_may_name_an_erased_user() {
    let server = after_an_erasure().await;
    server
        .publish_with("bo", "not-for-gone", json!({"audience": {"to": "public", "except": ["gone"]}}))
        .await;
    server.erase().await;
    server.put_json("/v1/users/gone", json!({})).await.is(200);
    server.get("/v1/posts/not-for-gone?viewer=gone").await.problem(404);
}

#[tokio::test]
async fn what_an_erased_user_wrote_soon_leaves_every_file_of_the_data_folder() {
    const SECRET: &str = "a-secret-of-the-erased";
    let server = Setup::new().on(&crate::support::Storage::embedded()).start().await;
    let holds_secret = || {
        let files = std::fs::read_dir(server.storage.data()).unwrap().map(|file| file.unwrap().path());
        // Closing a file in this process would drop SQLite's locks on it.
        std::process::Command::new("grep").args(["-qaF", SECRET]).args(files).status().unwrap().success()
    };
    server.publish("bo", "kept").await;
    server.put_json("/v1/users/gone", json!({"name": SECRET})).await.is(200);
    server.post("/v1/posts/kept/comments", json!({"author": "gone", "text": SECRET})).await.is(201);
    for (id, times) in [("short", 1), ("long", 2_000)] {
        server.publish_with("gone", id, json!({"text": SECRET.repeat(times)})).await;
    }
    assert!(holds_secret());
    server.delete("/v1/users/gone").await.is(204);
    eventually("the text is gone", async || !holds_secret()).await;
}

#[tokio::test]
async fn only_the_key_is_told_that_a_missing_user_was_erased() {
    let server = after_an_erasure().await;
    let detail = async |path: &str| server.get(path).await.is(404)["detail"].clone();
    assert_eq!(detail("/v1/users/gone").await, "user: this user was erased");
    assert_eq!(detail("/v1/users/never").await, "user: no such user");
    assert_eq!(detail("/v1/users/gone?viewer=bo").await, "user: no such user");
}
