//! Data that earlier releases stored opens whole. `tests/faults/upgrades.rs` opens their PostgreSQL database.

#[path = "../../fixtures/mod.rs"]
mod fixtures;

use fixtures::{OldCursors, assert_same_answers, assert_takes_new_writes};

use crate::support::{Setup, Storage, TestServer, fanline};

fn folder_with(files: &[&str]) -> Storage {
    let storage = Storage::embedded();
    std::fs::create_dir(storage.data()).unwrap();
    for name in files {
        std::fs::write(storage.data().join(name), fixtures::read(name)).unwrap();
    }
    storage
}

#[tokio::test]
async fn a_sqlite_folder_of_format_1_that_was_killed_gives_the_same_answers_and_takes_writes() {
    let server = Setup::new().on(&folder_with(&["fanline.db", "fanline.db-wal"])).start().await;
    assert_same_answers(&server, "sqlite-answers.jsonl", OldCursors::Work).await;
    let server = server.restart().await;
    assert_takes_new_writes(&server).await;
    server.stop().await;
}

#[tokio::test]
async fn the_killed_folders_latest_commits_are_only_in_its_wal() {
    let server = Setup::new().on(&folder_with(&["fanline.db"])).start().await;
    server.get("/v1/posts/plain").await.is(200);
    server.get("/v1/posts/latest").await.problem(404);
    server.stop().await;
}

#[tokio::test]
async fn a_dump_of_format_1_gives_the_same_answers_and_takes_writes() {
    let server = TestServer::start().await;
    let mut load = fanline();
    load.args(["import", "dump"]).arg(fixtures::path("dump.jsonl")).env("FANLINE_URL", &server.url);
    let loaded = load.output().await.unwrap();
    assert!(loaded.status.success(), "{loaded:?}");
    assert_same_answers(&server, "sqlite-answers.jsonl", OldCursors::AreForeign).await;
    assert_takes_new_writes(&server).await;
    server.stop().await;
}
