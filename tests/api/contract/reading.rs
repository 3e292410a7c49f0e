//! Filters by kind, seen marks and the read marker.

use fanline_model::limits::SEEN_MARKS;
use serde_json::json;

use crate::support::{TestServer, ids};

#[tokio::test]
async fn kinds_and_exclude_kinds_filter_a_feed_and_an_authors_posts() {
    let server = TestServer::start().await;
    for kind in ["post", "photo", "Photo", "poll"] {
        server.publish_with("ada", kind, json!({"kind": kind})).await;
    }
    let filters: [(&str, &[&str]); 5] = [
        ("kinds=photo", &["photo"]),
        ("kinds=post,poll", &["poll", "post"]),
        ("exclude_kinds=post,poll", &["Photo", "photo"]),
        ("kinds=post,poll&exclude_kinds=poll", &["post"]),
        ("kinds=video", &[]),
    ];
    for (query, expected) in filters {
        for list in ["feed", "posts"] {
            assert_eq!(ids(&server.walk(&format!("/v1/users/ada/{list}?limit=1&{query}")).await), expected);
        }
    }
}

#[tokio::test]
async fn unseen_leaves_out_what_this_reader_has_marked() {
    let server = TestServer::start().await;
    server.follow("r", "ada").await;
    for id in ["p1", "p2", "p3"] {
        server.publish("ada", id).await;
    }
    assert_eq!(server.feed_with("r", "unseen=true").await, ["p3", "p2", "p1"]);
    for posts in [json!(["p3", "p3"]), json!(["p3", "p1", "unknown"])] {
        server.as_user("r").post("/v1/users/r/seen", json!({"posts": posts})).await.is(204);
    }
    assert_eq!(server.feed_with("r", "unseen=true").await, ["p2"]);
    let server = server.restart().await;
    assert_eq!(server.feed_with("r", "unseen=true").await, ["p2"]);
    assert_eq!(server.feed_with("r", "unseen=false").await.len(), 3);
    assert_eq!(server.feed_with("ada", "unseen=true").await.len(), 3);
}

#[tokio::test]
async fn past_their_bound_the_oldest_seen_marks_make_room() {
    let server = TestServer::start().await;
    let posts: Vec<String> = (0..SEEN_MARKS + 2).map(|n| format!("p{n}")).collect();
    server.batch("posts", posts.iter().map(|id| json!({"id": id, "author": "ada"}))).await;
    for part in posts.chunks(200) {
        server.post("/v1/users/ada/seen", json!({"posts": part})).await.is(204);
    }
    assert_eq!(server.feed_with("ada", "unseen=true").await, ["p1", "p0"]);
}

#[tokio::test]
async fn the_marker_is_shared_by_a_users_devices_and_kept() {
    let server = TestServer::start().await;
    server.follow("r", "ada").await;
    server.publish("ada", "p1").await;
    server.publish("ada", "p2").await;
    let unset = server.get("/v1/users/r/marker").await;
    assert!(unset.status == 404 || unset.status == 200 && unset.body["post"].is_null(), "{unset}");
    for post in ["p1", "p2"] {
        server.as_user("r").put_json("/v1/users/r/marker", json!({"post": post})).await.is(204);
        assert_eq!(server.as_reader("r").get("/v1/users/r/marker").await.is(200)["post"], post);
    }
    let server = server.restart().await;
    assert_eq!(server.get("/v1/users/r/marker").await.is(200)["post"], "p2");
    assert!(server.get("/v1/users/ada/marker").await.body["post"].is_null());
}
