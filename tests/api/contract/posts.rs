//! Creating, retrying, editing and deleting posts.

use futures_util::future::join_all;
use serde_json::json;

use super::{NOTHING, assert_has, sorted};
use crate::support::{SECOND, TestServer, ago, encode, ids, micros, now, time};

#[tokio::test]
async fn a_post_needs_only_an_author_and_is_the_same_wherever_it_is_read() {
    let server = TestServer::start().await;
    let began = now();
    let post = server.post("/v1/posts", json!({"author": "ada"})).await.is(201);
    assert_has(&post, json!({"author": "ada", "kind": "post", "data": null, "edited_at": null}));
    assert_has(&post, json!({"reactions": {}, "own_reactions": [], "comments": 0}));
    let created_at = micros(&post["created_at"]);
    assert!((began - SECOND..now() + SECOND).contains(&created_at));
    assert_eq!(post["created_at"], time(created_at));
    assert_eq!(
        server.get(&format!("/v1/posts/{}?viewer=ada", encode(post["id"].as_str().unwrap()))).await.is(200),
        post
    );
    assert_eq!(server.page("ada", "").await["items"], json!([post]));
    assert_eq!(server.walk("/v1/users/ada/posts").await, json!([post]));
    assert_ne!(server.post("/v1/posts", json!({"author": "ada"})).await.is(201)["id"], post["id"]);
}

#[tokio::test]
async fn text_and_data_come_back_as_they_were_sent_after_a_restart_too() {
    let server = TestServer::start().await;
    let text = "\"quoted\" \\ \0 \n\t</script> \u{2028} 🙂 '; --";
    let values = [
        json!({"a": [1, 2.5, null, {"\0": "\u{1b}"}], "id": u64::MAX}),
        json!("text"),
        json!(false),
        json!([]),
    ];
    for (n, data) in values.iter().enumerate() {
        server
            .publish_with("ada", &format!("p{n}"), json!({"text": text, "kind": "my kind", "data": data}))
            .await;
    }
    let server = server.restart().await;
    for (item, data) in server.page("ada", "").await["items"].as_array().unwrap().iter().rev().zip(values) {
        assert_has(item, json!({"text": text, "kind": "my kind", "data": data}));
    }
    assert_eq!(server.feed("ada").await.len(), 4);
}

#[tokio::test]
async fn times_come_back_in_utc_to_the_microsecond() {
    let server = TestServer::start().await;
    let spellings = [
        ("2026-01-31T09:30:00Z", "2026-01-31T09:30:00.000000Z"),
        ("2026-01-31T09:30:00.123456+05:30", "2026-01-31T04:00:00.123456Z"),
        ("1969-07-20T20:17:40.5Z", "1969-07-20T20:17:40.500000Z"),
        ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000000Z"),
    ];
    for (sent, shown) in spellings {
        assert_eq!(server.publish_with("ada", sent, json!({"created_at": sent})).await["created_at"], shown);
    }
    assert_eq!(server.feed_with("ada", "limit=1").await, spellings.map(|(sent, _)| sent));
}

#[tokio::test]
async fn a_time_up_to_five_minutes_ahead_is_taken_as_now_and_a_later_one_is_refused() {
    let server = TestServer::start().await;
    let ahead = json!({"author": "ada", "id": "ahead", "created_at": ago(-290 * SECOND)});
    let post = server.post("/v1/posts", ahead.clone()).await.is(201);
    assert!(micros(&post["created_at"]) < now() + SECOND);
    assert_eq!(server.post("/v1/posts", ahead).await.is(200), post);
    server
        .post("/v1/posts", json!({"author": "ada", "created_at": ago(-360 * SECOND)}))
        .await
        .bad_input("created_at");
    server.publish("ada", "later").await;
    assert_eq!(server.feed("ada").await, ["later", "ahead"]);
}

#[tokio::test]
async fn the_same_id_and_first_content_is_200_even_after_an_edit_and_other_content_is_409() {
    let server = TestServer::start().await;
    let first = json!({"author": "ada", "id": "p", "text": "First", "data": {"a": 1, "b": 2}});
    let post = server.post("/v1/posts", first.clone()).await.is(201);
    let respelled = r#"{"data": {"b": 2, "a": 1}, "text": "\u0046irst", "id": "p", "author": "ada"}"#;
    assert_eq!(server.call_raw("POST", "/v1/posts", respelled).await.is(200), post);

    server.patch("/v1/posts/p", json!({"text": "Second"})).await.is(200);
    assert_eq!(server.post("/v1/posts", first.clone()).await.is(200)["text"], "Second");
    let changes = [
        ("text", json!("Second")),
        ("author", json!("bo")),
        ("kind", json!("photo")),
        ("data", json!({"a": 1})),
        ("created_at", json!("2020-01-01T00:00:00Z")),
        ("audience", json!({"to": "friends"})),
    ];
    for (name, value) in changes {
        let mut other = first.clone();
        other[name] = value;
        server.post("/v1/posts", other).await.problem(409);
    }
    assert_eq!(server.feed("ada").await, ["p"]);
    server.get("/v1/users/bo").await.problem(404);
}

