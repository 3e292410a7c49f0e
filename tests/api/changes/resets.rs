//! Each cause of a reset, and what falls just short of it.

use std::time::Duration;

use super::*;
use crate::{
    cli::{pipe, run},
    live::listener::{Block, Listener},
    support::{DAY, Storage, ago, eventually},
};

/// A new page's head then works.
async fn assert_reset(server: &Client, query: &str) {
    let answer = server.get(&path(query)).await.is(200);
    let said = ["reset", "items", "removed", "next"].map(|name| answer[name].clone());
    assert_eq!(said, [json!(true), json!([]), json!([]), Value::Null], "{query}");
    assert_eq!(sync(server, &since(server).await).await, [NOTHING, NOTHING]);
}

#[tokio::test]
async fn a_head_outlasts_the_log_and_a_restart() {
    let server = start(Setup::new()).await;
    let since = since(&server).await;
    server.delete_post("a").await;
    server.publish("bo", "d").await;
    while server.engine().store.trim_log(Duration::ZERO).await.unwrap() {}
    assert_eq!(sync(&server.restart().await.client, &since).await, [["d"], ["a"]]);
}

#[tokio::test]
async fn a_head_is_exact_until_keep_changes_has_passed_and_is_then_reset() {
    let server = start(Setup::new()).await;
    let since = since(&server).await;
    server.delete_post("a").await;
    let server = server.stop().await.flag("keep-changes", "2s").start().await;
    eventually("the head is too old", async || {
        server.post("/v1/posts", json!({"author": "stranger"})).await.is(201);
        let answer = server.get(&path(&since)).await.is(200);
        assert!(answer["reset"] == true || answer["removed"] == json!(["a"]), "{answer}");
        answer["reset"] == true
    })
    .await;
}

#[tokio::test]
async fn a_head_from_after_the_backup_that_was_restored_is_reset() {
    let copy = |from: &Storage| {
        let to = Storage::embedded();
        std::fs::create_dir_all(to.data()).unwrap();
        let [original, copy] = [from, &to].map(|storage| storage.data().join("fanline.db"));
        rusqlite::Connection::open(original).unwrap().execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
        to
    };
    let storage = Storage::embedded();
    let setup = start(Setup::new().on(&storage)).await.stop().await;
    let backup = copy(&storage);
    let server = setup.start().await;
    let mut stream = Listener::open_with(&server, "ada", "changes=true").await;
    server.publish("bo", "undone").await;
    stream.through("undone").await;
    let (lost, lost_event) = (since(&server).await, format!("since={}", encode(&stream.close())));

    let server = server.stop().await.on(&backup).start().await;
    assert_reset(&server, &lost).await;
    // The log now reaches past that head again.
    server.publish("bo", "d").await;
    for lost in [lost, lost_event] {
        assert_reset(&server, &lost).await;
        let mut stream = Listener::open_with(&server, "ada", &format!("changes=true&{lost}")).await;
        while !matches!(stream.block().await.unwrap(), Block::Named(name, _) if name == "reset") {}
    }
}

#[tokio::test]
async fn a_head_from_before_a_dump_was_loaded_is_reset_or_refused() {
    let (first, second) = (start(Setup::new()).await, TestServer::start().await);
    let (of_first, of_second) = (since(&first).await, since(&second).await);
    pipe(&second, &["import", "dump", "-"], run(&first, &["export"]).await.ok()).await.ok();
    assert_reset(&second, &of_second).await;
    assert_eq!(second.get(&path(&of_first)).await.problem(400), "invalid_cursor");
}

#[tokio::test]
async fn more_than_200_changes_of_the_readers_sources_are_a_reset() {
    let server = start(Setup::new()).await;
    server.publish("u0", "new").await;
    let since = since(&server).await;
    for n in 0..200 {
        server.relate("ada", ["following", "blocks", "mutes", "topics"][n % 4], &format!("u{n}")).await;
    }
    assert_eq!(sync(&server, &since).await, [vec!["new"], vec![]]);
    server.follow("ada", "one-more").await;
    assert_reset(&server, &since).await;
}

#[tokio::test]
async fn hundreds_of_new_followers_are_no_changes_of_the_readers() {
    let server = start(Setup::new()).await;
    let since = since(&server).await;
    for n in 0..210 {
        server.follow(&format!("fan{n}"), "ada").await;
    }
    server.delete_post("a").await;
    assert_eq!(sync(&server, &since).await[1], ["a"]);
}

#[tokio::test]
async fn a_batch_of_over_100_follows_resets_only_the_readers_that_it_names() {
    let server = start(Setup::new()).await;
    server.publish("u0", "new").await;
    let since = since(&server).await;
    let follows = |follower: &'static str, numbers: std::ops::Range<usize>| {
        numbers.map(move |n| json!({"follower": follower, "followee": format!("u{n}")}))
    };
    server.batch("follows", follows("cy", 0..150)).await;
    server.batch("follows", follows("ada", 0..100)).await;
    assert_eq!(sync(&server, &since).await, [vec!["new"], vec![]]);
    server.batch("follows", follows("di", 0..100).chain(follows("ada", 100..101))).await;
    assert_reset(&server, &since).await;
}

#[tokio::test]
async fn a_reader_who_was_erased_and_brought_back_is_reset() {
    let server = start(Setup::new().stepped()).await;
    let since = since(&server).await;
    server.delete("/v1/users/ada").await.is(204);
    server.erase().await;
    server.put_json("/v1/users/ada", json!({})).await.is(200);
    assert_reset(&server, &since).await;
}

#[tokio::test]
async fn more_than_2000_deleted_posts_are_a_reset_but_any_number_may_go_with_an_unfollow() {
    let server = start(Setup::new().stepped()).await;
    for (author, count) in [("cy", 2_000), ("di", 2_100)] {
        server.follow("ada", author).await;
        publish_many(&server, author, count).await;
    }
    let since = since(&server).await;
    server.unfollow("ada", "di").await;
    server.delete("/v1/users/cy").await.is(204);
    server.erase().await;
    assert_eq!(sync(&server, &since).await[1].len(), 4_100);
    server.delete_post("a").await;
    assert_reset(&server, &since).await;
}

#[tokio::test]
async fn more_than_32_changes_of_one_posts_rules_are_a_reset_but_edits_of_its_text_are_not() {
    let server = start(Setup::new()).await;
    let since = since(&server).await;
    let audience = |n: usize| json!({"audience": {"to": "only", "only": [format!("u{n}")]}});
    for n in 0..32 {
        edit(&server, "a", audience(n)).await;
        for text in ["one", "two"] {
            edit(&server, "b", json!({"text": text})).await;
        }
    }
    assert_eq!(sync(&server, &since).await, [["b"], ["a"]]);
    edit(&server, "a", audience(32)).await;
    assert_reset(&server, &since).await;
}

#[tokio::test]
async fn an_oldest_that_has_moved_or_was_never_to_be_seen_is_a_reset() {
    let server = start(Setup::new()).await;
    server.publish_with("bo", "hidden", json!({"audience": {"to": "friends"}})).await;
    let since = since(&server).await;
    edit(&server, "b", json!({"created_at": ago(DAY)})).await;
    for oldest in ["b", "hidden", "unknown"] {
        assert_reset(&server, &format!("{since}&oldest={oldest}")).await;
    }
    assert_eq!(sync(&server, &format!("{since}&oldest=a")).await, [vec![], vec!["b"]]);
}
