//! Who may open a stream, from where, and for how long.

use std::time::Duration;

use fanline_server::token;

use super::listener::{Listener, live_path};
use crate::support::{Client, KEY, Reply, SECOND, Setup, TestServer, now};

const ORIGIN: &str = "https://app.example";

fn in_query(user: &str, valid_for: Duration) -> String {
    format!("access_token={}", token::sign(KEY, &user.parse().unwrap(), false, valid_for))
}

async fn from_origin(client: &Client, method: &str, path: &str, origin: &str) -> Reply {
    let request = client.request(method, path).header("origin", origin);
    let request = request.header("access-control-request-method", "PUT");
    Reply::read(format!("{method} {path}"), request.send().await.unwrap()).await.unwrap()
}

#[tokio::test]
async fn access_token_takes_the_readers_own_token_and_never_the_key() {
    let server = TestServer::start().await;
    let (browser, token) = (server.anonymous(), in_query("ada", Duration::from_secs(3600)));
    let mut stream = Listener::open_with(&browser, "ada", &token).await;
    server.publish("ada", "news").await;
    assert_eq!(stream.through("news").await, ["news"]);

    browser.get(&live_path("bo", &token)).await.problem(403);
    browser.get(&format!("/v1/users/ada/feed?{token}")).await.problem(401);
    server.get(&live_path("ada", &token)).await.bad_input("access_token");
    for credential in [KEY, "", "a.b.c"] {
        let reply = browser.get(&live_path("ada", &format!("access_token={credential}"))).await;
        reply.problem(401);
        assert!(reply.text.contains("access_token") && !reply.text.contains(KEY), "{reply}");
    }
}

#[tokio::test]
async fn a_stream_ends_when_its_token_expires_and_a_new_token_carries_on() {
    let server = TestServer::start().await;
    let (began, token) = (now(), in_query("ada", Duration::from_secs(5)));
    let mut stream = Listener::open_with(&server.anonymous(), "ada", &token).await;
    assert_eq!(stream.block().await, None);
    assert!(now() >= began + 5 * SECOND, "it ended early");
    server.anonymous().get(&live_path("ada", &token)).await.problem(401);
    server.publish("ada", "meanwhile").await;
    let mut stream = Listener::resume(&server.as_reader("ada"), "ada", &stream.close()).await;
    assert_eq!(stream.through("meanwhile").await, ["meanwhile"]);
}

/// A stream that was cut at the end of the drain would fail to be read.
#[tokio::test]
async fn shutdown_ends_streams_cleanly() {
    let mut server = Setup::new().spawn().await;
    let mut stream = Listener::open(&server, "ada").await;
    server.signal("TERM");
    assert_eq!(stream.block().await, None);
    assert!(server.exit().await.success());
}

#[tokio::test]
async fn no_other_origin_is_allowed_by_default() {
    let server = TestServer::start().await;
    for method in ["OPTIONS", "GET"] {
        let reply = from_origin(&server, method, "/v1/users/ada/feed", ORIGIN).await;
        assert!(!reply.headers.keys().any(|name| name.as_str().starts_with("access-control")), "{reply}");
    }
}

#[tokio::test]
async fn the_origins_that_are_named_may_call_stream_and_read_errors_and_no_others() {
    let server =
        Setup::new().flag("cors-origins", "HTTPS://App.Example:443/,capacitor://localhost").start().await;
    let (browser, allowed) = (server.anonymous(), "access-control-allow-origin");
    for origin in [ORIGIN, "capacitor://localhost"] {
        let preflight = from_origin(&browser, "OPTIONS", "/v1/users/ada/following/bo", origin).await;
        assert_eq!((preflight.status, preflight.header(allowed)), (200, origin));
        assert!(preflight.header("access-control-allow-methods").contains("PUT"));
        assert!(preflight.header("access-control-allow-headers").contains("authorization"));
        assert_eq!(preflight.header("access-control-allow-credentials"), "");
    }
    let refusal = from_origin(&browser, "GET", "/v1/users/ada/feed", ORIGIN).await;
    assert_eq!((refusal.status, refusal.header(allowed)), (401, ORIGIN));
    let stream = server.request("GET", &live_path("ada", "")).header("origin", ORIGIN).send().await.unwrap();
    assert_eq!(stream.headers()[allowed], ORIGIN);
    for other in ["https://app.example.evil.example", "http://app.example", "null"] {
        assert_eq!(from_origin(&server, "GET", "/v1/users/ada/feed", other).await.header(allowed), "");
    }
}

#[tokio::test]
async fn what_is_not_an_origin_stops_start_up() {
    for wrong in ["app.example", "localhost:3000", "https://app.example/feed", "https://*.example", "null"] {
        let refusal = Setup::new().flag("cors-origins", wrong).try_start().await.err().expect(wrong);
        assert!(refusal.to_string().contains("such as https://app.example"), "{refusal}");
    }
}
