//! Data that earlier releases stored opens whole. `tests/faults/upgrades.rs` opens their PostgreSQL database.

#[path = "../../fixtures/mod.rs"]
mod fixtures;

use std::time::Duration;

use fixtures::{FORMATS, OldCursors, assert_same_answers, assert_same_history, assert_takes_new_writes};

use crate::support::{Setup, Storage, fanline};

/// However old the files are, nothing in them has expired.
fn keeping_history() -> Setup {
    Setup::new()
        .flag("keep-changes", "18000d")
        .tune(|tuning| tuning.keep_notifications = Duration::from_hours(18_000 * 24))
}

fn folder_with(format: u32, files: &[&str]) -> Storage {
    let storage = Storage::embedded();
    std::fs::create_dir(storage.data()).unwrap();
    for name in files {
        std::fs::write(storage.data().join(name), fixtures::read(format, name)).unwrap();
    }
    storage
}

#[tokio::test]
async fn a_sqlite_folder_of_each_format_that_was_killed_gives_the_same_answers_and_takes_writes() {
    for format in FORMATS {
        let server =
            keeping_history().on(&folder_with(format, &["fanline.db", "fanline.db-wal"])).start().await;
        assert_same_answers(&server, format, "sqlite-answers.jsonl", OldCursors::Work).await;
        assert_same_history(&server, format, "sqlite-answers.jsonl", OldCursors::Work).await;
        let server = server.restart().await;
        assert_takes_new_writes(&server, format).await;
        server.stop().await;
    }
}

#[tokio::test]
async fn the_killed_folders_latest_commits_are_only_in_its_wal() {
    for format in FORMATS {
        let server = Setup::new().on(&folder_with(format, &["fanline.db"])).start().await;
        server.get("/v1/posts/plain").await.is(200);
        server.get("/v1/posts/latest").await.problem(404);
        server.stop().await;
    }
}

#[tokio::test]
async fn a_dump_of_each_format_gives_the_same_answers_and_takes_writes() {
    for format in FORMATS {
        let server = keeping_history().start().await;
        let mut load = fanline();
        load.args(["import", "dump"])
            .arg(fixtures::path(format, "dump.jsonl"))
            .env("FANLINE_URL", &server.url);
        let loaded = load.output().await.unwrap();
        assert!(loaded.status.success(), "{loaded:?}");
        assert_same_answers(&server, format, "sqlite-answers.jsonl", OldCursors::AreForeign).await;
        assert_same_history(&server, format, "sqlite-answers.jsonl", OldCursors::AreForeign).await;
        assert_takes_new_writes(&server, format).await;
        server.stop().await;
    }
}
