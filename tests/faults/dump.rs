//! A dump is the way from SQLite to PostgreSQL, and back.

use std::process::Stdio;

use serde_json::json;

use crate::{
    servers::Postgres,
    support::{Client, History, Mix, Setup, Storage, fanline, seeds},
};

/// `fanline export | fanline import dump -`
async fn copy(from: &Client, to: &Client) {
    let mut export = fanline().args(["export", "--url", &from.url]).stdout(Stdio::piped()).spawn().unwrap();
    let pipe: Stdio = export.stdout.take().unwrap().try_into().unwrap();
    let import =
        fanline().args(["import", "dump", "-", "--url", &to.url]).stdin(pipe).output().await.unwrap();
    assert!(import.status.success() && export.wait().await.unwrap().success(), "{import:?}");
}

/// Without the first and last lines, which say when the dump was made.
async fn rows(server: &Client) -> Vec<String> {
    let dump = server.get("/v1/dump").await.text;
    let lines: Vec<String> = dump.lines().map(String::from).collect();
    lines[1..lines.len() - 1].to_vec()
}

#[tokio::test]
async fn a_history_goes_on_unchanged_from_sqlite_to_two_postgres_nodes_and_back() {
    let postgres = Postgres::start();
    for seed in seeds(2) {
        let sqlite = Setup::new().tiny().on(&Storage::embedded()).start().await;
        let mut history = History::new(seed, Mix::Notifications, [sqlite.client.clone()]);
        history.run(150).await;

        let shared = Setup::new().tiny().on(&Storage::in_postgres(&postgres.url()).await);
        let (loading, other) = (shared.clone().start().await, shared.start().await);
        assert!(other.feed("ada").await.is_empty());
        copy(&sqlite, &loading).await;
        history.nodes = vec![loading.client.clone(), other.client.clone()];
        history.rewind(history.model.clone());
        history.check_all().await;
        history.run(100).await;
        let check = fanline().args(["check", "--url", &other.url]).output().await.unwrap();
        assert!(check.status.success(), "{check:?}");

        let back = Setup::new().tiny().on(&Storage::embedded()).start().await;
        copy(&other, &back).await;
        history.nodes = vec![back.client.clone()];
        history.rewind(history.model.clone());
        history.check_all().await;
        history.run(50).await;
    }
}

#[tokio::test]
async fn both_databases_dump_the_same_rows_in_the_same_order() {
    let postgres = Postgres::start();
    let sqlite = Setup::new().stepped().on(&Storage::embedded()).start().await;
    // Each table takes more than one query, which goes on from a key that holds text.
    let ids = (0..5_100).map(|n| format!("{}{n}", ["a", "B", "é", "_"][n % 4]));
    sqlite.batch("posts", ids.map(|id| json!({"id": id, "author": "gone"}))).await;
    sqlite.delete("/v1/users/gone").await.is(204);
    sqlite.erase().await;
    sqlite.publish_with("ada", "p1", json!({"text": "\u{0}"})).await;
    let reaction = |n: usize| json!({"post": "p1", "user": (n / 3).to_string(), "kind": (["like", "wow", "sad"][n % 3])});
    sqlite.batch("reactions", (0..5_100).map(reaction)).await;

    let shared = Setup::new().stepped().on(&Storage::in_postgres(&postgres.url()).await).start().await;
    copy(&sqlite, &shared).await;
    let in_postgres = rows(&shared).await;
    assert_eq!(in_postgres.iter().filter(|row| row.starts_with("[\"")).count(), 5_100);
    assert_eq!(in_postgres, rows(&sqlite).await);
}
