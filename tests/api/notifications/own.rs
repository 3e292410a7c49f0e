//! The application's own kinds.

use super::*;

async fn send(server: &Client, body: Value) -> crate::support::Reply {
    server.post("/v1/notifications", body).await
}

#[tokio::test]
async fn they_gather_by_kind_and_target_with_each_actor_once_and_the_latest_data_that_may_be_seen() {
    let server = start().await;
    for (n, (actor, target)) in [("bo", "t"), ("bo", "u"), ("cy", "t"), ("bo", "t")].into_iter().enumerate() {
        mark_all(&server).await;
        let to = ["ada", "bo", "ada"];
        let body = json!({"id": format!("n{n}"), "to": to, "kind": "poke", "actor": actor, "target": target, "data": n});
        assert_eq!(send(&server, body).await.is(201), json!({"id": format!("n{n}")}));
        assert_eq!(badge(&server).await, [1, 1]);
    }
    assert_eq!(told(&server, "ada").await, ["poke t: bo cy", "poke u: bo"]);
    assert_eq!(told(&server, "bo").await, ["poke t: cy"]);
    let latest = async || list(&server, "ada").await.remove(0);
    assert_has(&latest().await, json!({"data": 3, "actor_count": 2}));
    server.relate("ada", "blocks", "bo").await;
    assert_has(&latest().await, json!({"data": 2, "actor_count": 1, "seen": true}));
    server.unrelate("ada", "blocks", "bo").await;
    server.delete("/v1/notifications/n3").await.is(204);
    assert_has(&latest().await, json!({"data": 2, "actors": ["cy", "bo"], "seen": true}));
}

#[tokio::test]
async fn a_retry_tells_nobody_again_and_a_deleted_id_stays_deleted() {
    let server = start().await;
    let body = json!({"id": "n", "to": ["ada"], "kind": "prize", "data": {"sum": 5}});
    send(&server, body.clone()).await.is(201);
    mark_all(&server).await;
    let server = hours_later(server, 24).await;
    assert_eq!(send(&server, body.clone()).await.is(200), json!({"id": "n"}));
    for (field, other) in
        [("to", json!(["bo"])), ("kind", json!("x")), ("data", json!(6)), ("actor", json!("bo"))]
    {
        let mut changed = body.clone();
        changed[field] = other;
        assert_eq!(send(&server, changed).await.problem(409), "id_conflict");
    }
    let items = list(&server, "ada").await;
    assert_eq!(items.len(), 1);
    assert_has(&items[0], json!({"actors": [], "actor_count": 0, "seen": true, "read": true}));

    for _ in 0..2 {
        server.delete("/v1/notifications/n").await.is(204);
    }
    assert_eq!(send(&server, body).await.problem(409), "id_deleted");
    assert_eq!(told(&server, "ada").await, NOTHING);
}

#[tokio::test]
async fn one_goes_to_1000_users_past_erased_ones_and_is_taken_back_from_all() {
    let server = start().await;
    server.put_json("/v1/users/u7", json!({})).await.is(200);
    server.delete("/v1/users/u7").await.is(204);
    let to = |count| (0..count).map(|n| format!("u{n}")).collect::<Vec<_>>();
    send(&server, json!({"to": to(1_001), "kind": "news"})).await.bad_input("to");
    let sent = send(&server, json!({"to": to(1_000), "kind": "news"})).await.is(201);
    server.erase().await;
    server.put_json("/v1/users/u7", json!({})).await.is(200);
    for (user, count) in [("u0", 1), ("u7", 0), ("u999", 1), ("u1000", 0)] {
        assert_eq!(told(&server, user).await.len(), count, "{user}");
    }
    server.delete(&format!("/v1/notifications/{}", token(&sent, "id"))).await.is(204);
    for user in ["u0", "u999"] {
        assert_eq!(told(&server, user).await, NOTHING);
    }
}
