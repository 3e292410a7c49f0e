//! Users, their ids and their profiles.

use serde_json::json;

use super::{NOTHING, assert_has};
use crate::support::{TestServer, encode, field, ids};

#[tokio::test]
async fn a_put_changes_only_the_fields_that_it_names() {
    let server = TestServer::start().await;
    let put = async |fields| server.put_json("/v1/users/ada", fields).await.is(200);
    put(json!({"name": "Ada", "data": {"bio": "Counts", "age": 36}, "delivery": "pull", "history_days": 3}))
        .await;
    assert_has(&put(json!({"data": {"bio": "Computes"}})).await, json!({"name": "Ada"}));
    let expected = json!({"id": "ada", "name": "Ada", "data": {"bio": "Computes"}, "delivery": "pull", "history_days": 3});
    assert_has(&server.user("ada").await, expected);
    put(json!({"history_days": null})).await;
    assert_has(&server.user("ada").await, json!({"name": "Ada", "history_days": null}));
}

#[tokio::test]
async fn a_wrong_field_of_a_profile_is_named() {
    let server = TestServer::start().await;
    let wrong = [
        ("delivery", json!("post")),
        ("history_days", json!(-1)),
        ("name", json!(7)),
        ("tier", json!("pull")),
    ];
    for (name, value) in wrong {
        server.put_json("/v1/users/ada", json!({name: value})).await.bad_input(name);
    }
}

#[tokio::test]
async fn a_profile_counts_followers_follows_and_posts_as_they_come_and_go() {
    let server = TestServer::start().await;
    for fan in ["bo", "bo", "cy", "di"] {
        server.follow(fan, "ada").await;
    }
    server.follow("ada", "bo").await;
    for id in ["p1", "p2", "p3"] {
        server.publish("ada", id).await;
    }
    assert_has(
        &server.user("ada").await,
        json!({"followers": 3, "following": 1, "posts": 3, "tier": "push"}),
    );
    for _ in 0..2 {
        server.unfollow("di", "ada").await;
        server.delete_post("p1").await;
    }
    assert_has(&server.user("ada").await, json!({"followers": 2, "following": 1, "posts": 2}));
}

#[tokio::test]
async fn a_user_never_mentioned_has_an_empty_feed_and_reading_it_stores_nothing() {
    let server = TestServer::start().await;
    let page = server.page("nobody", "").await;
    assert_has(&page, json!({"items": [], "next": null}));
    for list in ["posts", "following", "followers"] {
        assert_eq!(ids(&server.get(&format!("/v1/users/nobody/{list}")).await.is(200)), NOTHING);
    }
    server.get("/v1/users/nobody").await.problem(404);

    server.follow("nobody", "ada").await;
    server.publish("ada", "p").await;
    assert_eq!(server.feed_with("nobody", &super::since(&page)).await, ["p"]);
    assert_eq!(server.user("nobody").await["following"], 1);
}

#[tokio::test]
async fn ids_are_any_text_of_up_to_255_bytes_compared_exactly() {
    let server = TestServer::start().await;
    let longest = "é".repeat(127) + "x";
    let names = [
        "ada", "Ada", "ada ", " ", "é", "e\u{301}", "a/b", "a%2Fb", "a+b", "a b", "?#&=", "...", "../x",
        "'; --", "\"\\", "{0}", "<b>", "🙂", "null", "1", "01", &longest,
    ];
    for name in names {
        server.publish(name, name).await;
        server.follow("r", name).await;
    }
    let feed = server.walk("/v1/users/r/feed?limit=5").await;
    assert!(ids(&feed).iter().rev().eq(names) && field(&feed, "author").iter().rev().eq(names), "{feed}");
    for name in names {
        assert_eq!(server.as_reader(name).feed(name).await, [name]);
        assert_eq!(server.get(&format!("/v1/posts/{}", encode(name))).await.is(200)["author"], name);
        assert_eq!(ids(&server.get(&format!("/v1/posts?id={}", encode(name))).await.is(200)), [name]);
    }
}

#[tokio::test]
async fn an_id_that_is_empty_too_long_a_dot_or_holds_a_control_character_is_refused() {
    let server = TestServer::start().await;
    for bad in ["", ".", "..", "a\nb", "a\0", "\u{7f}", "\u{85}", &"é".repeat(128)] {
        server.post("/v1/posts", json!({"author": bad})).await.bad_input("author");
        server.post("/v1/posts", json!({"author": "ada", "id": bad})).await.bad_input("id");
        let batch = json!({"follows": [{"follower": "ada", "followee": bad}]});
        server.post("/v1/batch", batch).await.bad_input("follows[0].followee");
    }
}
