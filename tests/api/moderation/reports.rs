use futures_util::future::join_all;
use serde_json::json;

use crate::support::{TestServer, history::assert_matches, ids};

async fn town() -> TestServer {
    let server = TestServer::start().await;
    server.publish("troll", "p").await;
    server.comment("p", "bo", "c").await;
    server
}

#[tokio::test]
async fn reports_are_listed_oldest_first_until_they_are_closed_and_survive_a_dump() {
    let server = town().await;
    let ada = server.as_user("ada");
    let first =
        ada.post("/v1/reports", json!({"id": "ada:1", "post": "p", "reason": "Spam\u{0}"})).await.is(201);
    let fields = json!({
        "id": "ada:1", "reporter": "ada", "post": "p", "comment": null, "user": null, "reason": "Spam\u{0}",
        "state": "open", "note": null, "created_at": first["created_at"], "closed_at": null,
    });
    assert_eq!(first, fields);
    ada.post("/v1/reports", json!({"id": "ada:2", "comment": "c"})).await.is(201);
    let of_user =
        server.post("/v1/reports", json!({"id": "3", "reporter": "bo", "user": "troll"})).await.is(201);
    assert_matches(&of_user, &json!({"reporter": "bo", "post": null, "user": "troll"}));
    assert_eq!(ids(&server.walk("/v1/reports?limit=2").await), ["ada:1", "ada:2", "3"]);

    let closed = server.patch("/v1/reports/ada:2", json!({"state": "closed", "note": "Fine"})).await.is(200);
    assert!(closed["closed_at"].is_string() && closed["note"] == "Fine", "{closed}");
    let second = TestServer::start().await;
    second.call_raw("POST", "/v1/dump", server.get("/v1/dump").await.text).await.is(200);
    for server in [&server, &second] {
        assert_eq!(ids(&server.walk("/v1/reports").await), ["ada:1", "3"]);
        assert_eq!(server.walk("/v1/reports?state=closed").await, json!([closed]));
    }
    let reopened = server.patch("/v1/reports/ada:2", json!({"state": "open"})).await.is(200);
    assert_matches(&reopened, &json!({"state": "open", "closed_at": null, "note": "Fine"}));
}

#[tokio::test]
async fn a_retry_is_answered_after_the_post_is_gone_and_never_shows_a_token_the_note() {
    let server = town().await;
    let (ada, report) = (server.as_user("ada"), json!({"id": "ada:1", "post": "p"}));
    ada.post("/v1/reports", report.clone()).await.is(201);
    server.patch("/v1/reports/ada:1", json!({"note": "A crank"})).await.is(200);
    assert_eq!(
        ada.post("/v1/reports", json!({"id": "ada:1", "user": "bo"})).await.problem(409),
        "id_conflict"
    );
    server.delete_post("p").await;
    assert_matches(&ada.post("/v1/reports", report).await.is(200), &json!({"post": "p", "note": null}));
}

#[tokio::test]
async fn a_report_of_what_the_reporter_cannot_see_or_with_a_wrong_field_is_refused() {
    let server = town().await;
    let ada = server.as_user("ada");
    server.relate("troll", "blocks", "ada").await;
    for unseen in
        [json!({"post": "p"}), json!({"comment": "c"}), json!({"user": "troll"}), json!({"user": "nobody"})]
    {
        ada.post("/v1/reports", unseen).await.problem(404);
    }
    ada.post("/v1/reports", json!({})).await.bad_input("exactly one");
    ada.post("/v1/reports", json!({"user": "bo", "post": "p"})).await.bad_input("exactly one");
    ada.post("/v1/reports", json!({"user": "bo", "reason": "a".repeat(2001)})).await.problem(413);
    ada.post("/v1/reports", json!({"id": "bo:1", "user": "bo"})).await.problem(403);
    server.post("/v1/reports", json!({"user": "bo"})).await.bad_input("reporter");
    server.get("/v1/reports?state=shut").await.bad_input("state");
    server.patch("/v1/reports/none", json!({})).await.bad_input("state");
    server.patch("/v1/reports/none", json!({"state": "closed"})).await.problem(404);
    assert_eq!(server.walk("/v1/reports").await, json!([]));
}

#[tokio::test]
async fn a_user_has_at_most_a_thousand_open_reports_and_an_erasure_removes_those_by_and_of_them() {
    let server = town().await;
    let report = |id: String| json!({"id": id, "reporter": "ada", "user": "bo"});
    server.batch("reports", (0..998).map(|n| report(n.to_string()))).await;
    let last = join_all((0..4).map(|n| server.post("/v1/reports", report(format!("last{n}"))))).await;
    assert_eq!(last.iter().filter(|reply| reply.status == 201).count(), 2);
    assert_eq!(server.post("/v1/reports", report("more".into())).await.problem(422), "limit_reached");
    server.patch("/v1/reports/7", json!({"state": "closed"})).await.is(200);
    server.post("/v1/reports", report("more".into())).await.is(201);

    server.post("/v1/reports", json!({"id": "of-troll", "reporter": "bo", "post": "p"})).await.is(201);
    for (user, left) in [("ada", &["of-troll"][..]), ("troll", &[])] {
        server.delete(&format!("/v1/users/{user}")).await.is(204);
        server.erase().await;
        assert_eq!(ids(&server.walk("/v1/reports").await), left);
    }
    assert_eq!(server.walk("/v1/reports?state=closed").await, json!([]));
}
