//! Clients that send slowly, or stop.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::io::AsyncWriteExt;

use super::socket::{head, last_words, open};
use crate::support::{Setup, TestServer};

async fn impatient() -> TestServer {
    Setup::new().tune(|tuning| tuning.read_timeout = Duration::from_millis(500)).start().await
}

#[tokio::test]
async fn connections_that_never_finish_their_headers_are_closed() {
    let server = impatient().await;
    let silent = open(&server, "").await;
    let unfinished = open(&server, "GET /healthz HTTP/1.1\r\nhost: local").await;
    for status in join_all([silent, unfinished].map(last_words)).await {
        assert!(matches!(status, None | Some(408)), "{status:?}");
    }
}

#[tokio::test]
async fn a_body_that_stops_gets_a_408_and_writes_nothing() {
    let server = impatient().await;
    let request = head("POST /v1/posts", "content-length: 100") + r#"{"author": "ada", "id": "p"}"#;
    assert_eq!(last_words(open(&server, request).await).await, Some(408));
    server.get("/v1/posts/p").await.problem(404);
}

#[tokio::test]
async fn a_body_cut_short_by_a_hang_up_writes_nothing() {
    let server = TestServer::start().await;
    let request = head("POST /v1/posts", "content-length: 100") + r#"{"author": "ada", "id": "p"}"#;
    let mut stream = open(&server, request).await;
    stream.shutdown().await.unwrap();
    assert!(matches!(last_words(stream).await, None | Some(400..500)));
    server.get("/v1/posts/p").await.problem(404);
}

#[tokio::test]
async fn headers_or_a_body_that_trickle_in_for_ever_are_cut_off() {
    let server = impatient().await;
    let beginnings =
        ["GET /healthz HTTP/1.1\r\nx: ".to_owned(), head("POST /v1/posts", "content-length: 900000")];
    for beginning in beginnings {
        let (answer, mut request) = open(&server, beginning).await.into_split();
        let trickle = tokio::spawn(async move {
            while request.write_all(b" ").await.is_ok() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        });
        assert!(matches!(last_words(answer).await, None | Some(408)));
        trickle.abort();
    }
}

#[tokio::test]
async fn stalled_uploads_hold_up_no_other_request() {
    let server = Setup::new().tune(|tuning| tuning.read_timeout = Duration::from_secs(3600)).start().await;
    let mut stalled = vec![];
    for _ in 0..100 {
        stalled.push(open(&server, head("POST /v1/posts", "content-length: 1000000") + "{").await);
    }
    server.publish("ada", "p").await;
    assert_eq!(server.feed("ada").await, ["p"]);
}
