//! What an item holds, and `expand`.

use serde_json::{Value, json};

use super::{NOTHING, assert_has, group, listed, set_private};
use crate::support::{TestServer, field, ids};

#[tokio::test]
async fn only_the_key_writes_server_data_and_a_tokens_edit_keeps_it() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    ada.put_json("/v1/groups/ada:club", json!({})).await.is(200);
    ada.publish("ada", "ada:p").await;
    let verified = json!({"server_data": {"verified": true}});
    ada.post("/v1/posts", json!({"author": "ada", "server_data": {"verified": true}})).await.problem(403);
    for (method, path) in
        [("PUT", "/v1/users/ada"), ("PUT", "/v1/groups/ada:club"), ("PATCH", "/v1/posts/ada:p")]
    {
        ada.call(method, path, verified.clone()).await.problem(403);
        assert_has(&ada.get(path).await.is(200), json!({"server_data": null}));
        server.call(method, path, verified.clone()).await.is(200);
        ada.call(method, path, json!({"server_data": null})).await.problem(403);
        ada.call(method, path, json!({"data": {"verified": false}})).await.is(200);
        assert_has(&ada.get(path).await.is(200), verified.clone());
    }
    assert_eq!(ada.feed("ada").await, ["ada:p"]);
}

#[tokio::test]
async fn a_user_has_one_plain_repost_of_a_post_and_the_count_shows_the_open_ones() {
    let server = TestServer::start().await;
    let bo = server.as_user("bo");
    server.publish("ada", "p").await;
    server.repost("cy", "cys", "p").await;
    bo.repost("bo", "bo:1", "p").await;
    for again in
        [json!({"author": "bo", "repost_of": "p"}), json!({"id": "bo:2", "author": "bo", "repost_of": "cys"})]
    {
        assert_eq!(bo.post("/v1/posts", again).await.is(200)["id"], "bo:1");
    }
    let batch = json!({"posts": [{"author": "bo", "repost_of": "p"}, {"author": "di", "repost_of": "p"}, {"author": "di", "repost_of": "p"}]});
    assert_eq!(server.post("/v1/batch", batch).await.is(200)["posts"], json!({"added": 1, "skipped": 2}));
    bo.publish_with("bo", "bo:quote", json!({"repost_of": "p", "text": "Look"})).await;
    server.publish_with("ed", "eds", json!({"repost_of": "p", "audience": {"to": "friends"}})).await;
    assert_has(&bo.get("/v1/posts/p").await.is(200), json!({"reposts": 3, "own_repost": "bo:1"}));

    server.relate("di", "blocks", "bo").await;
    bo.delete_post("bo:1").await;
    assert_has(&bo.get("/v1/posts/p").await.is(200), json!({"reposts": 1, "own_repost": null}));
    bo.repost("bo", "bo:3", "p").await;
    assert_has(&bo.get("/v1/posts/p").await.is(200), json!({"reposts": 2, "own_repost": "bo:3"}));
}

#[tokio::test]
async fn kinds_judge_a_plain_repost_by_the_kind_that_its_original_has_now() {
    let server = TestServer::start().await;
    server.publish_with("ada", "p", json!({"kind": "photo"})).await;
    server.repost("bo", "repost", "p").await;
    server.publish_with("bo", "quote", json!({"repost_of": "p", "text": "Look"})).await;
    assert_eq!(server.feed_with("bo", "kinds=photo").await, ["repost"]);
    assert_eq!(server.feed_with("bo", "exclude_kinds=photo").await, ["quote"]);
    server.patch("/v1/posts/p", json!({"kind": "video"})).await.is(200);
    assert_eq!(server.feed_with("bo", "kinds=photo").await, NOTHING);
    assert_eq!(listed(&server, "/v1/users/bo/posts?kinds=video").await, ["repost"]);
}

/// The names in the profiles of these comments or reactions.
fn names(items: &Value) -> Vec<String> {
    field(&items.as_array().unwrap().iter().map(|item| item["author_profile"].clone()).collect(), "name")
}

