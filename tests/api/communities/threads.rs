//! Replies, edits, reactions to comments, and the orders of a conversation.

use serde_json::{Value, json};

use super::{NOTHING, assert_has, cursor, delete_twice, listed, put_twice};
use crate::support::{Client, TestServer, field, ids};

/// A post `p` with comments given as id, author and parent.
async fn conversation(comments: &[(&str, &str, Option<&str>)]) -> TestServer {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    let comment = |(id, author, parent): &_| json!({"id": id, "post": "p", "author": author, "text": "Hi", "reply_to": parent});
    server.batch("comments", comments.iter().map(comment)).await;
    server
}

async fn like(server: &Client, comment: &str, fans: usize) {
    let like = |n| json!({"comment": comment, "user": format!("fan{n}"), "kind": "like"});
    server.batch("comment_reactions", (0..fans).map(like)).await;
}

#[tokio::test]
async fn replies_are_listed_with_all_comments_or_under_their_parent() {
    let comments = [
        ("a", "bo", None),
        ("b", "cy", None),
        ("a1", "cy", Some("a")),
        ("a2", "foe", Some("a")),
        ("a11", "bo", Some("a1")),
    ];
    let server = conversation(&comments).await;
    let bo = server.as_user("bo");
    assert_eq!(listed(&bo, "/v1/posts/p/comments?limit=2").await, ["a", "b", "a1", "a2", "a11"]);
    assert_eq!(listed(&bo, "/v1/posts/p/comments?limit=2&order=newest").await, ["a11", "a2", "a1", "b", "a"]);
    assert_eq!(listed(&bo, "/v1/posts/p/comments?limit=1&top_level=true").await, ["a", "b"]);
    assert_eq!(listed(&bo, "/v1/comments/a/replies?limit=1&order=newest").await, ["a2", "a1"]);
    assert_has(&bo.get("/v1/comments/a1").await.is(200), json!({"post": "p", "reply_to": "a", "replies": 1}));
    assert_eq!(bo.get("/v1/comments/a").await.is(200)["replies"], 2);
    server.relate("foe", "blocks", "bo").await;
    assert_eq!(bo.get("/v1/comments/a").await.is(200)["replies"], 1);
    assert_eq!(bo.get("/v1/posts/p").await.is(200)["comments"], 4);

    server.publish("ada", "other").await;
    server.comment("other", "cy", "elsewhere").await;
    let reply = |parent: &str| json!({"id": "bo:r", "author": "bo", "text": "Hi", "reply_to": parent});
    for parent in ["unknown", "a2", "elsewhere"] {
        let refusal = bo.post("/v1/posts/p/comments", reply(parent)).await;
        assert!(matches!(refusal.status, 404 | 422) && refusal.text.contains("reply_to"), "{refusal}");
    }
    bo.post("/v1/posts/p/comments", reply("b")).await.is(201);
    assert_eq!(bo.post("/v1/posts/p/comments", reply("a")).await.problem(409), "id_conflict");
    server.delete("/v1/comments/b").await.is(204);
    bo.post("/v1/posts/p/comments", reply("b")).await.is(200);
}

#[tokio::test]
async fn a_deleted_or_hidden_comment_stays_as_a_placeholder_only_above_a_visible_reply() {
    let comments = [
        ("top", "bo", None),
        ("middle", "foe", Some("top")),
        ("leaf", "cy", Some("middle")),
        ("bare", "foe", None),
    ];
    let server = conversation(&comments).await;
    let reader = server.as_reader("reader");
    server.relate("reader", "blocks", "foe").await;
    server.delete("/v1/comments/top").await.is(204);
    for order in ["oldest", "newest", "top"] {
        let top_level =
            reader.walk(&format!("/v1/posts/p/comments?top_level=true&order={order}&expand=author")).await;
        assert_eq!(top_level, json!([{"id": "top", "unavailable": true}]));
    }
    assert_eq!(reader.walk("/v1/comments/top/replies").await, json!([{"id": "middle", "unavailable": true}]));
    assert_eq!(listed(&reader, "/v1/comments/middle/replies").await, ["leaf"]);
    assert_eq!(listed(&reader, "/v1/posts/p/comments").await, ["leaf"]);
    for path in ["top", "middle", "middle/reactions", "bare/replies"] {
        reader.get(&format!("/v1/comments/{path}")).await.problem(404);
    }
    server.delete("/v1/comments/leaf").await.is(204);
    assert_eq!(listed(&reader, "/v1/posts/p/comments?top_level=true").await, NOTHING);
    assert_eq!(listed(&server, "/v1/posts/p/comments?top_level=true").await, ["top", "bare"]);
}

