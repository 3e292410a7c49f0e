//! Reactions and comments.

use fanline_model::Id;
use fanline_store::write::{Target, Transaction};
use serde_json::json;

use super::{NOTHING, assert_has, sorted};
use crate::support::{Setup, TestServer, encode, field, ids};

#[tokio::test]
async fn reactions_are_idempotent_and_an_item_shows_their_counts_and_the_viewers_own() {
    let server = TestServer::start().await;
    server.follow("bo", "ada").await;
    server.publish("ada", "p").await;
    server.page("bo", "").await;
    for (kind, user) in [("like", "bo"), ("like", "bo"), ("like", "cy"), ("wow", "cy"), ("sad", "bo")] {
        server.react("p", kind, user).await;
    }
    for _ in 0..2 {
        server.delete("/v1/posts/p/reactions/sad/bo").await.is(204);
    }
    let counts = json!({"like": 2, "wow": 1});
    assert_has(
        &server.page("bo", "").await["items"][0],
        json!({"reactions": counts, "own_reactions": ["like"]}),
    );
    assert_has(&server.page("ada", "").await["items"][0], json!({"reactions": counts, "own_reactions": []}));
    let listed = server.walk("/v1/posts/p/reactions?limit=1").await;
    let listed =
        field(&listed, "user").into_iter().zip(field(&listed, "kind")).map(|(user, kind)| user + " " + &kind);
    assert_eq!(sorted(listed.collect()), ["bo like", "cy like", "cy wow"]);
}

#[tokio::test]
async fn the_kinds_of_reaction_are_six_by_default_or_those_of_the_flag() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    for kind in ["like", "love", "laugh", "wow", "sad", "angry"] {
        server.react("p", kind, "bo").await;
    }
    server.put("/v1/posts/p/reactions/clap/bo").await.bad_input("kind");

    let server = server.stop().await.flag("reactions", "clap,🎉").start().await;
    server.publish("ada", "q").await;
    server.react("q", &encode("🎉"), "bo").await;
    server.put("/v1/posts/q/reactions/like/bo").await.bad_input("kind");
    assert_eq!(server.get("/v1/posts/q").await.is(200)["reactions"], json!({"🎉": 1}));
}

#[tokio::test]
async fn an_unknown_or_deleted_post_takes_no_reactions_or_comments() {
    let server = TestServer::start().await;
    server.publish("ada", "deleted").await;
    server.comment("deleted", "bo", "c").await;
    server.delete_post("deleted").await;
    for post in ["/v1/posts/unknown", "/v1/posts/deleted"] {
        server.put(&format!("{post}/reactions/like/bo")).await.problem(404);
        server.post(&format!("{post}/comments"), json!({"author": "bo", "text": "Hi"})).await.problem(404);
        server.get(&format!("{post}/reactions")).await.problem(404);
        server.get(&format!("{post}/comments")).await.problem(404);
    }
}

#[tokio::test]
async fn comments_come_oldest_first_and_a_retry_with_an_id_adds_none() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    server.publish("ada", "q").await;
    let path = "/v1/posts/p/comments";
    let first = server.post(path, json!({"author": "bo", "text": "First\0"})).await.is(201);
    assert_has(&first, json!({"post": "p", "author": "bo", "text": "First\0"}));
    let second = json!({"id": "c", "author": "cy", "text": "Second"});
    let made = server.post(path, second.clone()).await.is(201);
    assert_eq!(server.post(path, second.clone()).await.is(200), made);
    server.post(path, json!({"id": "c", "author": "cy", "text": "Other"})).await.problem(409);
    server.post("/v1/posts/q/comments", second.clone()).await.problem(409);
    assert_eq!(server.walk(&format!("{path}?limit=1")).await, json!([first, made]));
    assert_eq!(server.get("/v1/posts/p").await.is(200)["comments"], 2);

    server.delete("/v1/comments/c").await.is(204);
    server.delete("/v1/comments/c").await;
    server.post(path, second).await.problem(409);
    assert_eq!(server.get("/v1/posts/p").await.is(200)["comments"], 1);
}

#[tokio::test]
async fn a_comment_is_deleted_by_its_author_or_the_posts_and_by_no_one_else() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    server.comment("p", "bo", "c1").await;
    server.comment("p", "bo", "c2").await;
    server.as_user("eve").delete("/v1/comments/c1").await.problem(403);
    server.as_user("bo").delete("/v1/comments/c1").await.is(204);
    server.as_user("ada").delete("/v1/comments/c2").await.is(204);
    assert_eq!(ids(&server.walk("/v1/posts/p/comments").await), NOTHING);
}