#[tokio::test]
async fn every_list_of_posts_expands_to_what_the_viewer_may_see_now() {
    let server = TestServer::start().await;
    let reader = server.as_user("reader");
    group(&server, "park", json!({"visibility": "public"}), &["ada", "reader"]).await;
    server.publish_with("ada", "p", json!({"group": "park", "topics": ["run"]})).await;
    for user in ["pal", "ada", "bo", "cy", "foe"] {
        server.put_json(&format!("/v1/users/{user}"), json!({"name": user.to_uppercase()})).await.is(200);
        server.react("p", "like", user).await;
        server.comment("p", user, user).await;
    }
    reader.follow("reader", "pal").await;
    server.relate("foe", "blocks", "reader").await;
    reader.put_json("/v1/users/reader/lists/l", json!({})).await.is(200);
    for path in ["lists/l/groups/park", "bookmarks/p"] {
        reader.put(&format!("/v1/users/reader/{path}")).await.is(204);
    }
    let first = async |path: &str| {
        reader.walk(&format!("/v1/{path}expand=author,comments,reactions")).await[0].take()
    };
    let own =
        ["feed?", "feed?rank=top&", "lists/l/feed?", "bookmarks?"].map(|path| format!("users/reader/{path}"));
    for path in
        own.iter().map(String::as_str).chain(["groups/park/posts?", "topics/run/posts?", "posts?id=p&"])
    {
        let item = first(path).await;
        let profile =
            json!({"id": "ada", "name": "ADA", "data": null, "server_data": null, "private": false});
        assert_eq!(item["author_profile"], profile, "{path}");
        assert_eq!(names(&item["latest_comments"]), ["CY", "BO"], "{path}");
        assert_eq!(names(&item["latest_reactions"]), ["PAL", "CY", "BO"], "{path}");
    }
    let plain = &reader.page("reader", "").await["items"][0];
    assert!(
        ["author_profile", "latest_comments", "latest_reactions"]
            .iter()
            .all(|name| plain.get(name).is_none())
    );

    server.put_json("/v1/users/bo", json!({"name": "Renamed"})).await.is(200);
    server.patch("/v1/comments/bo", json!({"text": "Edited"})).await.is(200);
    server.delete("/v1/users/cy").await.is(204);
    reader.unfollow("reader", "pal").await;
    server.repost("di", "repost", "p").await;
    let original = first("users/di/posts?").await["repost_of"].take();
    assert_eq!(field(&original["latest_comments"], "text"), ["Edited", "text of ada"]);
    assert_eq!(names(&original["latest_reactions"]), ["Renamed", "ADA", "PAL"]);
    assert_eq!(original["author_profile"]["name"], "ADA");
}

#[tokio::test]
async fn lists_of_users_expand_to_profiles_but_not_of_one_who_blocks_the_viewer() {
    let server = TestServer::start().await;
    let ada = server.as_reader("ada");
    group(&server, "club", json!({}), &["bo"]).await;
    server.put_json("/v1/users/bo", json!({"name": "Bo"})).await.is(200);
    server.befriend("ada", "bo").await;
    server.publish("ada", "p").await;
    server.comment("p", "bo", "c").await;
    server.react("p", "like", "bo").await;
    server.put("/v1/comments/c/reactions/like/bo").await.is(204);
    server.put_json("/v1/users/ada/lists/l", json!({})).await.is(200);
    server.put("/v1/users/ada/lists/l/users/bo").await.is(204);
    server.relate("ada", "mutes", "bo").await;
    set_private(&server, "bo", true).await;
    let own = ["following", "followers", "friends", "mutes", "lists/l/users"]
        .map(|list| format!("users/ada/{list}"));
    let shared = ["posts/p/comments", "posts/p/reactions", "comments/c/reactions", "groups/club/members"];
    for path in own.iter().map(String::as_str).chain(shared) {
        assert_eq!(names(&server.walk(&format!("/v1/{path}?expand=author")).await), ["Bo"], "{path}");
    }
    let users = ada.get("/v1/users?id=bo&id=unknown&id=ada").await.is(200);
    assert_eq!(users["items"], json!([ada.user("bo").await, ada.user("ada").await]));

    server.relate("bo", "blocks", "ada").await;
    assert_eq!(
        ada.walk("/v1/users/ada/mutes?expand=author").await,
        json!([{"id": "bo", "author_profile": null}])
    );
    assert_eq!(ids(&ada.get("/v1/users?id=bo&id=ada").await.is(200)), ["ada"]);
}
