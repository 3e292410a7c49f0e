//! The built-in ranking.

use serde_json::json;

use super::{like, single};
use crate::support::{DAY, HOUR, TestServer};

#[tokio::test]
async fn engagement_lifts_a_post_and_age_sinks_it() {
    let server = TestServer::start().await;
    let posts = [
        ("fresh", 0),
        ("stale", 5 * HOUR),
        ("liked", 2 * HOUR),
        ("discussed", 2 * HOUR),
        ("ancient", 30 * DAY),
    ];
    for (author, age) in posts {
        single(&server, author, age, json!({})).await;
    }
    like(&server, "liked", 8).await;
    like(&server, "ancient", 50).await;
    for n in 0..8 {
        server.comment("discussed", "fan", &format!("c{n}")).await;
    }
    assert_eq!(server.feed_with("r", "rank=top").await, ["discussed", "liked", "fresh", "stale", "ancient"]);
    assert_eq!(server.page("r", "rank=top").await["degraded"], false);
    assert!(server.page("r", "").await.get("degraded").is_none());
}

#[tokio::test]
async fn affinity_follows_the_readers_own_reactions_and_comments_at_once() {
    let server = TestServer::start().await;
    for (author, age) in [("a", HOUR), ("b", HOUR + HOUR / 10)] {
        single(&server, author, age, json!({})).await;
        server.publish_with(author, &format!("old-{author}"), json!({"kind": "old"})).await;
    }
    let order = async || server.feed_with("r", "rank=top&kinds=post").await;
    server.react("old-b", "like", "someone").await;
    assert_eq!(order().await, ["a", "b"]);
    server.react("old-b", "like", "r").await;
    assert_eq!(order().await, ["b", "a"]);
    server.comment("old-a", "r", "c").await;
    assert_eq!(order().await, ["a", "b"]);
    server.delete("/v1/comments/c").await.is(204);
    assert_eq!(order().await, ["b", "a"]);
}

#[tokio::test]
async fn a_repost_is_ranked_by_its_originals_engagement_too() {
    let server = TestServer::start().await;
    server.publish("stranger", "hit").await;
    like(&server, "hit", 20).await;
    single(&server, "reposter", HOUR, json!({"repost_of": "hit"})).await;
    single(&server, "fresh", 0, json!({})).await;
    assert_eq!(server.feed_with("r", "rank=top").await, ["reposter", "fresh"]);
}

#[tokio::test]
async fn an_unknown_ranking_is_refused_with_the_known_ones() {
    let server = TestServer::start().await;
    for path in ["feed?rank=hot", "feed?rank=", "discover?rank=TOP"] {
        let reply = server.get(&format!("/v1/users/r/{path}")).await;
        assert_eq!(reply.problem(400), "invalid_parameter");
        reply.bad_input("there is personal, top");
    }
    server.get("/v1/users/r/posts?rank=top").await.bad_input("rank");
}

#[tokio::test]
async fn a_user_never_mentioned_has_an_empty_ranked_feed() {
    let page = TestServer::start().await.page("nobody", "rank=top").await;
    assert_eq!((&page["items"], &page["next"]), (&json!([]), &json!(null)));
}

#[tokio::test]
async fn the_openapi_document_has_degraded_and_reason() {
    let document = TestServer::start().await.get("/openapi.json").await.is(200);
    let schemas = &document["components"]["schemas"];
    for page in ["Page", "DiscoverPage"] {
        assert_eq!(schemas[page]["properties"]["degraded"]["type"], "boolean");
    }
    assert_eq!(schemas["DiscoveredPost"]["allOf"][0]["$ref"], "#/components/schemas/Post");
    assert_eq!(schemas["DiscoveredPost"]["allOf"][1]["required"], json!(["reason"]));
}
