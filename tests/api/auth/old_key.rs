//! A server that is given an old key beside its key. tests/faults/keys.rs has several nodes.

use std::time::Duration;

use fanline_server::token;

use crate::support::{KEY, Process, Setup};

const OLD_KEY: &str = "an-old-key-for-tests-0123456789abcdef";

async fn serve_with_old_key(old_key: &str) -> Result<Process, String> {
    let (mut command, storage) = Setup::new().command().await;
    Process::launch(command.env("FANLINE_OLD_API_KEY", old_key), &storage).await
}

#[tokio::test]
async fn the_old_key_and_its_tokens_work_and_the_server_says_so_without_showing_it() {
    let mut server = serve_with_old_key(OLD_KEY).await.unwrap();
    for key in [KEY, OLD_KEY] {
        server.with_bearer(key).get("/v1/stats").await.is(200);
        let token = token::sign(key, &"ada".parse().unwrap(), false, Duration::from_secs(600));
        server.with_bearer(&token).get("/v1/users/ada/feed").await.is(200);
        server.with_bearer(&token).get("/v1/stats").await.problem(403);
        let in_query = server.anonymous().get(&format!("/v1/users/ada/feed/live?access_token={key}")).await;
        assert!(in_query.problem(401) == "unauthorized" && in_query.text.contains("never the API key"));
    }
    server.signal("TERM");
    server.exit().await;
    let said = server.output();
    assert!(said.contains("FANLINE_OLD_API_KEY") && !said.contains(OLD_KEY), "{said}");
}

#[tokio::test]
async fn a_short_old_key_is_refused_and_an_empty_one_is_none() {
    let said = serve_with_old_key("secret").await.err().unwrap();
    assert!(said.contains("FANLINE_OLD_API_KEY") && !said.contains("secret"), "{said}");
    let server = serve_with_old_key("").await.unwrap();
    server.with_bearer("").get("/v1/stats").await.problem(401);
}
