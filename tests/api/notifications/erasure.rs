//! What erasures and dumps do with notifications.

use std::collections::BTreeSet;

use super::*;
use crate::cli::{pipe, run};

/// The user and `ada` tell each other of much, and each marks and filters.
async fn make_a_fuss(server: &Client, user: &str) {
    server.publish(user, user).await;
    for (actor, other, post) in [(user, "ada", "p"), ("ada", user, user)] {
        server.follow(actor, other).await;
        server.react(post, "like", actor).await;
        server.comment(post, actor, &format!("{actor}-to-{other}")).await;
        let data = format!("personal-of-{actor}");
        let notice = json!({"to": [other], "kind": "poke", "actor": actor, "data": data});
        server.post("/v1/notifications", notice).await.is(201);
    }
    let path = format!("/v1/users/{user}/notifications");
    let shown = server.get(&path).await.is(200);
    server.post(&format!("{path}/seen"), json!({"head": shown["head"]})).await.is(204);
    server.post(&format!("{path}/read"), json!({"ids": ids(&shown)[..2]})).await.is(204);
    let settings = json!({"off": [format!("personal-of-{user}")]});
    server.put_json(&format!("{path}/settings"), settings).await.is(200);
}

/// The tables of a dump in which a row has the user as its actor, recipient, part or owner.
pub async fn tables_with(server: &Client, user: &str) -> Vec<String> {
    let (mut table, mut number, mut found) = (Value::Null, Value::Null, BTreeSet::new());
    for line in server.get("/v1/dump").await.text.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let Some(row) = line.as_array() else {
            table = line["table"].clone();
            continue;
        };
        let mut cells =
            table["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).zip(row);
        if table["name"] == "users" && row[1] == user {
            number = row[0].clone();
        } else if cells.any(|(column, cell)| {
            ["actor", "recipient", "part", "owner"].contains(&column) && *cell == number
        }) {
            found.insert(table["name"].as_str().unwrap().to_owned());
        }
    }
    found.into_iter().collect()
}

#[tokio::test]
async fn an_erased_user_leaves_no_notification_of_theirs_or_by_them_and_comes_back_with_none() {
    let server = at_noon().tiny().stepped().start().await;
    server.publish("ada", "p").await;
    server.react("p", "like", "bo").await;
    let before = list(&server, "ada").await;
    make_a_fuss(&server, "gone").await;
    server.publish("gone", "deleted").await;
    server.react("deleted", "like", "bo").await;
    server.delete_post("deleted").await;
    let tables = tables_with(&server, "gone").await;
    assert!(
        ["acts", "notices", "notifications", "recipients"]
            .iter()
            .all(|name| tables.contains(&name.to_string())),
        "{tables:?}"
    );

    server.delete("/v1/users/gone").await.is(204);
    assert_eq!(list(&server, "ada").await, before);
    while server.engine().store.erase_step().await.unwrap() {
        assert_eq!(list(&server, "ada").await, before);
    }
    server.erase().await;
    assert_eq!(tables_with(&server, "gone").await, NOTHING);
    assert!(!server.get("/v1/dump").await.text.contains("personal-of-gone"));
    let writes = [
        ("PUT", "/v1/users/gone/notifications/settings", json!({"from": "following"})),
        ("POST", "/v1/notifications", json!({"to": ["ada"], "kind": "poke", "actor": "gone"})),
    ];
    for (method, path, body) in writes {
        assert_eq!(server.call(method, path, body).await.problem(409), "user_erased");
    }

    mark_all(&server).await;
    server.put_json("/v1/users/gone", json!({})).await.is(200);
    assert_eq!(told(&server, "gone").await, NOTHING);
    assert_eq!(server.get("/v1/users/gone/notifications/settings").await.is(200)["off"], json!([]));
    server.react("p", "like", "gone").await;
    assert_eq!(badge(&server).await, [1, 1]);
}

#[tokio::test]
async fn a_dump_keeps_notifications_marks_settings_and_what_was_undone_or_deleted() {
    let first = start().await;
    make_a_fuss(&first, "bo").await;
    first.react("p", "like", "cy").await;
    mark_all(&first).await;
    unlike(&first, "p", "cy").await;
    let notice = |id| json!({"id": id, "to": ["bo"], "kind": "prize"});
    for id in ["kept", "deleted"] {
        first.post("/v1/notifications", notice(id)).await.is(201);
    }
    first.delete("/v1/notifications/deleted").await.is(204);

    let second = at_noon().start().await;
    assert_eq!(told(&second, "bo").await, NOTHING);
    pipe(&second, &["import", "dump", "-"], run(&first, &["export"]).await.ok()).await.ok();
    for server in [&first, &second] {
        server.react("p", "like", "cy").await;
        server.post("/v1/notifications", notice("kept")).await.is(200);
        server.post("/v1/notifications", notice("deleted")).await.problem(409);
    }
    for user in ["ada", "bo"] {
        assert_eq!(list(&second, user).await, list(&first, user).await);
    }
    let settings = "/v1/users/bo/notifications/settings";
    assert_eq!(second.get(settings).await.is(200), first.get(settings).await.is(200));
    assert_eq!(badge(&second).await, [0, 0]);
    mention(&second, "bo", "m").await;
    assert_eq!(badge(&second).await, [1, 1]);
}
