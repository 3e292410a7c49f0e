//! `fanline import stream`, on records that were written for these tests.

use serde_json::{Value, json};

use crate::{
    cli::{pipe, run},
    support::{TestServer, field, ids},
};

const EXPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/moving/stream-export");

fn lines(records: &[(&str, Value)]) -> String {
    records.iter().map(|(kind, data)| format!("{}\n", json!({"type": kind, "data": data}))).collect()
}

#[tokio::test]
async fn an_export_in_any_order_is_imported_with_one_command_and_shows_nobody_more_than_stream_did() {
    let server = TestServer::start().await;
    run(&server, &["import", "stream", EXPORT])
        .await
        .fails_with("the groups \"club\"")
        .fails_with("group=club");
    server.get("/v1/users/kim").await.problem(404);

    let import = ["import", "stream", EXPORT, "--map", "group=club"];
    let said = run(&server, &import).await.ok();
    for line in [
        "Posts: 5 added",
        "Follows: 2 added",
        "Users: 4 added",
        "Left out, deleted: 2.",
        "\"feed_group\": 1.",
    ] {
        assert!(said.contains(line), "{line}: {said}");
    }
    let again = run(&server, &import).await.ok();
    assert_eq!(again.matches(" 0 added").count(), again.matches(" added").count(), "{again}");

    assert_eq!(server.feed("max").await, ["a2", "a1"]);
    assert_eq!(server.feed("kim").await, ["a6", "a5", "a3", "a1"]);
    assert_eq!(server.feed("lou").await, ["a6", "a5", "a1"]);
    for post in ["a3?viewer=max", "a4", "a5?viewer=max", "a6?viewer=max", "a7", "a8", "a1?viewer=troll"] {
        server.get(&format!("/v1/posts/{post}")).await.problem(404);
    }
    let post = server.get("/v1/posts/a1").await.is(200);
    let shown = ["kind", "created_at", "topics", "reactions", "comments", "reposts"].map(|name| &post[name]);
    assert_eq!(json!(shown), json!(["run", "2024-03-01T08:00:00.123456Z", ["trail"], {"like": 1}, 2, 1]));
    assert_eq!(post["data"]["custom"], json!({"km": 10.0}));
    assert_eq!(server.walk("/v1/comments/c1/replies").await[0]["reactions"], json!({"like": 1}));
    assert_eq!(server.user("kim").await["data"], json!({"image": "https://example.com/kim.jpg"}));
    assert_eq!(ids(&server.walk("/v1/posts/a1/comments?viewer=kim").await), ["c1", "c2"]);
    assert_eq!(server.user("ned").await["name"], Value::Null);
    assert_eq!(field(&server.walk("/v1/users/lou/groups").await, "role"), ["owner"]);
    assert_eq!(ids(&server.walk("/v1/users/max/bookmarks").await), ["a1"]);
}

#[tokio::test]
async fn an_activity_with_no_clear_audience_is_set_aside_with_what_needs_it() {
    let server = TestServer::start().await;
    let activity = |id, feed, visibility| {
        (
            "activity",
            json!({"id": id, "type": "post", "user_id": "kim", "fids": [feed], "visibility": visibility}),
        )
    };
    let like = ("reaction", json!({"user_id": "max", "activity_id": "paid", "type": "like"}));
    let export = lines(&[like, activity("paid", "user:kim", "tag"), activity("wall", "user:lou", "public")]);
    pipe(&server, &["import", "stream", "-"], &export)
        .await
        .fails_with("line 2 of standard input: visibility: ");

    let path = server.storage.scratch("rejects.jsonl");
    pipe(&server, &["import", "stream", "-", "--rejects", path.to_str().unwrap()], export)
        .await
        .says(": 3. Mend");
    let mended = std::fs::read_to_string(path)
        .unwrap()
        .replace(":\"tag\"", ":\"public\"")
        .replace("user:lou", "user:kim");
    pipe(&server, &["import", "stream", "-"], mended).await.says("Reactions: 1 added");
    assert_eq!(server.feed("kim").await, ["wall", "paid"]);
}

#[tokio::test]
async fn what_is_not_an_export_is_refused_with_the_cause() {
    let server = TestServer::start().await;
    for (file, cause) in [
        ("", "the export has no users"),
        ("id,author\n1,ada\n", "standard input: line 1: not JSON"),
        (r#"{"instruction": "follow", "feedId": "user:a", "data": ["user:b"]}"#, "Feeds v2"),
        (r#"{"type": "Activity", "data": {}}"#, "the type \"Activity\" is unknown"),
        (r#"{"type": "activity", "data": {"id": 7}}"#, "id: invalid type"),
    ] {
        pipe(&server, &["import", "stream", "-"], file).await.fails_with(cause);
    }
}

#[tokio::test]
async fn a_record_that_may_make_others_private_is_never_set_aside() {
    let server = TestServer::start().await;
    let rejects = server.storage.scratch("rejects.jsonl");
    let activity = ("activity", json!({"id": "a", "type": "post", "user_id": "kim", "fids": ["user:kim"]}));
    for record in [
        ("feed", json!({"fid": "user:kim", "visibility": ["followers"]})),
        ("user", json!({"id": "kim", "name": "K".repeat(2_000), "deactivated_at": "2024-01-01T00:00:00Z"})),
    ] {
        let import = ["import", "stream", "-", "--rejects", rejects.to_str().unwrap()];
        pipe(&server, &import, lines(&[activity.clone(), record])).await.fails_with("line 2");
        server.get("/v1/posts/a").await.problem(404);
    }
}
