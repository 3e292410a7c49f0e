//! A database that cannot be written, by way of a limit on the size of the server's files.

use serde_json::json;
use tokio::process::Command;

use crate::support::{KEY, Process, Setup, Storage, eventually};

async fn limit_files(server: &Process, bytes: &str) {
    let mut prlimit = Command::new("prlimit");
    prlimit.arg(format!("--pid={}", server.pid())).arg(format!("--fsize={bytes}:"));
    assert!(prlimit.status().await.expect("prlimit, of util-linux, is installed").success());
}

#[tokio::test]
async fn a_full_disk_gives_503_for_writes_serves_reads_and_recovers_without_a_restart() {
    let setup = Setup::new().on(&Storage::embedded());
    let (arguments, storage) = setup.arguments().await;
    // With the signal ignored, a write past the limit fails as one to a full disk does.
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"trap "" XFSZ; exec "$@""#, "sh", env!("CARGO_BIN_EXE_fanline"), "serve"]);
    command.args(arguments).env_clear().env("FANLINE_API_KEY", KEY).kill_on_drop(true);
    let mut server = Process::launch(&mut command, &storage).await.unwrap();
    server.follow("r", "ada").await;

    limit_files(&server, "1500000").await;
    let post = |n: usize| json!({"id": format!("p{n}"), "author": "ada", "text": "x".repeat(50_000)});
    let mut acknowledged = vec![];
    let refusal = loop {
        let reply = server.post("/v1/posts", post(acknowledged.len())).await;
        if !reply.succeeded() {
            break reply;
        }
        acknowledged.insert(0, format!("p{}", acknowledged.len()));
        assert!(acknowledged.len() < 100, "the limit has no effect");
    };
    refusal.problem(503);
    assert!(!acknowledged.is_empty());
    assert_eq!(server.feed("r").await, acknowledged);
    server.get("/healthz").await.is(200);

    limit_files(&server, "unlimited").await;
    let again = post(acknowledged.len());
    eventually("writes work again", async || server.post("/v1/posts", again.clone()).await.succeeded()).await;
    acknowledged.insert(0, format!("p{}", acknowledged.len()));
    assert_eq!(server.feed("r").await, acknowledged);
    server.kill().await;
    assert_eq!(setup.spawn().await.feed("r").await, acknowledged);
}
