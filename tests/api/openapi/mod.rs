//! The OpenAPI document.

use serde_json::{Value, json};

use crate::support::TestServer;

const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/api/openapi/openapi.json");
/// Set it to accept a change: `FANLINE_TEST_REWRITE=1 cargo test --test api openapi::`.
const REWRITE: &str = "FANLINE_TEST_REWRITE";

#[tokio::test]
async fn the_document_is_the_same_as_its_snapshot() {
    let server = TestServer::start().await;
    let served = format!("{:#}\n", server.get("/openapi.json").await.is(200));
    if std::env::var_os(REWRITE).is_some() {
        std::fs::write(SNAPSHOT, &served).unwrap();
    }
    let snapshot = std::fs::read_to_string(SNAPSHOT).unwrap();
    let same = served.lines().zip(snapshot.lines()).take_while(|(served, kept)| served == kept).count();
    assert!(
        served.lines().eq(snapshot.lines()),
        "the document differs from {SNAPSHOT} at line {}; run this test with {REWRITE}=1, and review the diff",
        same + 1
    );
}

#[tokio::test]
async fn each_feed_lists_exactly_the_parameters_that_it_takes() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    let document = server.get("/openapi.json").await.is(200);
    for feed in ["feed", "discover", "for-you", "posts"] {
        let listed = document["paths"][format!("/v1/users/{{user}}/{feed}")]["get"]["parameters"].as_array();
        for (name, value) in [
            ("viewer", "bo"),
            ("rank", "top"),
            ("kinds", "post"),
            ("unseen", "true"),
            ("reasons", "recent"),
            ("recommended", "1"),
        ] {
            let reply = {
                let caller = if name == "viewer" { server.client.clone() } else { server.as_reader("ada") };
                caller.get(&format!("/v1/users/ada/{feed}?{name}={value}")).await
            };
            match listed.unwrap().iter().any(|parameter| parameter["name"] == name) {
                true => drop(reply.is(200)),
                false => reply.bad_input(name),
            }
        }
    }
}

#[tokio::test]
async fn the_error_codes_are_an_enum() {
    let server = TestServer::start().await;
    let document = server.get("/openapi.json").await.is(200);
    let problem = &document["components"]["schemas"]["Problem"];
    assert!(problem["required"].as_array().unwrap().contains(&json!("code")));
    let codes = problem["properties"]["code"]["enum"].as_array().unwrap();
    let given = [
        server.get("/v1/posts/p").await.problem(404),
        server.anonymous().get("/v1/stats").await.problem(401),
    ];
    for code in given {
        assert!(codes.contains(&Value::String(code)), "{codes:?}");
    }
}
