use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{behind_its_back, run};
use crate::support::{History, Mix, Setup, TestServer, encode, seeds};

#[tokio::test]
async fn a_feed_that_differs_from_the_database_fails_the_check() {
    let damages = [
        ("DELETE FROM edges WHERE kind = 0", r#"item 1: the feed has "p2", and SQL has nothing"#),
        ("DELETE FROM posts WHERE id = 'p1'", r#"item 2: the feed has "p1", and SQL has nothing"#),
        ("DELETE FROM edges WHERE kind = 2", r#"item 3: the feed has nothing, and SQL has "p0""#),
        (
            "INSERT INTO edges (kind, owner, other) SELECT 1, other, owner FROM edges WHERE kind = 0",
            r#"item 1: the feed has "p2""#,
        ),
        (r#"UPDATE posts SET text_json = '"other"' WHERE id = 'p1'"#, r#"item 2: "p1" has other content"#),
    ];
    for (damage, difference) in damages {
        let server = Setup::new().stepped().start().await;
        for (author, post) in [("cyd", "p0"), ("bob", "p1"), ("bob", "p2")] {
            server.follow("ada", author).await;
            server.publish(author, post).await;
        }
        server.relate("ada", "mutes", "cyd").await;
        run(&server, &["check", "ada"]).await.says("1 feeds and 2 posts");
        behind_its_back(&server, damage).await;
        let ran = run(&server, &["check"]).await.fails_with("differ from the plain SQL answer");
        assert!(ran.out.contains(&format!("ada: {difference}")), "{damage}: {ran:?}");
    }
}

/// Ada reads the posts of `bob`, the group `club`, the topic `rust` and the list `news`.
async fn communities() -> TestServer {
    let server = Setup::new().stepped().start().await;
    let batch = json!({
        "groups": [{"id": "club"}, {"id": "secret"}, {"id": "open", "visibility": "public"}],
        "members": [{"group": "club", "user": "ada"}],
        "follows": [{"follower": "ada", "followee": "bob"}],
        "posts": [
            {"id": "by-bob", "author": "bob", "text": "x", "audience": {"to": "followers"}},
            {"id": "in-club", "author": "cyd", "text": "x", "group": "club"},
            {"id": "on-rust", "author": "dee", "text": "x", "topics": ["Rust"]},
            {"id": "in-open", "author": "dee", "text": "x", "group": "open", "topics": ["rust"]},
            {"id": "in-secret", "author": "bob", "text": "x", "group": "secret", "topics": ["rust"]},
            {"id": "by-eve", "author": "eve", "text": "x"},
            {"id": "for-followers", "author": "eve", "text": "x", "audience": {"to": "followers"}},
        ],
        "topics": [{"user": "ada", "topic": "rust"}],
        "lists": [{"owner": "ada", "id": "news"}],
        "list_members": [
            {"owner": "ada", "list": "news", "user": "eve"},
            {"owner": "ada", "list": "news", "group": "open"},
        ],
    });
    server.post("/v1/batch", batch).await.ok();
    server
}

#[tokio::test]
async fn a_readers_groups_topics_and_lists_are_checked_too() {
    let damages = [
        ("DELETE FROM edges WHERE kind = 4", r#"ada: item 3: the feed has "in-club""#),
        ("UPDATE posts SET group_number = NULL", r#"ada, group club: item 1: the feed has "in-club""#),
        ("UPDATE edges SET flags = 4 WHERE kind = 4", r#"ada: item 3: the feed has "in-club""#),
        ("UPDATE edges SET flags = 1 WHERE kind = 7", r#"ada: item 1: the feed has "in-open""#),
        ("DELETE FROM edges WHERE kind = 8", r#"ada, list news: item 1: the feed has "by-eve""#),
        ("DELETE FROM groups WHERE id = 'open'", r#"ada, list news: item 2: the feed has "in-open""#),
        ("UPDATE users SET private = 1", r#"ada, topic rust: item 2: the feed has "on-rust""#),
        (
            "UPDATE groups SET visibility = 1",
            r#"ada, topic rust: item 1: the feed has "in-open", and SQL has "in-secret""#,
        ),
        (r#"UPDATE posts SET topics_json = '["rust"]' WHERE id = 'by-eve'"#, r#"SQL has "by-eve""#),
    ];
    for (damage, difference) in damages {
        let server = communities().await;
        run(&server, &["check", "ada"]).await.says("4 feeds and 9 posts");
        behind_its_back(&server, damage).await;
        let ran = run(&server, &["check", "ada"]).await.fails_with("differ from the plain SQL answer");
        assert!(ran.out.contains(difference), "{damage}: {ran:?}");
    }
}

#[tokio::test]
async fn a_lost_index_of_groups_and_topics_fails_the_check() {
    let server = communities().await;
    behind_its_back(&server, "DELETE FROM filings").await;
    let server = server.restart().await;
    for (flag, name, lost) in [("--group", "club", "in-club"), ("--topic", "rust", "in-open")] {
        let ran = run(&server, &["check", "ada", flag, name]).await.fails_with("1 of 1");
        assert!(ran.out.contains(&format!("the feed has nothing, and SQL has {lost:?}")), "{ran:?}");
    }
}

#[tokio::test]
async fn one_feed_can_be_named_and_must_exist_for_its_reader() {
    let server = communities().await;
    run(&server, &["check", "--group", "club", "--sample", "20"]).await.says("1 feeds and 1 posts");
    run(&server, &["check", "eve", "--topic", "#RUST"]).await.says("1 feeds and 2 posts");
    run(&server, &["check", "ada", "--list", "news"]).await.says("1 feeds and 2 posts");
    for (flag, name) in [("--group", "typo"), ("--group", "secret"), ("--list", "typo")] {
        run(&server, &["check", "ada", flag, name]).await.fails_with("404");
    }
    server.delete("/v1/users/ada").await.ok();
    let checked = server.get("/v1/check?user=ada&topic=rust").await.is(200);
    assert_eq!((&checked["verdict"], &checked["posts"]), (&json!("same"), &json!(2)), "{checked}");
    server.get("/v1/check?list=news").await.problem(400);
    server.get("/v1/check?group=club&topic=rust").await.problem(400);
}

#[tokio::test]
async fn no_rule_and_no_concurrent_write_raises_a_false_alarm() {
    for seed in seeds(3) {
        let server = Setup::new().tiny().start().await;
        let mut history = History::new(seed, Mix::Communities, [server.client.clone()]);
        let (users, writing) = (history.users.clone(), AtomicBool::new(true));
        let verdict = async |user: &str| {
            server.get(&format!("/v1/check?limit=3&pages=20&user={}", encode(user))).await.is(200)
        };
        let write = async {
            for _ in 0..300 {
                history.write().await;
            }
            writing.store(false, Ordering::Relaxed);
        };
        let check = async {
            for user in users.iter().cycle().take_while(|_| writing.load(Ordering::Relaxed)) {
                let checked = verdict(user).await;
                assert_ne!(checked["verdict"], "different", "{checked}");
            }
        };
        tokio::join!(write, check);
        while server.engine().store.erase_step().await.unwrap() {}
        for user in &users {
            let (checked, posts) = (verdict(user).await, server.feed(user).await.len().min(60));
            assert_eq!(
                (&checked["verdict"], &checked["posts"]),
                (&json!("same"), &json!(posts)),
                "{checked}"
            );
        }
    }
}

#[tokio::test]
async fn an_empty_server_passes_and_a_token_may_not_check() {
    let server = TestServer::start().await;
    run(&server, &["check"]).await.says("no users");
    server.as_user("ada").get("/v1/check?user=ada").await.problem(403);
}

#[tokio::test]
async fn a_user_who_does_not_exist_fails_the_check() {
    let server = TestServer::start().await;
    server.follow("ada", "bob").await;
    let ran = run(&server, &["check", "ada", "nobody-typo"]).await.fails_with("cannot check nobody-typo");
    assert_eq!(ran.out, "");
}

#[tokio::test]
async fn notifications_that_differ_from_the_database_fail_the_check() {
    let damages = [
        ("UPDATE acts SET undone = 1 WHERE kind = 0 AND actor = 2", r#"SQL has {} by 1 actors ["cyd"]"#),
        ("DELETE FROM notifications", "SQL has nothing"),
        (
            "INSERT INTO recipients VALUES (1, 4000000000000000, 0, 0, '[]', NULL)",
            "(seen: true, read: false)",
        ),
    ];
    for (damage, difference) in damages {
        let server = Setup::new().stepped().start().await;
        server.publish("ada", "p").await;
        for fan in ["bob", "cyd"] {
            server.put(&format!("/v1/posts/p/reactions/like/{fan}")).await.is(204);
        }
        run(&server, &["check", "ada"]).await.ok();
        let id = server.get("/v1/users/ada/notifications").await.is(200)["items"][0]["id"].clone();
        behind_its_back(&server, damage).await;
        let ran = run(&server, &["check", "ada"]).await.fails_with("differ from the plain SQL answer");
        let difference = difference.replace("{}", id.as_str().unwrap());
        assert!(
            ran.out.contains("ada: notification 1") && ran.out.contains(&difference),
            "{damage}: {ran:?}"
        );
    }
}