#[tokio::test]
async fn in_a_circle_one_sees_and_counts_only_oneself_the_author_and_ones_own_friends() {
    let server = Setup::new().start().await;
    for friend in ["bo", "cy", "di"] {
        server.befriend("ada", friend).await;
    }
    server.befriend("bo", "cy").await;
    server.follow("bo", "di").await;
    server.publish_with("ada", "p", json!({"audience": {"to": "friends"}})).await;
    for user in ["ada", "bo", "cy", "di"] {
        server.as_user(user).react("p", "like", user).await;
        server.comment("p", user, user).await;
    }
    let check = async |viewer: &str, shown: &[&str]| {
        let counts = json!({"reactions": {"like": shown.len()}, "comments": shown.len()});
        assert_has(&server.page(viewer, "").await["items"][0], counts);
        let reactions = server.walk(&format!("/v1/posts/p/reactions?limit=1&viewer={viewer}")).await;
        assert_eq!(sorted(field(&reactions, "user")), shown);
        assert_eq!(ids(&server.as_reader(viewer).walk("/v1/posts/p/comments?limit=1").await), shown);
    };
    check("ada", &["ada", "bo", "cy", "di"]).await;
    check("bo", &["ada", "bo", "cy"]).await;
    check("di", &["ada", "di"]).await;
    server.unfollow("cy", "bo").await;
    check("bo", &["ada", "bo"]).await;
    server.patch("/v1/posts/p", json!({"audience": {"to": "public"}})).await.is(200);
    check("di", &["ada", "bo", "cy", "di"]).await;
}

#[tokio::test]
async fn reactions_that_share_a_commit_see_each_other() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    server.react("p", "like", "cy").await;
    let [post, bo, cy] = ["p", "bo", "cy"].map(|id| id.parse::<Id>().unwrap());
    let target = Target::Post(post);
    let write = move |it: &mut Transaction| {
        Ok([
            it.react(&target, &cy, "like", None)?,
            it.react(&target, &bo, "like", None)?,
            it.react(&target, &bo, "like", None)?,
            it.react(&target, &bo, "wow", None)?,
            it.unreact(&target, &bo, "wow")?,
            it.unreact(&target, &cy, "like")?,
            it.react(&target, &cy, "like", None)?,
        ])
    };
    let outcomes = server.engine().store.write(write).await.unwrap();
    assert_eq!(outcomes, [false, true, false, true, true, true, true]);
    let server = server.restart().await;
    assert_eq!(server.get("/v1/posts/p").await.is(200)["reactions"], json!({"like": 2}));
    assert_eq!(sorted(field(&server.walk("/v1/posts/p/reactions").await, "user")), ["bo", "cy"]);
}

#[tokio::test]
async fn a_comment_or_a_like_that_is_sent_again_after_a_block_gets_its_usual_answer_and_a_new_one_does_not() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    let bo = server.as_user("bo");
    let comment = bo.comment("p", "bo", "bo:1").await;
    bo.react("p", "like", "bo").await;
    server.relate("ada", "blocks", "bo").await;

    let again = |id: &str, text: &str| json!({"id": id, "author": "bo", "text": text});
    assert_eq!(bo.post("/v1/posts/p/comments", again("bo:1", "text of bo:1")).await.is(200), comment);
    bo.react("p", "like", "bo").await;
    bo.post("/v1/posts/p/comments", again("bo:1", "Other words")).await.problem(404);
    bo.post("/v1/posts/p/comments", again("bo:2", "New")).await.problem(404);
    bo.put("/v1/posts/p/reactions/wow/bo").await.problem(404);
}

#[tokio::test]
async fn an_emoji_is_one_kind_with_or_without_its_variation_selector() {
    let server = Setup::new().flag("reactions", "\u{2764}\u{fe0f},\u{1f44d}").start().await;
    server.publish("ada", "p").await;
    for kind in ["\u{2764}", "\u{2764}\u{fe0f}", "\u{1f44d}\u{fe0f}"] {
        server.react("p", &crate::support::encode(kind), "bo").await;
    }
    let counts = async || server.get("/v1/posts/p").await.is(200)["reactions"].clone();
    assert_eq!(counts().await, json!({"\u{2764}\u{fe0f}": 1, "\u{1f44d}": 1}));
    server.delete("/v1/posts/p/reactions/%E2%9D%A4/bo").await.is(204);
    assert_eq!(counts().await, json!({"\u{1f44d}": 1}));
}
