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
            "INSERT INTO edges SELECT 1, other, owner, 0, 0, NULL FROM edges WHERE kind = 0",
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

#[tokio::test]
async fn no_rule_and_no_concurrent_write_raises_a_false_alarm() {
    for seed in seeds(3) {
        let server = Setup::new().tiny().start().await;
        let mut history = History::new(seed, Mix::Erasure, [server.client.clone()]);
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
