//! A client that comes back misses no new post and gets none twice.

use futures_util::future::join_all;
use serde_json::json;

use super::listener::{Block, Listener, live_path};
use crate::support::{Reply, Setup, TestServer, ids};

#[tokio::test]
async fn a_client_that_got_no_event_misses_nothing_even_across_a_restart() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    server.publish("bo", "before").await;
    let last_id = Listener::open(&server, "ada").await.close();
    server.publish("bo", "while-away").await;
    let server = server.restart().await;
    let mut stream = Listener::resume(&server, "ada", &last_id).await;
    server.publish("bo", "after").await;
    assert_eq!(stream.through("after").await, ["while-away", "after"]);
}

#[tokio::test]
async fn a_pages_head_starts_a_stream_and_an_events_id_starts_a_poll() {
    let server = TestServer::start().await;
    server.publish("ada", "on-the-page").await;
    let since = format!("since={}", server.page("ada", "").await["head"].as_str().unwrap());
    server.batch("posts", ["one", "two", "three"].map(|id| json!({"id": id, "author": "ada"}))).await;
    let mut stream = Listener::open_with(&server, "ada", &since).await;
    assert_eq!(stream.through("one").await, ["one"]);
    let last_id = stream.close();
    assert_eq!(ids(&server.page("ada", &format!("since={last_id}")).await), ["three", "two"]);

    // A browser reconnects to the address that it first opened.
    let reconnect = server.request("GET", &live_path("ada", &since)).header("last-event-id", last_id);
    assert_eq!(Listener::send(reconnect).await.through("three").await, ["two", "three"]);
}

#[tokio::test]
async fn a_reconnect_does_not_bring_the_history_of_someone_followed_meanwhile() {
    let server = TestServer::start().await;
    server.publish("bo", "long-ago").await;
    let mut stream = Listener::open(&server, "ada").await;
    server.publish("cy", "before-the-follow").await;
    server.follow("ada", "cy").await;
    assert_eq!(stream.block().await, Some(Block::Cursor));
    let last_id = stream.close();
    server.follow("ada", "bo").await;
    server.publish("bo", "news").await;
    assert_eq!(Listener::resume(&server, "ada", &last_id).await.through("news").await, ["news"]);
}

#[tokio::test]
async fn a_gap_of_thousands_of_posts_is_replayed_in_order_however_they_are_spread() {
    let server = Setup::new().flag("memory", "64KiB").start().await;
    server.batch("follows", (0..700).map(|n| json!({"follower": "ada", "followee": format!("a{n}")}))).await;
    server.relate("ada", "mutes", "a1").await;
    let mut last_id = Listener::open(&server, "ada").await.close();
    // One busy author, a long run that is muted, then many quiet ones.
    let author = |n: usize| {
        if n < 700 {
            0
        } else if n < 1400 {
            1
        } else {
            n * 13 % 700
        }
    };
    let post = |n| json!({"id": format!("p{n}"), "author": format!("a{}", author(n))});
    server.batch("posts", (0..3000).map(post)).await;

    let mut heard = vec![];
    for stop in ["p0", "p255", "p699", "p2999"] {
        let mut stream = Listener::resume(&server, "ada", &last_id).await;
        heard.extend(stream.through(stop).await);
        last_id = stream.close();
    }
    let expected = (0..3000).filter(|n| author(*n) != 1).map(|n| format!("p{n}"));
    assert_eq!(heard, expected.collect::<Vec<_>>());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_keeps_reconnecting_among_concurrent_writers_hears_each_post_once() {
    const EACH: usize = 60;
    let server = TestServer::start().await;
    let since = format!("since={}", server.page("ada", "").await["head"].as_str().unwrap());
    let write = async |author: &str| {
        server.follow("ada", author).await;
        for n in 0..EACH {
            server.publish(author, &format!("{author}-{n}")).await;
        }
    };
    let listen = async {
        let (mut stream, mut heard) = (Listener::open_with(&server, "ada", &since).await, vec![]);
        while heard.len() < 4 * EACH {
            heard.insert(0, stream.item().await["id"].as_str().unwrap().to_owned());
            if heard.len() % 7 == 0 {
                stream = Listener::resume(&server, "ada", &stream.close()).await;
            }
        }
        heard
    };
    let (_, heard) = tokio::join!(join_all(["bo", "cy", "di", "ed"].map(write)), listen);
    assert_eq!(heard, server.feed_with("ada", &since).await);
}

#[tokio::test]
async fn a_forged_or_foreign_id_is_refused_by_name() {
    let server = TestServer::start().await;
    let foreign = Listener::open(&server, "bo").await.close();
    for id in [foreign.as_str(), "17", "é"] {
        let request = server.request("GET", &live_path("ada", "")).header("last-event-id", id.as_bytes());
        Reply::read(id.into(), request.send().await.unwrap()).await.unwrap().bad_input("Last-Event-ID");
    }
    server.get(&live_path("ada", &format!("since={foreign}"))).await.bad_input("since");
    server.get(&live_path("ada", "limit=5")).await.bad_input("limit");
}
