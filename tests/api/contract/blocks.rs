//! Blocks and mutes.

use serde_json::json;

use super::{NOTHING, assert_has, sorted};
use crate::support::{TestServer, field, ids};

#[tokio::test]
async fn a_block_ends_follows_both_ways_and_refuses_new_ones_until_it_is_lifted() {
    let server = TestServer::start().await;
    server.befriend("ada", "eve").await;
    server.relate("ada", "blocks", "eve").await;
    for (user, other) in [("ada", "eve"), ("eve", "ada")] {
        assert_eq!(server.put(&format!("/v1/users/{user}/following/{other}")).await.problem(403), "blocked");
        server.post("/v1/batch", json!({"follows": [{"follower": user, "followee": other}]})).await;
        assert_has(&server.user(user).await, json!({"followers": 0, "following": 0}));
    }
    server.unrelate("eve", "blocks", "ada").await;
    server.put("/v1/users/eve/following/ada").await.problem(403);

    server.unrelate("ada", "blocks", "eve").await;
    server.publish("ada", "p").await;
    assert_eq!(server.feed("eve").await, NOTHING);
    server.follow("eve", "ada").await;
    assert_eq!(server.feed("eve").await, ["p"]);
}

#[tokio::test]
async fn a_block_hides_each_ones_posts_reactions_and_comments_from_the_other() {
    let server = TestServer::start().await;
    server.publish("host", "party").await;
    for user in ["ada", "eve"] {
        server.publish(user, user).await;
        server.react("party", "like", user).await;
        server.comment("party", user, user).await;
    }
    server.relate("ada", "blocks", "eve").await;
    for (user, other) in [("ada", "eve"), ("eve", "ada")] {
        let token = server.as_user(user);
        token.get(&format!("/v1/posts/{other}")).await.problem(404);
        token.put(&format!("/v1/posts/{other}/reactions/like/{user}")).await.problem(404);
        token
            .post(&format!("/v1/posts/{other}/comments"), json!({"author": user, "text": "Hi"}))
            .await
            .problem(404);
        assert_has(
            &token.get("/v1/posts/party").await.is(200),
            json!({"reactions": {"like": 1}, "comments": 1}),
        );
        assert_eq!(field(&token.walk("/v1/posts/party/reactions?limit=1").await, "user"), [user]);
        assert_eq!(ids(&token.walk("/v1/posts/party/comments?limit=1").await), [user]);
    }
    assert_has(&server.page("host", "").await["items"][0], json!({"reactions": {"like": 2}, "comments": 2}));
}

#[tokio::test]
async fn blocks_and_mutes_are_idempotent_and_listed_for_their_maker_alone() {
    let server = TestServer::start().await;
    for relation in ["blocks", "mutes"] {
        for other in ["a", "b", "b", "c", "d"] {
            server.relate("ada", relation, other).await;
        }
        for other in ["c", "c", "unknown"] {
            server.unrelate("ada", relation, other).await;
        }
        assert_eq!(
            sorted(ids(&server.walk(&format!("/v1/users/ada/{relation}?limit=2")).await)),
            ["a", "b", "d"]
        );
        assert_eq!(ids(&server.walk(&format!("/v1/users/a/{relation}")).await), NOTHING);
        server.put(&format!("/v1/users/ada/{relation}/ada")).await.bad_input("");
    }
}

#[tokio::test]
async fn a_mute_changes_the_muters_home_feed_and_nothing_else() {
    let server = TestServer::start().await;
    server.befriend("r", "loud").await;
    server.publish("r", "own").await;
    server.publish_with("loud", "noise", json!({"audience": {"to": "friends"}})).await;
    server.relate("r", "mutes", "loud").await;
    assert_eq!(server.feed("r").await, ["own"]);
    assert_eq!(server.feed("loud").await, ["noise", "own"]);
    assert_eq!(ids(&server.as_reader("r").walk("/v1/users/loud/posts").await), ["noise"]);
    server.as_reader("r").get("/v1/posts/noise").await.is(200);
}
