//! Limits and bad input.

use super::*;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("n{n}")).collect()
}

#[tokio::test]
async fn a_wrong_parameter_is_named() {
    let server = start().await;
    for query in ["limit=0", "limit=201", "cursor=x", "since=x", "expand=everything", "kinds="] {
        server.get(&format!("{ADAS}?{query}")).await.bad_input(query.split('=').next().unwrap());
    }
    server.get(&format!("{ADAS}/unknown")).await.problem(404);
    assert_eq!(told(&server, "nobody").await, NOTHING);
}

#[tokio::test]
async fn a_cursor_works_only_for_its_users_notifications() {
    let server = start().await;
    server.publish("ada", "second").await;
    for id in ["a", "b"] {
        mention(&server, "bo", id).await;
    }
    let (own, feeds) = (page(&server, "limit=1").await, server.page("ada", "limit=1").await);
    let foreign = [
        format!("/v1/users/bo/notifications?cursor={}", token(&own, "next")),
        format!("/v1/users/bo/notifications?since={}", token(&own, "head")),
        format!("/v1/users/ada/feed?cursor={}", token(&own, "next")),
        format!("{ADAS}?cursor={}", token(&feeds, "next")),
    ];
    for path in foreign {
        assert_eq!(server.get(&path).await.problem(400), "invalid_cursor");
    }
    let server = server.restart().await;
    assert_eq!(lines(&page(&server, &format!("cursor={}", token(&own, "next"))).await), ["mention a: bo"]);
}

#[tokio::test]
async fn a_wrong_mark_is_named_and_marks_nothing() {
    let server = start().await;
    mention(&server, "bo", "m").await;
    let with_own = [names(200), ids(&page(&server, "").await)].concat();
    let wrong = [
        ("seen", json!({}), "head"),
        ("seen", json!({"head": "x"}), "head"),
        ("seen", json!({"ids": []}), "ids"),
        ("read", json!({}), "ids"),
        ("read", json!({"ids": "x"}), "ids"),
        ("read", json!({"ids": with_own}), "ids"),
        ("read", json!({"ids": with_own[1..], "head": "x"}), "head"),
    ];
    for (name, body, field) in wrong {
        server.post(&format!("{ADAS}/{name}"), body).await.bad_input(field);
    }
    mark(&server, "read", json!({"ids": []})).await;
    assert_eq!(badge(&server).await, [1, 1]);
    mark(&server, "read", json!({"ids": with_own[1..]})).await;
    assert_eq!(badge(&server).await, [1, 0]);
}

#[tokio::test]
async fn settings_hold_100_kinds_and_1000_posts_and_a_wrong_one_changes_nothing() {
    let server = start().await;
    let full = set(&server, json!({"off": names(100), "muted_posts": names(1_000)})).await;
    assert_eq!(["off", "muted_posts"].map(|name| full[name].as_array().unwrap().len()), [100, 1_000]);
    let wrong = [
        ("off", json!(names(101))),
        ("off", json!(["a,b"])),
        ("off", json!("follow")),
        ("muted_posts", json!(names(1_001))),
        ("muted_posts", json!([""])),
        ("from", json!("friends")),
    ];
    for (field, value) in wrong {
        server.put_json(&format!("{ADAS}/settings"), json!({field: value})).await.bad_input(field);
    }
    assert_eq!(set(&server, json!({})).await, full);
}

#[tokio::test]
async fn a_wrong_field_of_the_applications_own_is_named_and_tells_nobody() {
    let server = start().await;
    let wrong = [
        ("to", json!(null)),
        ("to", json!("ada")),
        ("to", json!(["ada", ""])),
        ("kind", json!(null)),
        ("kind", json!("a,b")),
        ("kind", json!("x".repeat(65))),
        ("kind", json!("follow")),
        ("id", json!("")),
        ("actor", json!(7)),
        ("target", json!("x".repeat(256))),
    ];
    for (field, value) in wrong {
        let mut body = json!({"to": ["ada"], "kind": "prize"});
        body[field] = value;
        server.post("/v1/notifications", body).await.bad_input(field);
    }
    let large = json!({"to": ["ada"], "kind": "prize", "data": "x".repeat(16 * 1024)});
    assert_eq!(server.post("/v1/notifications", large).await.problem(413), "too_large");
    assert_eq!(told(&server, "ada").await, NOTHING);
    let data = json!("x".repeat(16 * 1024 - 2));
    server.post("/v1/notifications", json!({"to": ["ada"], "kind": "prize", "data": data})).await.is(201);
    assert_eq!(list(&server, "ada").await[0]["data"], data);
}

#[tokio::test]
async fn users_whom_a_token_makes_by_mentioning_them_count_toward_its_limit() {
    let server = start().await;
    let post = |first: usize| json!({"author": "ada", "mentions": names(first + 50)[first..]});
    for first in (0..1_000).step_by(50) {
        server.as_user("ada").post("/v1/posts", post(first)).await.is(201);
    }
    server.as_user("ada").post("/v1/posts", post(951)).await.is(201);
    assert_eq!(told(&server, "n999").await.len(), 2);
    server.get("/v1/users/n1000").await.problem(404);
}
