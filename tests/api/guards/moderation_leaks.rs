//! No route tells a user anything of a suspended user's acts, or of a hidden post or comment.

use serde_json::json;

use super::{
    community_leaks::{town, writes_about_secrets},
    survey::{Survey, steady},
};
use crate::support::Client;

/// `secret-user` does all that one can do in sight of `eve`.
async fn act_as_secret_user(server: &Client) {
    let user = "secret-user";
    server.befriend("eve", user).await;
    server.befriend("pal", user).await;
    server.follow(user, "far").await;
    server.put(&format!("/v1/groups/park/members/{user}")).await.is(204);
    server.put(&format!("/v1/users/eve/lists/all/users/{user}")).await.is(204);
    let post = json!({"text": "secret", "topics": ["run", "secret-topic"], "mentions": ["eve"]});
    server.publish_with(user, "secret0", post).await;
    server.publish_with(user, "secret2", json!({"text": "secret", "group": "park"})).await;
    server.comment("secret0", "pal", "secret0-comment").await;
    server.put("/v1/users/eve/bookmarks/secret0").await.is(204);
    for post in ["open-ada", "open-far", "open-eve"] {
        server.react(post, "love", user).await;
        server.repost(user, &format!("secret-repost-of-{post}"), post).await;
    }
    server.put(&format!("/v1/comments/open-comment/reactions/like/{user}")).await.is(204);
    let reply = json!({"id": "secret-comment", "author": user, "text": "secret", "reply_to": "open-comment", "mentions": ["eve"]});
    server.post("/v1/posts/open-ada/comments", reply).await.is(201);
    let notice = json!({"to": ["eve"], "kind": "poke", "actor": user, "data": "secret"});
    server.post("/v1/notifications", notice).await.is(201);
}

#[tokio::test]
async fn what_is_suspended_or_hidden_changes_nothing_that_any_route_or_write_tells_another_user() {
    let server = town("private", true).await;
    server.publish("eve", "open-eve").await;
    let (eve, writes) = (server.as_user("eve"), writes_about_secrets(&server).await);
    let probe = async || {
        let mut answers = vec![];
        for (method, path, body) in &writes {
            let reply = eve.call(method, path, body.clone()).await;
            answers.push((reply.request, reply.status, steady(reply.body)));
        }
        answers
    };
    let (probed, before) = (probe().await, Survey::of(&eve).await);

    act_as_secret_user(&server).await;
    server
        .publish_with("ada", "secret1", json!({"text": "secret", "topics": ["run"], "mentions": ["eve"]}))
        .await;
    server.repost("pal", "secret3-repost", "secret1").await;
    server.repost("pal", "secret4-repost", "open-eve").await;
    server.comment("open-eve", "pal", "secret1-comment").await;
    // Her reads fill the caches that must not serve her afterwards.
    for path in [
        "users/eve/feed?expand=comments,reactions",
        "users/eve/notifications",
        "topics",
        "users/eve/followers",
    ] {
        let told = eve.get(&format!("/v1/{path}")).await;
        assert!(told.succeeded() && told.text.contains("secret"), "{told}");
    }
    server.put_json("/v1/users/secret-user", json!({"suspended": true})).await.is(200);
    for path in ["posts/secret1", "posts/secret4-repost", "comments/secret1-comment"] {
        server.patch(&format!("/v1/{path}"), json!({"hidden": true})).await.is(200);
    }
    // The order of recommendations may follow what the node has not yet counted again.
    server.erase().await;
    before.assert_unchanged(&eve, "they were taken down").await;
    let differences = Vec::from_iter(probe().await.into_iter().zip(probed).filter(|(now, then)| now != then));
    assert_eq!(differences, []);
}
