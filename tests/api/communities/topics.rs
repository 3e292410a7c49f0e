//! Topics, their feeds and trends.

use serde_json::{Value, json};

use super::{NOTHING, cursor, delete_twice, group, listed, put_twice, set_private};
use crate::support::{DAY, SECOND, Setup, TestServer, ago, encode, ids, now, time};

#[tokio::test]
async fn spellings_of_a_topic_are_one_topic_and_a_patch_replaces_a_posts_topics() {
    let server = TestServer::start().await;
    let spellings =
        [["rust", "#RUST", "Rust"], ["straße", "STRASSE", "#Straße"], ["café", "CAFE\u{301}", "#Café"]];
    for (n, spellings) in spellings.iter().enumerate() {
        let id = format!("p{n}");
        let post = server.publish_with("ada", &id, json!({"topics": spellings, "text": "#unparsed"})).await;
        assert_eq!(post["topics"].as_array().unwrap().len(), 1, "{post}");
        for spelling in spellings {
            assert_eq!(listed(&server, &format!("/v1/topics/{}/posts", encode(spelling))).await, [&*id]);
        }
    }
    assert_eq!(listed(&server, "/v1/topics/unparsed/posts").await, NOTHING);
    put_twice(&server, "/v1/users/bo/topics/%23Rust").await;
    assert_eq!(listed(&server, "/v1/users/bo/topics").await, ["rust"]);
    assert_eq!(server.page("bo", "").await["items"][0]["topics"], json!(["rust"]));

    server.patch("/v1/posts/p0", json!({"topics": ["Go"]})).await.is(200);
    server.patch("/v1/posts/p1", json!({"topics": ["go", "rust"]})).await.is(200);
    server.patch("/v1/posts/p1", json!({"text": "Only the text"})).await.is(200);
    assert_eq!(listed(&server, "/v1/topics/go/posts").await, ["p1", "p0"]);
    assert_eq!(server.feed("bo").await, ["p1"]);
    delete_twice(&server, "/v1/users/bo/topics/RUST").await;
    assert_eq!(server.feed("bo").await, NOTHING);
}

#[tokio::test]
async fn a_post_that_comes_in_several_ways_is_in_a_walk_and_a_poll_once() {
    let server = Setup::new().tiny().start().await;
    group(&server, "club", json!({}), &["ada", "bo"]).await;
    server.follow("bo", "ada").await;
    for topic in ["a", "b"] {
        server.put(&format!("/v1/users/bo/topics/{topic}")).await.is(204);
    }
    let head = cursor(&server.page("bo", "").await, "head");
    let post = |n: usize| json!({"id": format!("p{n}"), "author": "ada", "topics": ["a", "b"], "group": ([None, Some("club")][n % 2])});
    server.batch("posts", (0..9).map(post)).await;
    let all: Vec<_> = (0..9).rev().map(|n| format!("p{n}")).collect();
    assert_eq!(server.feed_with("bo", "limit=2").await, all);
    assert_eq!(server.feed_with("bo", &format!("limit=2&since={head}")).await, all);
    assert_eq!(server.feed_with("bo", "limit=2&rank=top").await.len(), 9);
}

#[tokio::test]
async fn trends_count_the_distinct_authors_of_recent_posts_that_anyone_may_see() {
    let server = TestServer::start().await;
    group(&server, "park", json!({"visibility": "public"}), &[]).await;
    group(&server, "club", json!({}), &["reader"]).await;
    set_private(&server, "shy", true).await;
    let posts = [
        json!({"author": "ada", "topics": ["solo", "pair", "also"]}),
        json!({"author": "ada", "topics": ["solo"]}),
        json!({"author": "shy", "topics": ["pair"], "group": "park"}),
        json!({"author": "shy", "topics": ["solo", "hidden"]}),
        json!({"author": "bo", "topics": ["solo", "hidden"], "group": "club"}),
        json!({"author": "bo", "topics": ["solo"], "audience": {"to": "followers"}}),
        json!({"author": "bo", "topics": ["solo"], "audience": {"to": "public", "except": ["cy"]}}),
        json!({"author": "bo", "topics": ["solo"], "created_at": ago(8 * DAY)}),
    ];
    server.batch("posts", posts).await;
    let reader = server.as_reader("reader");
    let trend = |id: &str, authors: u32| json!({"id": id, "authors": authors});
    assert_eq!(
        reader.walk("/v1/topics").await,
        json!([trend("pair", 2), trend("also", 1), trend("solo", 1)])
    );
    assert_eq!(ids(&reader.get("/v1/topics?limit=1").await.is(200)), ["pair"]);

    server.relate("ada", "blocks", "reader").await;
    assert_eq!(reader.walk("/v1/topics").await, json!([trend("pair", 1)]));
    server.put_json("/v1/groups/park", json!({"visibility": "private"})).await.is(200);
    set_private(&server, "ada", true).await;
    assert_eq!(server.as_reader("other").walk("/v1/topics").await, json!([]));
}

