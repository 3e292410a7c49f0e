//! Each reason that `explain` can give.

use serde_json::{Value, json};

use crate::support::{Client, DAY, Setup, TestServer, ago};

async fn explain(server: &Client, reader: &str, post: &str) -> Value {
    server.get(&format!("/v1/users/{reader}/feed/explain?post={post}")).await.is(200)
}

/// Like `pull no_inbox`.
async fn delivery(server: &Client, post: &str) -> String {
    let delivery = &explain(server, "ada", post).await["delivery"];
    format!("{} {}", delivery["by"].as_str().unwrap(), delivery["reason"].as_str().unwrap())
}

#[tokio::test]
async fn each_rule_that_keeps_a_post_out_is_named() {
    let server = Setup::new().stepped().tune(|tuning| tuning.erasure_step = 1).start().await;
    // Each post is named for the reason that it should be given.
    for author in ["bo", "private", "bore", "gone"] {
        server.follow("ada", author).await;
    }
    server.put_json("/v1/users/ada/following/chatty", json!({"reposts": false})).await.is(204);
    server.put_json("/v1/users/private", json!({"history_days": 1})).await.ok();
    server.relate("ada", "mutes", "bore").await;
    server.relate("foe", "blocks", "ada").await;
    let audience = |audience| json!({"audience": audience});
    let posts = [
        ("own_post", "ada", json!({})),
        ("followed", "bo", json!({})),
        ("deleted", "bo", json!({})),
        ("author_erased", "gone", json!({})),
        ("not_followed", "stranger", json!({})),
        ("blocked", "foe", json!({})),
        ("history_limit", "private", json!({"created_at": ago(2 * DAY)})),
        ("excepted", "bo", audience(json!({"to": "public", "except": ["ada"]}))),
        ("not_friends", "bo", audience(json!({"to": "friends"}))),
        ("not_listed", "bo", audience(json!({"to": "only", "only": ["cy"]}))),
        ("original_hidden", "bo", json!({"repost_of": "blocked"})),
        ("muted", "bore", json!({})),
        ("reposts_muted", "chatty", json!({"repost_of": "not_followed"})),
        ("original_author_muted", "bo", json!({"repost_of": "muted"})),
        ("repeat", "bo", json!({"repost_of": "own_post"})),
    ];
    for (id, author, fields) in &posts {
        server.publish_with(author, id, fields.clone()).await;
    }
    server.delete_post("deleted").await;
    server.delete("/v1/users/gone").await.is(204);

    let feed = server.feed("ada").await;
    assert_eq!(feed, ["followed", "own_post"]);
    for id in posts.iter().map(|post| post.0).chain(["unknown_post"]) {
        let said = explain(&server, "ada", id).await;
        assert_eq!((&said["reason"], &said["in_feed"]), (&json!(id), &json!(feed.iter().any(|it| it == id))));
        assert!(said["detail"].as_str().unwrap().ends_with('.'), "{said}");
    }
    assert_eq!(explain(&server, "gone", "followed").await["reason"], "reader_erased");
    assert_eq!(explain(&server, "nobody", "followed").await["reason"], "not_followed");

    server.delete_post("never-made").await;
    assert_eq!(explain(&server, "ada", "never-made").await["reason"], "deleted");
}

#[tokio::test]
async fn push_or_pull_is_told_from_what_the_inbox_holds_now() {
    let server = Setup::new().stepped().flag("strategy", "push").flag("inbox-size", 5).start().await;
    server.follow("ada", "bo").await;
    server.publish("bo", "first").await;
    assert_eq!(delivery(&server, "first").await, "pull no_inbox");
    server.activate("ada").await;
    assert_eq!(delivery(&server, "first").await, "push built");

    server.publish("bo", "second").await;
    assert_eq!(delivery(&server, "second").await, "pull awaiting_delivery");
    server.publish_with("bo", "back-dated", json!({"created_at": ago(DAY)})).await;
    server.deliver().await;
    assert_eq!(delivery(&server, "second").await, "push delivered");
    assert_eq!(delivery(&server, "back-dated").await, "pull not_pushed");

    for n in 0..6 {
        server.publish("bo", &format!("later-{n}")).await;
    }
    server.deliver().await;
    assert_eq!(delivery(&server, "second").await, "pull older_than_inbox");
    server.follow("ada", "cy").await;
    assert_eq!(delivery(&server, "later-5").await, "pull stale_inbox");
}

#[tokio::test]
async fn the_reason_for_an_authors_pull_tier_is_given_in_words() {
    let server = Setup::new().flag("pull-above", 1).flag("pull-rate", 1).start().await;
    server.follow("bo", "star").await;
    server.put_json("/v1/users/shy", json!({"delivery": "pull"})).await.ok();
    for (author, words) in
        [("star", "above 1 followers"), ("shy", "set to pull"), ("busy", "more than 1 times")]
    {
        server.follow("ada", author).await;
        server.batch("posts", [json!({"author": author}), json!({"id": author, "author": author})]).await;
        assert_eq!(delivery(&server, author).await, "pull pull_tier");
        let said = explain(&server, "ada", author).await;
        assert!(said["delivery"]["detail"].as_str().unwrap().contains(words), "{said}");
    }
}

#[tokio::test]
async fn under_the_pull_strategy_everything_is_pulled() {
    let server = Setup::new().flag("strategy", "pull").start().await;
    server.publish("ada", "own").await;
    assert_eq!(delivery(&server, "own").await, "pull pull_strategy");
}

#[tokio::test]
async fn a_question_with_no_post_or_too_many_is_refused() {
    let server = TestServer::start().await;
    let too_many = format!("explanations?{}", "post=p&".repeat(201));
    for question in ["explain", "explain?post=", "explanations", "explanations?id=p", &too_many] {
        server.get(&format!("/v1/users/ada/feed/{question}")).await.bad_input("post");
    }
}
