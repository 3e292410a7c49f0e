//! Runs every `sh` block of docs/moving.md, on a small application's tables and an export in Stream's format.

use std::path::Path;

use serde_json::json;

use crate::{
    pages::{ROOT, blocks, run_in},
    support::{TestServer, field, ids},
};

#[tokio::test]
async fn an_application_moves_in_and_switches_over_as_the_page_says() {
    let (server, folder) = (TestServer::start().await, tempfile::tempdir().unwrap());
    let fixtures = Path::new(ROOT).join("tests/fixtures/moving");
    std::os::unix::fs::symlink(fixtures.join("stream-export"), folder.path().join("stream-export")).unwrap();
    let tables = std::fs::read_to_string(fixtures.join("app.sql")).unwrap();
    rusqlite::Connection::open(folder.path().join("app.db")).unwrap().execute_batch(&tables).unwrap();

    let page = blocks(include_str!("../../docs/moving.md")).filter(|(language, _)| *language == "sh");
    run_in(&server, folder.path(), &Vec::from_iter(page.map(|(_, block)| block))).await.unwrap();

    assert_eq!(server.feed("2").await, ["14", "13", "10"]);
    assert_eq!(server.feed("1").await, ["14", "11", "10"]);
    server.get("/v1/posts/11?viewer=2").await.problem(404);
    let post = server.get("/v1/posts/10").await.is(200);
    assert_eq!(post["text"], "Hello, \"world\"\nand a second line");
    assert_eq!([&post["reactions"], &post["reposts"]], [&json!({}), &json!(1)]);
    assert_eq!(field(&server.walk("/v1/comments/20/replies").await, "text"), ["Thank you"]);
    assert_eq!(server.user("1").await["data"], json!({"bio": "Counts things"}));
    assert_eq!(ids(&server.walk("/v1/users/3/blocks").await), ["4"]);
    assert_eq!(server.feed("max").await, ["a2", "a1"]);

    let left = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(
        left("likes-left.csv").contains("\"line 3: post: no such post\",2,12,"),
        "{}",
        left("likes-left.csv")
    );
    assert_eq!(left("stream-left.jsonl"), "");
}