/// 25 open posts of the topic `run`, under 2,500 that have the given fields.
async fn bury_a_topic(server: &TestServer, fields: Value) {
    let start = now() - DAY;
    let post = |n: i64| {
        let mut post = if n < 25 { json!({"author": "open", "topics": ["run"]}) } else { fields.clone() };
        post["id"] = format!("p{n}").into();
        post["created_at"] = time(start + n * SECOND).into();
        post
    };
    server.batch("posts", (0..2_525).map(post)).await;
    server.put("/v1/users/eve/topics/run").await.is(204);
    server.put_json("/v1/users/eve/lists/l", json!({})).await.is(200);
    server.put("/v1/users/eve/lists/l/topics/run").await.is(204);
}

async fn assert_full_first_pages(server: &TestServer, reader: &str, newest: i64) {
    let expected: Vec<_> = (0..20).map(|n| format!("p{}", newest - n)).collect();
    let mut paths = vec!["/v1/topics/run/posts"];
    paths.extend(["/v1/users/eve/feed", "/v1/users/eve/lists/l/feed"].iter().filter(|_| reader == "eve"));
    for path in paths {
        assert_eq!(ids(&server.as_reader(reader).get(path).await.is(200)), expected, "{path} for {reader}");
    }
}

#[tokio::test]
async fn a_topic_whose_newest_posts_are_in_a_private_group_gives_an_outsider_a_full_first_page() {
    let server = Setup::new().stepped().start().await;
    group(&server, "club", json!({}), &["ada", "bo"]).await;
    bury_a_topic(&server, json!({"author": "ada", "group": "club", "topics": ["run", "b", "c"]})).await;
    for (visibility, newest) in [("private", 24), ("public", 2_524), ("private", 24)] {
        server.put_json("/v1/groups/club", json!({"visibility": visibility})).await.is(200);
        assert_full_first_pages(&server, "eve", newest).await;
        assert_full_first_pages(&server, "bo", 2_524).await;
        if visibility == "private" {
            assert_eq!(
                server.as_reader("eve").walk("/v1/topics").await,
                json!([{"id": "run", "authors": 1}])
            );
            assert_eq!(ids(&server.page("eve", "rank=top").await).len(), 20);
        }
    }
}

#[tokio::test]
async fn posts_that_not_everyone_may_see_do_not_crowd_out_a_trend() {
    let server = TestServer::start().await;
    set_private(&server, "shy", true).await;
    server.publish_with("ada", "p", json!({"topics": ["run"]})).await;
    let topics: Vec<_> = (0..20).map(|n| format!("t{n}")).collect();
    for (author, to) in [("shy", "public"), ("bo", "friends")] {
        let post = json!({"author": author, "topics": topics, "audience": {"to": to}});
        server.batch("posts", vec![post; 251]).await;
    }
    assert_eq!(server.as_reader("eve").walk("/v1/topics").await, json!([{"id": "run", "authors": 1}]));
}

#[tokio::test]
async fn a_groups_topics_trend_as_soon_as_it_is_public_and_before_its_posts_are_refiled() {
    let server = crate::support::Setup::new().stepped().start().await;
    let post = |author: &str, to: &str| json!({"author": author, "group": "club", "topics": ["run"], "audience": {"to": to}});
    let posts = [post("ada", "public"), post("bo", "public"), post("cy", "friends")];
    server.post("/v1/batch", json!({"groups": [{"id": "club"}], "posts": posts})).await.is(200);
    assert_eq!(server.get("/v1/topics").await.is(200)["items"], json!([]));
    server.put_json("/v1/groups/club", json!({"visibility": "public"})).await.is(200);
    for _ in 0..2 {
        assert_eq!(server.get("/v1/topics").await.is(200)["items"], json!([{"id": "run", "authors": 2}]));
        server.erase().await;
    }
}
