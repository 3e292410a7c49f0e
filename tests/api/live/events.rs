//! What an open stream carries.

use std::time::Duration;

use serde_json::json;

use super::listener::{Block, Listener};
use crate::support::{DAY, Setup, TestServer, ago, under_each_strategy};

under_each_strategy!(posts_of_pushed_and_pulled_authors_arrive_whole_and_oldest_first);

async fn posts_of_pushed_and_pulled_authors_arrive_whole_and_oldest_first(setup: Setup) {
    let server = setup.start().await;
    server.put_json("/v1/users/star", json!({"delivery": "pull"})).await.ok();
    server.follow("ada", "star").await;
    server.follow("ada", "bo").await;
    server.publish("bo", "earlier").await;
    let mut stream = Listener::open(&server, "ada").await;

    let text = "two\n\nlines\r\ndata: and a \u{2028} too";
    server.publish_with("star", "pulled", json!({"text": text, "data": {"a": [1, null]}})).await;
    server.publish("stranger", "unfollowed").await;
    server.repost("bo", "repost", "unfollowed").await;
    server.publish("ada", "own").await;
    let page = server.page("ada", "limit=3").await;
    for item in page["items"].as_array().unwrap().iter().rev() {
        assert_eq!(stream.item().await, *item);
    }
    assert_eq!(server.metric("fanline_live_events_total").await, 3.0);
}

#[tokio::test]
async fn a_back_dated_post_is_news_but_edits_deletes_and_reactions_are_not() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    server.publish("bo", "old").await;
    let mut stream = Listener::open(&server, "ada").await;
    server.patch("/v1/posts/old", json!({"text": "Edited"})).await.is(200);
    server.react("old", "like", "ada").await;
    server.delete_post("old").await;
    server.publish_with("bo", "last-week", json!({"created_at": ago(7 * DAY)})).await;
    assert_eq!(stream.through("last-week").await, ["last-week"]);
}

#[tokio::test]
async fn a_stream_follows_the_readers_follows_and_brings_no_history() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    let mut stream = Listener::open(&server, "ada").await;
    server.publish("cy", "history").await;
    server.follow("ada", "cy").await;
    server.unfollow("ada", "bo").await;
    server.publish("bo", "too-late").await;
    server.publish("cy", "news").await;
    assert_eq!(stream.through("news").await, ["news"]);
    server.follow("ada", "bo").await;
    server.publish("bo", "again").await;
    assert_eq!(stream.through("again").await, ["again"]);
}

#[tokio::test]
async fn a_reader_who_was_never_mentioned_is_not_stored_and_hears_of_their_first_follow() {
    let server = TestServer::start().await;
    let mut stream = Listener::open(&server, "new").await;
    server.get("/v1/users/new").await.problem(404);
    let batch = json!({
        "follows": [{"follower": "new", "followee": "bo"}],
        "posts": [{"id": "first", "author": "bo"}, {"id": "own", "author": "new"}],
    });
    server.post("/v1/batch", batch).await.is(200);
    assert_eq!(stream.through("own").await, ["first", "own"]);
}

#[tokio::test]
async fn kinds_filter_a_stream_as_they_do_a_page() {
    let server = TestServer::start().await;
    let mut photos = Listener::open_with(&server, "ada", "kinds=photo,end").await;
    let mut others = Listener::open_with(&server, "ada", "exclude_kinds=photo").await;
    for kind in ["photo", "note", "end"] {
        server.publish_with("ada", kind, json!({"kind": kind})).await;
    }
    assert_eq!(photos.through("end").await, ["photo", "end"]);
    assert_eq!(others.through("end").await, ["note", "end"]);
}

#[tokio::test]
async fn a_hidden_post_leaves_no_trace_in_the_stream() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    let mut stream = Listener::open(&server, "ada").await;
    server.publish_with("bo", "secret", json!({"audience": {"to": "friends"}})).await;
    let open = server.publish("bo", "open").await;
    assert_eq!(stream.block().await, Some(Block::Item(open)));
}

#[tokio::test]
async fn a_batch_larger_than_any_mailbox_arrives_whole_and_in_order() {
    let server = TestServer::start().await;
    let mut stream = Listener::open(&server, "ada").await;
    server.batch("follows", (0..600).map(|n| json!({"follower": "ada", "followee": format!("a{n}")}))).await;
    let ids: Vec<_> = (0..1500).map(|n| format!("p{n}")).collect();
    let post = |(n, id)| json!({"id": id, "author": format!("a{}", n * 7 % 600)});
    server.batch("posts", ids.iter().enumerate().map(post)).await;
    assert_eq!(stream.through("p1499").await, ids);
    server.publish("a599", "later").await;
    assert_eq!(stream.through("later").await, ["later"]);
}

#[tokio::test]
async fn keep_alives_hold_a_silent_stream_open() {
    let server = Setup::new().tune(|tuning| tuning.keep_alive = Duration::from_millis(20)).start().await;
    let mut stream = Listener::open(&server, "ada").await;
    for _ in 0..3 {
        assert_eq!(stream.block().await, Some(Block::Comment));
    }
    server.publish("ada", "news").await;
    assert_eq!(stream.through("news").await, ["news"]);
}

#[tokio::test]
async fn an_erased_reader_hears_nothing_until_they_are_brought_back() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    let mut stream = Listener::open(&server, "ada").await;
    server.delete("/v1/users/ada").await.is(204);
    server.publish("bo", "unheard").await;
    server.put_json("/v1/users/ada", json!({})).await.ok();
    server.publish("ada", "back").await;
    assert_eq!(stream.through("back").await, ["back"]);
}
