//! Clients that send or read slowly, or stop.

use std::time::Duration;

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::socket::{head, head_with, last_words, open};
use crate::support::{Client, Reply, Setup, TestServer, eventually};

async fn impatient() -> TestServer {
    Setup::new().tune(|tuning| tuning.read_timeout = Duration::from_millis(500)).start().await
}

async fn patient() -> TestServer {
    Setup::new().tune(|tuning| tuning.read_timeout = Duration::from_secs(3600)).start().await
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
    let server = patient().await;
    let mut stalled = vec![];
    for _ in 0..100 {
        stalled.push(open(&server, head("POST /v1/posts", "content-length: 1000000") + "{").await);
    }
    server.publish("ada", "p").await;
    assert_eq!(server.feed("ada").await, ["p"]);
}

#[tokio::test]
async fn one_users_stalled_uploads_leave_room_for_the_bodies_of_others() {
    let server = patient().await;
    let padding = " ".repeat(900_000);
    let token = server.as_user("eve").bearer.unwrap();
    let mut uploads = FuturesUnordered::new();
    for _ in 0..40 {
        let request = head_with(&token, "POST /v1/posts", "content-length: 1000000") + &padding;
        uploads.push(last_words(open(&server, request).await));
    }
    // Her share holds five of them at most.
    for _ in 0..35 {
        assert_eq!(uploads.next().await.unwrap(), Some(429));
    }
    for client in [&server.as_user("ada"), &server.client] {
        client.call_raw("POST", "/v1/posts", format!(r#"{{"author": "ada"}}{padding}"#)).await.is(201);
    }
}

/// Stores 200 large posts, and gives the path of an answer of 13 MB that holds them all.
async fn large_answer(server: &Client) -> String {
    let post = |n| json!({"id": format!("p{n}"), "author": "ada", "text": "x".repeat(64_000)});
    server.batch("posts", (0..200).map(post)).await;
    format!("/v1/posts?{}", (0..200).map(|n| format!("id=p{n}")).collect::<Vec<_>>().join("&"))
}

/// Takes the status and headers, and leaves the rest unread.
async fn stall(client: &Client, path: &str) -> reqwest::Response {
    client.request("GET", path).send().await.unwrap()
}

async fn assert_whole(response: reqwest::Response) {
    let reply = Reply::read("the large answer".into(), response).await.unwrap();
    assert_eq!(reply.is(200)["items"].as_array().unwrap().len(), 200);
}

#[tokio::test]
async fn a_token_that_stalls_downloads_hurts_only_its_own_user() {
    let server = patient().await;
    let (path, eve) = (large_answer(&server).await, server.as_user("eve"));
    let stalled = stall(&eve, &path).await;
    for _ in 0..11 {
        assert_eq!(eve.get(&path).await.problem(429), "rate_limited");
    }
    eve.post("/v1/posts", json!({"author": "eve", "id": "eve:1"})).await.problem(429);
    server.get("/v1/posts/eve:1").await.problem(404);

    assert_whole(stall(&server.as_reader("bo"), &path).await).await;
    assert_whole(stall(&server, &path).await).await;
    let dump = server.get("/v1/dump").await.text;
    assert!(dump.len() > 200 * 64_000 && dump.lines().last().unwrap().contains("end"));

    assert_whole(stalled).await;
    eve.publish("eve", "eve:1").await;
}

#[tokio::test]
async fn many_users_who_stall_downloads_are_refused_before_an_answer_begins_and_the_key_is_not() {
    let server = patient().await;
    let (path, mut stalled) = (large_answer(&server).await, vec![]);
    for n in 0..10 {
        stalled.push(stall(&server.as_reader(&format!("u{n}")), &path).await);
    }
    let statuses: Vec<_> = stalled.iter().map(|response| response.status().as_u16()).collect();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 503, 503, 503]);
    let bo = server.as_reader("bo");
    bo.page("bo", "").await;
    assert_whole(stall(&server, &path).await).await;

    stalled.clear();
    eventually("those who hung up hold nothing", async || bo.get("/v1/posts/p0").await.succeeded()).await;
}