#[tokio::test]
async fn only_its_author_edits_a_comment_and_a_retry_of_the_original_still_succeeds() {
    let server = conversation(&[]).await;
    let bo = server.as_user("bo");
    let comment = json!({"id": "bo:c", "author": "bo", "text": "Hi", "data": {"a": 1}, "mentions": ["ada"]});
    assert_has(&bo.post("/v1/posts/p/comments", comment.clone()).await.is(201), json!({"edited_at": null}));
    server.as_user("ada").patch("/v1/comments/bo:c", json!({"text": "Mine"})).await.problem(403);
    let edited = bo.patch("/v1/comments/bo:c", json!({"text": "Hello"})).await.is(200);
    assert_has(&edited, json!({"text": "Hello", "data": {"a": 1}, "mentions": ["ada"]}));
    assert!(edited["edited_at"].is_string(), "{edited}");
    server.patch("/v1/comments/bo:c", json!({"mentions": [], "data": null})).await.is(200);
    bo.post("/v1/posts/p/comments", comment).await.is(200);
    assert_has(
        &bo.walk("/v1/posts/p/comments").await[0],
        json!({"text": "Hello", "data": null, "mentions": []}),
    );
    server.patch("/v1/comments/unknown", json!({"text": "Hello"})).await.problem(404);
}

#[tokio::test]
async fn reactions_to_a_comment_are_counted_apart_from_the_posts_and_by_the_same_rules() {
    let server = conversation(&[("c", "ada", None)]).await;
    for user in ["bo", "cy", "foe"] {
        server.befriend("ada", user).await;
        put_twice(&server.as_user(user), &format!("/v1/comments/c/reactions/like/{user}")).await;
    }
    let bo = server.as_user("bo");
    let assert_likers = async |likers: &[&str]| {
        let comment = bo.get("/v1/comments/c").await.is(200);
        assert_has(&comment, json!({"reactions": {"like": likers.len()}, "own_reactions": ["like"]}));
        let mut users = field(&bo.walk("/v1/comments/c/reactions?limit=1").await, "user");
        users.sort();
        assert_eq!(users, likers);
    };
    assert_likers(&["bo", "cy", "foe"]).await;
    server.relate("foe", "blocks", "bo").await;
    assert_likers(&["bo", "cy"]).await;
    server.patch("/v1/posts/p", json!({"audience": {"to": "friends"}})).await.is(200);
    assert_likers(&["bo"]).await;
    assert_eq!(server.get("/v1/posts/p").await.is(200)["reactions"], json!({}));
    bo.put("/v1/comments/c/reactions/shrug/bo").await.bad_input("kind");
    delete_twice(&bo, "/v1/comments/c/reactions/like/bo").await;
    assert_has(&bo.get("/v1/comments/c").await.is(200), json!({"reactions": {}, "own_reactions": []}));
}

#[tokio::test]
async fn a_top_walk_repeats_and_skips_nothing_while_reactions_arrive() {
    let server = conversation(&[]).await;
    let name = |n: usize| format!("c{n}");
    server
        .batch(
            "comments",
            (0..260).map(|n| json!({"id": name(n), "post": "p", "author": "bo", "text": "Hi"})),
        )
        .await;
    for (n, fans) in [(250, 3), (7, 2), (240, 2), (100, 1)] {
        like(&server, &name(n), fans).await;
    }
    let (reader, path) = (server.as_reader("reader"), "/v1/posts/p/comments?order=top&limit=30");
    let mut page = reader.get(path).await.is(200);
    let mut walk = ids(&page);
    for round in 1.. {
        if page["next"] == Value::Null {
            break;
        }
        // One that was shown, one that is yet to come and one beyond the first 200 rise, and the leader falls.
        for n in [round, 190 - round, 259 - round] {
            like(&server, &name(n), 4 + round).await;
        }
        server.delete(&format!("/v1/comments/c250/reactions/like/fan{}", round - 1)).await.is(204);
        page = reader.get(&format!("{path}&cursor={}", cursor(&page, "next"))).await.is(200);
        walk.extend(ids(&page));
    }
    let leaders = [250, 7, 240, 100];
    let expected = leaders.into_iter().chain((0..260).filter(|n| !leaders.contains(n)));
    assert_eq!(walk, expected.map(name).collect::<Vec<_>>());
    assert_eq!(ids(&reader.get(path).await.is(200))[..3], ["c8", "c182", "c251"]);
}

#[tokio::test]
async fn reactions_that_the_viewer_may_not_see_do_not_move_a_comment_up() {
    let server = conversation(&[("first", "bo", None), ("second", "bo", None)]).await;
    like(&server, "second", 1).await;
    server.relate("fan0", "blocks", "reader").await;
    assert_eq!(listed(&server, "/v1/posts/p/comments?order=top&viewer=other").await, ["second", "first"]);
    assert_eq!(listed(&server, "/v1/posts/p/comments?order=top&viewer=reader").await, ["first", "second"]);
}
