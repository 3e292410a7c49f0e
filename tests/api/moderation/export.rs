use serde_json::{Value, json};

use crate::support::{Client, TestServer, history::assert_matches};

async fn export(caller: &Client, user: &str) -> Vec<Value> {
    let reply = caller.get(&format!("/v1/users/{user}/export")).await;
    assert_eq!((reply.status, reply.header("content-type")), (200, "application/x-ndjson"), "{reply}");
    reply.text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn an_export_has_one_line_for_each_thing_of_the_users_and_nothing_that_is_anothers() {
    let server = TestServer::start().await;
    server.publish("bo", "bos").await;
    server.comment("bos", "bo", "bos-comment").await;
    server.put_json("/v1/groups/club", json!({})).await.is(200);
    server.put_json("/v1/groups/guild", json!({"join": "request"})).await.is(200);
    server.put_json("/v1/users/shy", json!({"private": true})).await.is(200);
    server.put_json("/v1/groups/club/members/ada", json!({"role": "owner"})).await.is(204);
    server.put_json("/v1/users/ada/lists/l", json!({"name": "L", "exclusive": true})).await.is(200);
    server.follow("fan", "ada").await;
    server
        .publish_with("ada", "p", json!({"text": "Zoë\u{0}\n", "data": [1], "audience": {"to": "friends"}}))
        .await;
    server.publish_with("ada", "g", json!({"group": "club", "topics": ["Run"], "hidden": true})).await;
    server.comment("bos", "ada", "c").await;
    let own = "following/bo following/shy blocks/troll mutes/bore topics/run lists/l/users/bo lists/l/topics/run \
               lists/l/groups/club bookmarks/bos less/bos muted-words/cat";
    let others = [
        "posts/bos/reactions/like/ada",
        "comments/bos-comment/reactions/love/ada",
        "groups/guild/members/ada",
    ];
    let ada = server.as_user("ada");
    for path in own.split_whitespace().map(|path| format!("users/ada/{path}")).chain(others.map(String::from))
    {
        ada.put(&format!("/v1/{path}")).await.ok();
    }
    ada.post("/v1/users/ada/seen", json!({"posts": ["bos"]})).await.is(204);
    ada.put_json("/v1/users/ada/marker", json!({"post": "bos"})).await.is(204);
    ada.post("/v1/reports", json!({"id": "ada:1", "user": "bo", "reason": "Loud"})).await.is(201);
    server
        .publish_with("secret-pal", "secret", json!({"mentions": ["ada"], "audience": {"to": "friends"}}))
        .await;
    ada.put_json("/v1/users/ada", json!({"name": "Ada", "private": true})).await.is(200);
    server.put("/v1/users/asker/following/ada").await.is(202);
    server.patch("/v1/reports/ada:1", json!({"note": "secret"})).await.is(200);
    server
        .post("/v1/reports", json!({"reporter": "secret-pal", "user": "ada", "reason": "secret"}))
        .await
        .is(201);
    server.relate("secret-foe", "blocks", "ada").await;

    let expected = json!([
        {"type": "user", "id": "ada", "name": "Ada", "private": true},
        {"type": "notification_settings", "from": "everyone"},
        {"type": "post", "id": "p", "text": "Zoë\u{0}\n", "data": [1], "audience": {"to": "friends"}, "hidden": false},
        {"type": "post", "id": "g", "group": "club", "topics": ["run"], "hidden": true},
        {"type": "comment", "id": "c", "post": "bos", "text": "text of c"},
        {"type": "reaction", "post": "bos", "comment": null, "kind": "like"},
        {"type": "reaction", "post": null, "comment": "bos-comment", "kind": "love"},
        {"type": "list", "id": "l", "name": "L", "exclusive": true},
        {"type": "follow", "followee": "bo", "reposts": true},
        {"type": "block", "blocked": "troll"},
        {"type": "mute", "muted": "bore"},
        {"type": "follow_request", "followee": "shy"},
        {"type": "membership", "group": "club", "role": "owner", "home": true},
        {"type": "group_request", "group": "guild"},
        {"type": "followed_topic", "topic": "run"},
        {"type": "list_member", "list": "l", "user": "bo"},
        {"type": "list_member", "list": "l", "topic": "run"},
        {"type": "list_member", "list": "l", "group": "club"},
        {"type": "bookmark", "post": "bos"},
        {"type": "less", "post": "bos"},
        {"type": "muted_word", "word": "cat", "until": null},
        {"type": "follower", "follower": "fan"},
        {"type": "follower_request", "follower": "asker"},
        {"type": "seen", "post": "bos"},
        {"type": "marker", "post": "bos"},
        {"type": "report", "id": "ada:1", "user": "bo", "reason": "Loud"},
        {"type": "notification", "kind": "follow_request", "actors": ["asker"]},
        {"type": "notification", "kind": "follow", "actors": ["fan"]},
        {"type": "end"},
    ]);
    let lines = export(&ada, "ada").await;
    assert_eq!(lines.len(), expected.as_array().unwrap().len(), "{lines:#?}");
    lines
        .iter()
        .zip(expected.as_array().unwrap())
        .for_each(|(line, expected)| assert_matches(line, expected));
    assert!(!json!(lines).to_string().contains("secret"));
    server.suspend("ada", true).await;
    assert_eq!(export(&server, "ada").await[2..], lines[2..]);
    server.get("/v1/users/nobody/export").await.problem(404);
}

#[tokio::test]
async fn an_export_of_many_reads_has_each_row_once() {
    let server = TestServer::start().await;
    let text = "a".repeat(1_000);
    server
        .batch("posts", (0..300).map(|n| json!({"id": n.to_string(), "author": "ada", "text": text})))
        .await;
    let reaction = |n: usize| json!({"post": (n / 3).to_string(), "user": "ada", "kind": (["like", "love", "wow"][n % 3])});
    server.batch("reactions", (0..900).map(reaction)).await;
    server.batch("comments", (0..70).map(|_| json!({"post": "0", "author": "ada", "text": "Again"}))).await;
    server.batch("follows", (0..600).map(|n| json!({"follower": format!("u{n}"), "followee": "ada"}))).await;
    let lines = export(&server, "ada").await;
    for (kind, count) in [("post", 300), ("reaction", 900), ("comment", 70), ("follower", 600)] {
        let found = Vec::from_iter(lines.iter().filter(|line| line["type"] == kind).map(Value::to_string));
        assert_eq!([found.len(), std::collections::BTreeSet::from_iter(found).len()], [count; 2], "{kind}");
    }
}