#[tokio::test]
async fn concurrent_retries_make_one_post() {
    let server = TestServer::start().await;
    let replies =
        join_all((0..12).map(|_| server.post("/v1/posts", json!({"author": "ada", "id": "p"})))).await;
    let count = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(201), count(200)), (1, 11));
    assert_eq!(server.user("ada").await["posts"], 1);
}

#[tokio::test]
async fn an_edit_replaces_the_named_fields_whole_and_keeps_the_posts_place() {
    let server = TestServer::start().await;
    let post = server.publish_with("ada", "old", json!({"text": "First", "data": {"a": 1, "b": 2}})).await;
    server.publish("ada", "new").await;
    server.feed("ada").await;
    let edited = server.as_user("ada").patch("/v1/posts/old", json!({"data": {"b": 3}})).await.is(200);
    assert_has(&edited, json!({"text": "First", "data": {"b": 3}, "created_at": post["created_at"]}));
    assert!(micros(&edited["edited_at"]) >= micros(&post["created_at"]));
    assert_eq!(server.page("ada", "").await["items"][1], edited);
    let cleared = server.patch("/v1/posts/old", json!({"text": "Second", "data": null})).await.is(200);
    assert_has(&cleared, json!({"text": "Second", "data": null}));

    for fixed in ["author", "group", "created_at", "id", "repost_of"] {
        server.patch("/v1/posts/old", json!({fixed: "x"})).await.bad_input(fixed);
    }
    server.patch("/v1/posts/unknown", json!({"text": "Hi"})).await.problem(404);
}

#[tokio::test]
async fn a_deleted_post_is_gone_and_its_id_cannot_return() {
    let server = TestServer::start().await;
    let post = json!({"author": "ada", "id": "p"});
    server.post("/v1/posts", post.clone()).await.is(201);
    assert_eq!(server.feed("ada").await, ["p"]);
    server.delete_post("p").await;
    server.delete_post("p").await;
    server.get("/v1/posts/p").await.problem(404);
    server.patch("/v1/posts/p", json!({"text": "Back"})).await.problem(404);
    server.post("/v1/posts", post).await.problem(409);
    assert_eq!(server.feed("ada").await, NOTHING);
    assert_eq!(ids(&server.walk("/v1/users/ada/posts").await), NOTHING);
}

#[tokio::test]
async fn a_create_that_arrives_after_its_delete_stays_deleted() {
    let server = TestServer::start().await;
    server.delete_post("late").await;
    let server = server.restart().await;
    server.post("/v1/posts", json!({"author": "ada", "id": "late"})).await.problem(409);
    assert_eq!(server.feed("ada").await, NOTHING);
}

#[tokio::test]
async fn a_post_that_was_looked_for_in_vain_is_found_once_it_exists() {
    let server = TestServer::start().await;
    server.get("/v1/posts/p").await.problem(404);
    server.get("/v1/users/ada").await.problem(404);
    server.publish("ada", "p").await;
    server.get("/v1/posts/p").await.is(200);
    assert_eq!(server.user("ada").await["posts"], 1);
}

#[tokio::test]
async fn up_to_200_posts_are_read_at_once_without_those_that_the_viewer_may_not_see() {
    let server = TestServer::start().await;
    server.publish("ada", "open").await;
    server.publish("ada", "deleted").await;
    server.publish_with("ada", "private", json!({"audience": {"to": "friends"}})).await;
    server.delete_post("deleted").await;
    let path = "/v1/posts?id=private&id=unknown&id=deleted&id=open";
    assert_eq!(sorted(ids(&server.get(path).await.is(200))), ["open", "private"]);
    assert_eq!(ids(&server.get(&format!("{path}&viewer=eve")).await.is(200)), ["open"]);
    assert_eq!(ids(&server.as_reader("eve").get(path).await.is(200)), ["open"]);

    let many = |count| (1..count).fold("/v1/posts?id=open".to_owned(), |path, n| format!("{path}&id={n}"));
    assert_eq!(ids(&server.get(&many(200)).await.is(200)), ["open"]);
    server.get(&many(201)).await.bad_input("id");
}

#[tokio::test]
async fn numbers_that_differ_only_past_a_doubles_precision_are_other_content() {
    let server = TestServer::start().await;
    let post = |number: &str| format!(r#"{{"id": "p", "author": "ada", "data": {{"n": {number}}}}}"#);
    server.call_raw("POST", "/v1/posts", post("18446744073709551617")).await.is(201);
    server.call_raw("POST", "/v1/posts", post("18446744073709551617")).await.is(200);
    server.call_raw("POST", "/v1/posts", post("18446744073709551618")).await.problem(409);
}
