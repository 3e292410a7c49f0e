use serde_json::Value;

use super::get_with_id;
use crate::{
    live::listener::{Listener, live_path},
    support::{KEY, Process, Setup, TestServer, eventually},
};

async fn spawn(setup: Setup, flags: &[&str]) -> Process {
    let (mut command, storage) = setup.command().await;
    Process::launch(command.args(flags), &storage).await.unwrap()
}

async fn whole_log(mut server: Process) -> String {
    server.signal("TERM");
    assert!(server.exit().await.success());
    server.output()
}

fn json_lines(log: &str, message: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    log.lines().map(parse).filter(|line| line["message"] == message).collect()
}

#[tokio::test]
async fn every_answer_has_a_request_id_which_is_the_callers_only_if_that_is_short_and_plain() {
    let server = TestServer::start().await;
    let uuid = "0b7e4c1e-6f0a-4c55-9d1b-2f6f3f1f8a10";
    for path in ["/healthz", "/v1/users/ada/feed", "/no/such/route", "/openapi.json"] {
        assert_eq!(get_with_id(&server, path, uuid.as_bytes()).await.header("x-request-id"), uuid);
    }
    let mut made = vec![server.get("/healthz").await.header("x-request-id").to_owned()];
    for unfit in ["", "two words", "a\"quote", "é", &"x".repeat(65)] {
        made.push(get_with_id(&server, "/healthz", unfit.as_bytes()).await.header("x-request-id").to_owned());
    }
    assert!(made.iter().all(|id| id.len() == 16 && u64::from_str_radix(id, 16).is_ok()), "{made:?}");
    assert_eq!(made.iter().collect::<std::collections::HashSet<_>>().len(), made.len());
}

#[tokio::test]
async fn requests_are_not_logged_unless_that_is_asked_for() {
    let server = Setup::new().spawn().await;
    server.page("a-reader", "").await;
    server.get("/v1/posts/a-post").await.problem(404);
    let log = whole_log(server).await;
    assert!(!log.contains("a-reader") && !log.contains("a-post"), "{log}");
}

#[tokio::test]
async fn the_access_log_in_json_has_each_request_and_no_credential() {
    let server = spawn(Setup::new(), &["--access-log", "--log-format=json"]).await;
    let token = server.as_reader("ada").bearer.unwrap();
    let browser = server.anonymous();
    get_with_id(&server, "/v1/users/ada/feed?limit=3", b"mine").await.is(200);
    Listener::open_with(&browser, "ada", &format!("access_token={token}")).await;
    browser.get(&live_path("bo", &format!("access_token={token}"))).await.problem(403);
    browser.get(&live_path("bo", &format!("access_token={KEY}"))).await.problem(401);

    let log = whole_log(server).await;
    assert!(!log.contains(KEY) && !log.contains(&token), "{log}");
    let lines = json_lines(&log, "answered");
    assert_eq!(lines.iter().map(|line| &line["status"]).collect::<Vec<_>>(), [200, 200, 403, 401]);
    let first = ["request_id", "method", "path"].map(|field| &lines[0][field]);
    assert_eq!(first, ["mine", "GET", "/v1/users/ada/feed"]);
}

#[tokio::test]
async fn a_failure_is_logged_with_its_cause_and_a_flood_of_them_is_counted_instead() {
    let server = spawn(Setup::new().flag("max-streams", 0), &["--log-format=json"]).await;
    let mut failed = 0;
    let mut fail = async |id: &str| {
        get_with_id(&server, &live_path("ada", ""), id.as_bytes()).await.problem(503);
        failed += 1;
    };
    for n in 0..200 {
        fail(&format!("flood-{n}")).await;
    }
    eventually("a later failure is logged", async || {
        fail("later").await;
        server.output().contains("later")
    })
    .await;

    let lines = json_lines(&whole_log(server).await, "a request failed");
    assert_eq!([&lines[0]["request_id"], &lines[0]["code"]], ["flood-0", "overloaded"]);
    assert!(lines[0]["cause"].as_str().unwrap().contains("--max-streams"), "{}", lines[0]);
    let accounted: u64 = lines.iter().map(|line| 1 + line["unlogged"].as_u64().unwrap_or(0)).sum();
    assert!(lines.len() < 100 && (201..=failed).contains(&accounted), "{accounted} of {failed} in {lines:?}");
}
