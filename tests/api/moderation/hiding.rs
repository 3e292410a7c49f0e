use serde_json::json;

use crate::support::{TestServer, field, ids};

#[tokio::test]
async fn an_author_can_fetch_and_delete_a_hidden_post_or_comment_and_cannot_undo_or_edit_it() {
    let server = TestServer::start().await;
    server.publish("bo", "open").await;
    server.publish("ada", "p").await;
    server.comment("open", "ada", "c").await;
    let (ada, bo) = (server.as_user("ada"), server.as_user("bo"));
    for path in ["posts/p", "comments/c"] {
        let url = format!("/v1/{path}");
        assert_eq!(server.get(&url).await.is(200)["hidden"], false);
        ada.patch(&url, json!({"hidden": true})).await.problem(403);
        let hidden = server.hide(path, true).await;
        assert_eq!((&hidden["hidden"], &hidden["edited_at"]), (&json!(true), &json!(null)));
        for caller in [&server.client, &ada] {
            assert_eq!(caller.get(&url).await.is(200)["hidden"], true);
        }
        for edit in [json!({"hidden": false}), json!({"text": "Harmless"})] {
            ada.patch(&url, edit).await.problem(403);
        }
        bo.get(&url).await.problem(404);
        bo.delete(&url).await.problem(404);
        ada.delete(&url).await.is(204);
        server.get(&url).await.problem(404);
    }
    assert_eq!(server.get("/v1/posts/open").await.is(200)["comments"], 0);
}

#[tokio::test]
async fn a_hidden_post_leaves_feeds_and_trends_with_its_reposts_and_comes_back_whole() {
    let server = TestServer::start().await;
    server.follow("cy", "bo").await;
    server.publish_with("ada", "p", json!({"text": "Hi", "topics": ["run"]})).await;
    server.repost("bo", "r", "p").await;
    server.react("p", "like", "bo").await;
    let before = server.walk("/v1/users/cy/feed").await;
    server.hide("posts/p", true).await;
    for path in
        ["users/cy/feed", "users/ada/feed", "users/ada/posts", "topics/run/posts", "topics", "posts?id=p"]
    {
        assert_eq!(server.walk(&format!("/v1/{path}")).await, json!([]), "{path}");
    }
    assert_eq!(server.feed_reason("ada", "p").await, "hidden");
    server.assert_check_agrees("cy").await;
    server.hide("posts/p", false).await;
    assert_eq!(server.walk("/v1/users/cy/feed").await, before);
    assert_eq!(ids(&server.walk("/v1/topics").await), ["run"]);
}

#[tokio::test]
async fn a_hidden_comment_keeps_its_replies_place_and_takes_its_notifications_along() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    server.comment("p", "troll", "c").await;
    let reply = json!({"id": "d", "author": "bo", "text": "No", "reply_to": "c"});
    server.post("/v1/posts/p/comments", reply).await.is(201);
    let told = async || field(&server.walk("/v1/users/ada/notifications").await, "comment");
    assert_eq!(told().await, ["d", "c"]);
    server.hide("comments/c", true).await;
    assert_eq!(
        server.walk("/v1/posts/p/comments?top_level=true").await,
        json!([{"id": "c", "unavailable": true}])
    );
    assert_eq!(server.get("/v1/posts/p").await.is(200)["comments"], 1);
    assert_eq!(told().await, ["d"]);
    server.assert_check_agrees("ada").await;
    server.hide("comments/c", false).await;
    assert_eq!(told().await, ["d", "c"]);
}
