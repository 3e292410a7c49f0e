//! Opening a feed at a post, a marker or a time.

use serde_json::{Value, json};

use super::{assert_has, cursor, group, listed};
use crate::support::{DAY, SECOND, Setup, TestServer, encode, ids, now, time};

/// `ada` follows `bo`, whose posts `p0` to `p119` lie a second apart from the time that is given back.
async fn long_feed() -> (TestServer, i64) {
    let server = Setup::new().tiny().start().await;
    let start = now() - DAY;
    server.follow("ada", "bo").await;
    let post = |n: i64| json!({"id": format!("p{n}"), "author": "bo", "topics": ["run"], "created_at": time(start + n * SECOND)});
    server.batch("posts", (0..120).map(post)).await;
    (server, start)
}

#[tokio::test]
async fn a_feed_that_was_opened_at_a_post_pages_both_ways() {
    let (server, start) = long_feed().await;
    let ada = server.as_reader("ada");
    for (n, path) in ["/v1/users/ada/feed", "/v1/users/bo/posts", "/v1/topics/run/posts"].iter().enumerate() {
        let turn = async |page: &Value, way| {
            ada.get(&format!("{path}?limit=3&cursor={}", cursor(page, way))).await.is(200)
        };
        let middle = ada.get(&format!("{path}?limit=3&at=p114")).await.is(200);
        assert_eq!(ids(&middle), ["p114", "p113", "p112"], "{path}");
        assert_eq!(ids(&turn(&middle, "next").await), ["p111", "p110", "p109"]);
        server.publish_with("bo", &format!("late{n}"), json!({"topics": ["run"]})).await;
        let above = turn(&middle, "previous").await;
        assert_eq!(ids(&above), ["p117", "p116", "p115"]);
        assert_eq!(ids(&turn(&above, "next").await), ids(&middle));
        let top = turn(&above, "previous").await;
        assert_eq!((ids(&top), &top["previous"]), (vec!["p119".into(), "p118".into()], &Value::Null));
        let late = listed(&ada, &format!("{path}?since={}", cursor(&top, "head"))).await;
        assert_eq!(late, [format!("late{n}")]);
        server.delete_post(&late[0]).await;

        let [after, before] = [3, 7].map(|n| encode(&time(start + n * SECOND)));
        assert_eq!(
            listed(&ada, &format!("{path}?limit=2&after={after}&before={before}")).await,
            ["p6", "p5", "p4"]
        );
    }
    server.publish_with("cy", "unfollowed", json!({"created_at": time(start + SECOND + 1)})).await;
    assert_eq!(ada.feed_with("ada", "at=unfollowed").await, ["p1", "p0"]);
    ada.get("/v1/users/ada/feed?at=unknown").await.problem(404);
    for other in
        ["rank=top", "at_marker=true", &format!("since={}", cursor(&ada.page("ada", "").await, "head"))]
    {
        ada.get(&format!("/v1/users/ada/feed?at=p1&{other}")).await.bad_input("at");
    }
}

#[tokio::test]
async fn the_marker_keeps_its_place_and_counts_up_to_100_newer_posts_that_the_reader_may_see() {
    let (server, _) = long_feed().await;
    let ada = server.as_user("ada");
    let top = ada.page("ada", "at_marker=true&limit=1").await;
    assert_eq!((ids(&top), &top["newer"]), (vec!["p119".into()], &Value::Null));
    group(&server, "club", json!({}), &["bo"]).await;
    server.publish_with("bo", "hidden", json!({"group": "club"})).await;
    for (post, newer) in [("p3", 100), ("p119", 0), ("p112", 7)] {
        ada.put_json("/v1/users/ada/marker", json!({"post": post})).await.is(204);
        assert_has(&ada.get("/v1/users/ada/marker").await.is(200), json!({"post": post, "newer": newer}));
        let page = ada.page("ada", "at_marker=true&limit=1").await;
        assert_eq!((ids(&page), &page["newer"]), (vec![post.into()], &json!(newer)));
    }
    server.delete_post("p112").await;
    server.put("/v1/groups/club/members/ada").await.is(204);
    let page = ada.page("ada", "at_marker=true&limit=1").await;
    assert_eq!((ids(&page), &page["newer"]), (vec!["p111".into()], &json!(8)));
}
