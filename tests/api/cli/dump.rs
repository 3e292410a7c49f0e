use serde_json::json;

use super::{pipe, run};
use crate::support::{History, Mix, Setup, TestServer, ago, ids, seeds};

const LOAD: &[&str] = &["import", "dump", "-"];

async fn export(server: &TestServer) -> String {
    run(server, &["export"]).await.ok()
}

/// Without the first and last lines, which say when it was made.
fn rows(dump: &str) -> Vec<&str> {
    dump.lines().skip(1).filter(|line| !line.starts_with(r#"{"end""#)).collect()
}

#[tokio::test]
async fn a_random_history_goes_on_unchanged_on_the_server_that_loaded_its_dump() {
    for seed in seeds(3) {
        let first = Setup::new().tiny().start().await;
        let mut history = History::new(seed, Mix::Notifications, [first.client.clone()]);
        history.run(150).await;
        let second = Setup::new().tiny().start().await;
        // What the empty server has cached must not outlive the load.
        for user in &history.users {
            assert!(second.feed(user).await.is_empty());
        }
        pipe(&second, LOAD, export(&first).await).await.ok();
        history.nodes = vec![second.client.clone()];
        history.rewind(history.model.clone());
        history.check_all().await;
        history.run(60).await;
    }
}

#[tokio::test]
async fn ties_tombstones_retries_and_an_unfinished_erasure_survive() {
    let first = Setup::new().tiny().stepped().start().await;
    let time = ago(1_000_000_000);
    let post = |id: &str| json!({"id": id, "author": "ada", "text": "a\u{0}\n\"b\"", "created_at": time});
    first.batch("posts", ["b", "c", "a", "gone"].map(post)).await;
    first.patch("/v1/posts/c", json!({"text": "edited"})).await.is(200);
    first.delete_post("gone").await;
    first.delete_post("late").await;
    // More rows than one query of the export takes, and than the second server lets a user follow.
    first.batch("follows", (0..5_001).map(|n| json!({"follower": "ada", "followee": format!("u{n}")}))).await;
    first.batch("posts", (0..9).map(|n| json!({"id": format!("e{n}"), "author": "u0"}))).await;
    first.delete("/v1/users/u0").await.is(204);

    let path = first.storage.scratch("dump.jsonl.gz");
    run(&first, &["export", "--output", path.to_str().unwrap()]).await.ok();
    let second = Setup::new().flag("max-follows", 10).stepped().start().await;
    run(&second, &["import", "dump", path.to_str().unwrap()]).await.says("5,002 users");
    assert_eq!(rows(&export(&second).await), rows(&export(&first).await));

    second.post("/v1/posts", post("c")).await.is(200);
    for id in ["gone", "late"] {
        assert_eq!(second.post("/v1/posts", post(id)).await.problem(409), "id_deleted");
    }
    second.post("/v1/posts", post("d")).await.is(201);
    assert_eq!(second.feed("ada").await, ["d", "a", "c", "b"]);
    assert!(second.erase().await > 1);
    assert_eq!(second.user("ada").await["following"], 5_000);
}

#[tokio::test]
async fn a_truncated_or_changed_dump_loads_nothing_and_the_whole_one_still_can() {
    let first = TestServer::start().await;
    first.follow("ada", "bob").await;
    first.publish("bob", "p1").await;
    let dump = export(&first).await;
    let end = dump.trim_end().rfind('\n').unwrap() + 1;
    let follow =
        dump.lines().skip_while(|line| !line.contains(r#""name":"follows""#)).nth(1).unwrap().to_owned()
            + "\n";
    let bad = [
        (String::new(), "truncated"),
        (dump[..20].to_owned(), "truncated"),
        (dump[..dump.find("text of").unwrap()].to_owned(), "truncated"),
        (dump[..end].to_owned(), "truncated"),
        (dump[..end + 12].to_owned(), "truncated"),
        (dump.replace("text of", "test of"), "checksum"),
        (dump.replace(&follow, ""), "rows"),
        (dump.replace(&follow, &follow.repeat(2)), "rows"),
        (dump.replace(&follow, "[1,\"2\",1,0,0]\n"), "follows.other"),
        (dump.repeat(2), "more after its end"),
        (dump.replacen(r#""version":4"#, r#""version":99"#, 1), "version 99"),
        ("ada,bob\n".to_owned(), "not the start of a dump"),
    ];
    let second = TestServer::start().await;
    for (bad, cause) in bad {
        pipe(&second, LOAD, bad).await.fails_with(cause);
        second.get("/v1/users/ada").await.problem(404);
    }
    pipe(&second, LOAD, dump.replace('\n', "\r\n")).await.ok();
    assert_eq!(second.feed("ada").await, ["p1"]);
}

#[tokio::test]
async fn only_the_key_may_dump_and_only_an_empty_server_loads() {
    let server = TestServer::start().await;
    server
        .batch(
            "posts",
            (0..100).map(|n| json!({"id": n.to_string(), "author": "ada", "text": "x".repeat(60_000)})),
        )
        .await;
    let dump = export(&server).await;
    pipe(&server, LOAD, &dump).await.fails_with("only into an empty server");
    server.as_user("ada").get("/v1/dump").await.problem(403);
    server.as_user("ada").call_raw("POST", "/v1/dump", &dump[..100]).await.problem(403);
    assert_eq!(rows(&export(&server).await), rows(&dump));
}

#[tokio::test]
async fn a_dump_is_of_one_moment_however_slowly_it_is_read() {
    let first = TestServer::start().await;
    // Users and profiles come before posts, and these are more than the sockets between hold.
    for n in 0..300 {
        first.put_json(&format!("/v1/users/u{n}"), json!({"data": "x".repeat(60_000)})).await.is(200);
    }
    first.publish("ada", "before").await;
    let reading = first.request("GET", "/v1/dump").send().await.unwrap();
    first.publish("ada", "after").await;
    first.delete_post("before").await;

    let second = TestServer::start().await;
    pipe(&second, LOAD, reading.bytes().await.unwrap()).await.ok();
    assert_eq!(ids(&second.page("ada", "").await), ["before"]);
}

#[tokio::test]
async fn an_export_that_is_cut_off_fails_and_keeps_the_earlier_file() {
    let server = TestServer::start().await;
    server.batch("posts", (0..10).map(|_| json!({"author": "ada", "text": "x".repeat(60_000)}))).await;
    let path = server.storage.scratch("backup.jsonl");
    std::fs::write(&path, "last night").unwrap();
    super::behind_its_back(&server, "ALTER TABLE markers RENAME TO lost").await;
    run(&server, &["export", "-o", path.to_str().unwrap()]).await.fails_with("truncated");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "last night");
}
