use serde_json::{Value, json};

use crate::{
    cli::{Ran, run},
    support::{Client, TestServer},
};

async fn moderate(server: &Client, arguments: &str) -> Ran {
    run(server, &Vec::from_iter(["moderate"].into_iter().chain(arguments.split(' ')))).await
}

#[tokio::test]
async fn a_moderator_works_through_a_report_from_the_terminal_and_hostile_text_stays_text() {
    let server = TestServer::start().await;
    server.publish_with("troll", "p", json!({"text": "\u{1b}[2Jone\nreport two\u{202e}"})).await;
    server.comment("p", "troll", "c").await;
    let report = json!({"id": "r", "reporter": "ada", "post": "p", "reason": "Bad\u{9b}\nreport"});
    server.post("/v1/reports", report).await.is(201);

    moderate(&server, "hide post p").await.says("The post p is hidden.");
    let listed = moderate(&server, "reports").await.ok();
    let body = [
        r"  reason: Bad\u009b\u000areport",
        "  post p · by troll · hidden",
        r"  | \u001b[2Jone",
        r"  | report two\u202e",
    ];
    assert!(listed.starts_with("report r · ") && listed.lines().skip(1).eq(body), "{listed}");
    moderate(&server, "restore post p").await.ok();
    moderate(&server, "close r --note Fine").await.ok();
    moderate(&server, "reports").await.says("No open reports.");
    moderate(&server, "reports --closed").await.says("note: Fine\n  post p · by troll\n");

    moderate(&server, "suspend troll").await.says("troll is suspended.");
    assert_eq!(server.user("troll").await["suspended"], true);
    let exported = moderate(&server, "export troll").await.ok();
    let post: Value = serde_json::from_str(exported.lines().nth(2).unwrap()).unwrap();
    assert!(
        !exported.contains('\u{202e}') && post["text"] == "\u{1b}[2Jone\nreport two\u{202e}",
        "{exported}"
    );
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("troll.jsonl");
    run(&server, &["moderate", "export", "troll", "--output", file.to_str().unwrap()]).await.ok();
    assert_eq!(std::fs::read_to_string(file).unwrap(), exported);
    moderate(&server, "unsuspend troll").await.ok();

    for (command, path) in [("delete comment c", "/v1/comments/c"), ("erase troll", "/v1/users/troll")] {
        moderate(&server, command).await.fails_with("--yes");
        server.as_reader("ada").get(path).await.is(200);
        moderate(&server, &format!("{command} --yes")).await.ok();
        server.get(path).await.problem(404);
    }
}

#[tokio::test]
async fn a_mistyped_id_is_an_error_and_makes_nothing() {
    let server = TestServer::start().await;
    for command in
        ["suspend typo", "erase typo --yes", "delete post typo --yes", "hide comment typo", "close typo"]
    {
        moderate(&server, command).await.fails_with("404");
    }
    server.get("/v1/users/typo").await.problem(404);
    server.publish("typo", "typo").await;
}
