//! Cursors and heads are signed, and bound to their feed and reader.

use super::{cursor, since};
use crate::support::{TestServer, encode, ids};

async fn three_posts() -> TestServer {
    let server = TestServer::start().await;
    server.follow("bo", "ada").await;
    for id in ["p1", "p2", "p3"] {
        server.publish("ada", id).await;
    }
    server
}

#[tokio::test]
async fn cursors_and_heads_work_after_a_restart() {
    let server = three_posts().await;
    let first = server.page("bo", "limit=1").await;
    let server = server.restart().await;
    server.publish("ada", "p4").await;
    assert_eq!(ids(&server.page("bo", &cursor(&first)).await), ["p2", "p1"]);
    assert_eq!(ids(&server.as_reader("bo").page("bo", &cursor(&first)).await), ["p2", "p1"]);
    assert_eq!(ids(&server.page("bo", &since(&first)).await), ["p4"]);
}

#[tokio::test]
async fn a_cursor_changed_or_cut_anywhere_is_a_400() {
    let server = three_posts().await;
    let first = server.page("bo", "limit=1").await;
    for (parameter, field) in [("cursor", "next"), ("since", "head")] {
        let real = first[field].as_str().unwrap();
        for at in 1..real.len() {
            let other = if &real[at - 1..at] == "A" { "B" } else { "A" };
            for forged in [format!("{}{other}{}", &real[..at - 1], &real[at..]), real[..at].to_owned()] {
                server.get(&format!("/v1/users/bo/feed?{parameter}={}", encode(&forged))).await.problem(400);
            }
        }
    }
}

#[tokio::test]
async fn a_cursor_of_another_reader_feed_or_installation_is_a_400() {
    let server = three_posts().await;
    let home = server.page("ada", "limit=1").await;
    let posts = server.as_reader("bo").get("/v1/users/ada/posts?limit=1").await.is(200);
    let foreign = [
        format!("/v1/users/bo/feed?{}", cursor(&home)),
        format!("/v1/users/bo/feed?{}", since(&home)),
        format!("/v1/users/ada/posts?{}", cursor(&home)),
        format!("/v1/users/ada/following?{}", cursor(&home)),
        format!("/v1/users/ada/feed?cursor={}", encode(home["head"].as_str().unwrap())),
        format!("/v1/users/ada/feed?{}", cursor(&posts)),
        format!("/v1/users/bo/posts?viewer=bo&{}", cursor(&posts)),
        format!("/v1/users/ada/posts?viewer=eve&{}", cursor(&posts)),
    ];
    for path in foreign {
        server.get(&path).await.problem(400);
    }
    three_posts().await.get(&format!("/v1/users/ada/feed?{}", cursor(&home))).await.problem(400);
}
