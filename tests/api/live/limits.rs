//! Streams are bounded in number, and so is what each can cost.

use std::time::Duration;

use serde_json::json;
use tokio::{
    io::AsyncWriteExt,
    net::{TcpSocket, TcpStream},
};

use super::{
    STREAMS,
    listener::{Listener, live_path},
};
use crate::support::{Client, KEY, Setup, TestServer, eventually};

/// Opens a stream and never reads it.
async fn deaf_client(server: &Client, reader: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let mut stream = socket.connect(server.url.trim_start_matches("http://").parse().unwrap()).await.unwrap();
    let path = live_path(reader, "");
    let head = format!("GET {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {KEY}\r\n\r\n");
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

async fn until_open(server: &Client, streams: usize) {
    eventually(&format!("{streams} streams are open"), async || {
        server.metric(STREAMS).await == streams as f64
    })
    .await;
}

#[tokio::test]
async fn one_users_tokens_hold_so_many_streams_and_a_node_so_many_in_all() {
    let server = Setup::new().flag("max-streams", 34).start().await;
    let (ada, mut streams) = (server.as_reader("ada"), vec![]);
    for _ in 0..32 {
        streams.push(Listener::open(&ada, "ada").await);
    }
    assert_eq!(ada.get(&live_path("ada", "")).await.problem(429), "rate_limited");
    streams.push(Listener::open(&server, "ada").await);
    streams.push(Listener::open(&server.as_reader("bo"), "bo").await);
    assert_eq!(server.get(&live_path("cy", "")).await.problem(503), "overloaded");

    streams.remove(0);
    until_open(&server, 33).await;
    streams.push(Listener::open(&ada, "ada").await);
    streams.clear();
    until_open(&server, 0).await;
}

#[tokio::test]
async fn a_client_that_takes_nothing_is_dropped_with_only_a_few_of_its_posts_in_buffers() {
    const POSTS: usize = 300;
    let server = Setup::new().tune(|tuning| tuning.read_timeout = Duration::from_secs(2)).start().await;
    let _deaf = deaf_client(&server, "ada").await;
    until_open(&server, 1).await;
    for _ in 0..POSTS / 50 {
        server.batch("posts", vec![json!({"author": "ada", "text": "x".repeat(60_000)}); 50]).await;
    }
    until_open(&server, 0).await;
    // Left to itself, the kernel would take dozens of them.
    let rendered = server.metric("fanline_live_events_total").await;
    assert!((1.0..=4.0).contains(&rendered), "{rendered} were rendered");
}

#[tokio::test]
async fn a_post_reaches_more_streams_than_may_ask_the_database_at_once() {
    let server = TestServer::start().await;
    let readers: Vec<_> = (0..100).map(|n| format!("r{n}")).collect();
    server
        .batch("follows", readers.iter().map(|reader| json!({"follower": reader, "followee": "star"})))
        .await;
    let mut streams = vec![];
    for reader in &readers {
        streams.push(Listener::open(&server, reader).await);
    }
    // Imported posts are in no cache, and each reader's friends must be looked up.
    let hidden = (0..101).map(|_| json!({"author": "star", "audience": {"to": "friends"}}));
    server.batch("posts", hidden.chain([json!({"id": "open", "author": "star"})])).await;
    for stream in &mut streams {
        assert_eq!(stream.through("open").await, ["open"]);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_open_stream_takes_less_than_32_kib() {
    // The allocator takes memory some megabytes at a time, which only many streams average out.
    const FIRST: usize = 1000;
    const MORE: usize = 5000;
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let server = Setup::new().spawn().await;
    let follow = |n| json!({"follower": format!("r{}", n / 4), "followee": format!("a{}", n % 4)});
    for first in (0..FIRST + MORE).step_by(1000) {
        server.batch("follows", (4 * first..4 * (first + 1000)).map(follow)).await;
    }
    let (mut streams, mut resident) = (vec![], vec![]);
    for count in [FIRST, FIRST + MORE] {
        while streams.len() < count {
            streams.push(deaf_client(&server, &format!("r{}", streams.len())).await);
        }
        until_open(&server, count).await;
        let sent = async || server.metric("fanline_live_events_total").await;
        let expected = sent().await + count as f64;
        server.publish("a0", &format!("to-{count}")).await;
        eventually("every stream has the post", async || sent().await == expected).await;
        resident.push(server.metric("process_resident_memory_bytes").await);
    }
    let each = (resident[1] - resident[0]) / MORE as f64;
    assert!(each < 32.0 * 1024.0, "a stream takes {each:.0} bytes");
}
