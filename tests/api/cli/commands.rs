use std::time::Duration;

use serde_json::Value;

use super::{command, finish, run};
use crate::support::{KEY, Process, Setup, Storage, TestServer, fanline, field};

#[tokio::test]
async fn a_follow_and_a_post_show_in_the_feed_whatever_their_ids_hold() {
    let server = TestServer::start().await;
    let (reader, author) = ("zoë/ 100%?", "%2e%2e");
    run(&server, &["follow", reader, author]).await.ok();
    let id = run(&server, &["post", author, "-1 is \u{1b}[31mred\u{9b}"]).await.ok();
    assert_eq!(server.feed(reader).await, [id.trim()]);

    run(&server, &["feed", reader]).await.says(r"  -1 is \u001b[31mred\u009b");
    let json = run(&server, &["feed", reader, "--json"]).await.ok();
    assert!(!json.trim_end().contains(char::is_control));
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["items"],
        server.page(reader, "").await["items"]
    );
    run(&server, &["follow", reader, reader]).await.fails_with("followee");
}

#[tokio::test]
async fn the_cursor_that_a_feed_prints_gives_the_next_page() {
    let server = TestServer::start().await;
    for text in ["one", "two"] {
        run(&server, &["post", "ada", text]).await.ok();
    }
    let first = run(&server, &["feed", "ada", "--limit", "1"]).await.ok();
    let cursor = first.split_whitespace().last().unwrap();
    let next = run(&server, &["feed", "ada", "--json", "--cursor", cursor]).await.ok();
    assert_eq!(field(&serde_json::from_str(&next).unwrap(), "text"), ["one"]);
}

#[tokio::test]
async fn a_token_is_signed_with_no_server_and_writes_only_when_asked_to() {
    let reader = finish(fanline().args(["token", "ada"]), b"").await.ok();
    let writer = finish(fanline().args(["token", "ada", "--write"]), b"").await.ok();
    let server = TestServer::start().await;
    let [reader, writer] = [reader, writer].map(|token| server.with_bearer(token.trim()));
    reader.get("/v1/users/ada/feed").await.is(200);
    reader.get("/v1/users/bob/feed").await.problem(403);
    reader.put("/v1/users/ada/following/bob").await.problem(403);
    writer.put("/v1/users/ada/following/bob").await.is(204);
}

#[tokio::test]
async fn the_key_comes_from_the_data_folder_and_a_wrong_key_or_address_is_explained() {
    let (mut serve, storage) = Setup::new().on(&Storage::embedded()).command().await;
    let mut server = Process::launch(serve.env_remove("FANLINE_API_KEY"), &storage).await.unwrap();
    let mut from_folder = command(&server, &["feed", "ada", "--data", storage.data().to_str().unwrap()]);
    finish(from_folder.env_remove("FANLINE_API_KEY"), b"").await.says("No posts.");

    let refused = run(&server, &["feed", "ada"]).await.fails_with("another API key");
    assert!(!refused.errors.contains(KEY));
    server.kill().await;
    run(&server, &["feed", "ada"]).await.fails_with("cannot reach");
}

#[tokio::test]
async fn a_request_is_repeated_when_the_server_asks_for_patience() {
    let server = Setup::new().flag("token-rate", 1).start().await;
    let token = fanline_server::token::sign(KEY, &"ada".parse().unwrap(), false, Duration::from_secs(600));
    let client = fanline::client::Client::new(&server.url, &token).unwrap();
    while server.with_bearer(&token).get("/v1/users/ada/feed").await.status != 429 {}
    let answer = client.send(client.request(reqwest::Method::GET, &["users", "ada", "feed"])).await;
    assert_eq!(answer.unwrap().status(), 200);
}

#[tokio::test]
async fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = finish(fanline().args(["completions", shell]), b"").await.ok();
        assert!(["pull-above", "no-header", "export"].iter().all(|word| script.contains(word)), "{shell}");
    }
}
