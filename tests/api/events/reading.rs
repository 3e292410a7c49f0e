//! `GET /v1/events`: paging, filters, waiting and expiry.

use std::{collections::HashSet, time::Duration};

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::posts;
use crate::support::{Client, Setup, Storage, TestServer, encode, eventually, field, micros};

async fn cursor_of_now(server: &Client) -> String {
    let page = server.get("/v1/events?after=now").await.is(200);
    assert_eq!((&page["items"], &page["more"]), (&json!([]), &json!(false)));
    page["cursor"].as_str().unwrap().to_owned()
}

/// Gives a request that has been waiting for a while.
async fn wait_for(server: &Client, query: &str) -> JoinHandle<Value> {
    let path = format!("/v1/events?wait=60s&after={}&{query}", encode(&cursor_of_now(server).await));
    let server = server.clone();
    let waiting = tokio::spawn(async move { server.get(&path).await.is(200) });
    tokio::time::sleep(Duration::from_millis(500)).await;
    assert!(!waiting.is_finished());
    waiting
}

#[tokio::test]
async fn pages_of_any_size_give_each_event_once_in_order_even_within_one_long_commit() {
    let server = TestServer::start().await;
    let names = Vec::from_iter((0..2_600).map(|number| format!("p{number}")));
    server.publish("ada", &names[0]).await;
    server.batch("posts", names[1..2_599].iter().map(|id| json!({"id": id, "author": "ada"}))).await;
    server.publish("ada", &names[2_599]).await;
    let all = server.events("limit=1000").await;
    assert_eq!(
        (all[0]["type"].as_str(), posts(&all[1..])),
        (Some("user.created"), names.iter().map(|id| &**id).collect())
    );
    assert_eq!(all.iter().map(|event| event["id"].as_str()).collect::<HashSet<_>>().len(), all.len());
    assert!(all.is_sorted_by_key(|event| micros(&event["at"])));
    for limit in [64, 999] {
        assert_eq!(server.events(&format!("limit={limit}")).await, all);
    }
    assert_eq!(server.get("/v1/events").await.is(200)["items"], json!(all[..100]));
    assert_eq!(server.restart().await.events("limit=1000").await, all);
}

#[tokio::test]
async fn a_filter_gives_the_same_events_as_picking_them_out_and_a_cursor_serves_any_filter() {
    let server = TestServer::start().await;
    for number in 0..5 {
        let (post, fan) = (format!("p{number}"), format!("fan{number}"));
        server.publish("ada", &post).await;
        server.comment(&post, &fan, &post).await;
        server.put(&format!("/v1/comments/{post}/reactions/like/ada")).await.is(204);
        server.follow(&fan, "ada").await;
        server.delete_post(&post).await;
    }
    let all = server.events("").await;
    for (types, expected) in [
        ("post.deleted", &["post.deleted"][..]),
        ("post.*,follow.added,post.created", &["post.created", "post.deleted", "follow.added"]),
        ("comment.*", &["comment.created"]),
    ] {
        let picked = Vec::from_iter(
            all.iter().filter(|event| expected.iter().any(|it| event["type"] == *it)).cloned(),
        );
        assert_eq!(picked.len(), 5 * expected.len());
        for limit in [1, 2, 100] {
            assert_eq!(server.events(&format!("types={types}&limit={limit}")).await, picked);
        }
    }
    let first = server.get("/v1/events?types=post.deleted&limit=1").await.is(200);
    let at = all.iter().position(|event| *event == first["items"][0]).unwrap();
    assert_eq!(server.events_after(first["cursor"].as_str(), "types=*").await.0, all[at + 1..]);
}

#[tokio::test]
async fn a_scan_for_a_rare_type_stops_short_without_waiting_and_its_cursor_goes_on() {
    let server = TestServer::start().await;
    let follow = |number| json!({"follower": format!("fan{number}"), "followee": "ada"});
    server.batch("follows", (0..11_000).map(follow)).await;
    server.publish("ada", "rare").await;
    let short = server.get("/v1/events?types=post.created&wait=60s").await.is(200);
    assert_eq!((&short["items"], &short["more"]), (&json!([]), &json!(true)));
    assert_eq!(posts(&server.events_after(short["cursor"].as_str(), "types=post.created").await.0), ["rare"]);
}

#[tokio::test]
async fn a_wait_outlasts_other_types_and_the_read_timeout_and_ends_with_the_first_event_of_its_own() {
    let server = Setup::new().tune(|tuning| tuning.read_timeout = Duration::from_millis(300)).start().await;
    server.publish("ada", "before").await;
    let mut waiting = wait_for(&server, "types=post.created").await;
    server.follow("bo", "ada").await;
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert!((&mut waiting).now_or_never().is_none());
    server.publish("ada", "awaited").await;
    assert_eq!(field(&waiting.await.unwrap(), "post"), ["awaited"]);
}

#[tokio::test]
async fn a_wait_that_runs_out_or_meets_a_shutdown_gives_a_cursor_that_misses_nothing() {
    let server = TestServer::start().await;
    let ran_out = server.get("/v1/events?wait=50ms").await.is(200);
    let waiting = wait_for(&server, "").await;
    let setup = server.stop().await;
    let cut_short = waiting.await.unwrap();
    let server = setup.start().await;
    server.publish("ada", "next").await;
    for page in [ran_out, cut_short] {
        assert_eq!(page["items"], json!([]));
        assert_eq!(posts(&server.events_after(page["cursor"].as_str(), "types=post.*").await.0), ["next"]);
    }
}

#[tokio::test]
async fn a_cursor_whose_events_are_trimmed_is_a_410_and_the_start_moves_on() {
    let server = Setup::new().flag("keep-changes", "1s").start().await;
    let old = format!("/v1/events?after={}", encode(&cursor_of_now(&server).await));
    server.publish("ada", "old").await;
    eventually("the cursor expires", async || {
        server.put_json("/v1/users/ada", json!({"name": "Ada"})).await.ok();
        server.get(&old).await.status != 200
    })
    .await;
    assert_eq!(server.get(&old).await.problem(410), "cursor_expired");
    eventually("the old post's event is gone", async || {
        server.get("/v1/events?types=post.created").await.is(200)["items"] == json!([])
    })
    .await;
}

#[tokio::test]
async fn a_cursor_after_events_that_a_restore_undid_is_a_410_and_an_earlier_one_goes_on() {
    let storage = Storage::embedded();
    let (file, backup) = (storage.data().join("fanline.db"), storage.scratch("backup.db"));
    let server = Setup::new().on(&storage).start().await;
    server.publish("ada", "kept").await;
    let earlier = cursor_of_now(&server).await;
    rusqlite::Connection::open(&file).unwrap().execute("VACUUM INTO ?", [backup.to_str()]).unwrap();
    server.publish("ada", "undone").await;
    let later = cursor_of_now(&server).await;
    let setup = server.stop().await;
    std::fs::remove_dir_all(storage.data()).unwrap();
    std::fs::create_dir(storage.data()).unwrap();
    std::fs::rename(backup, file).unwrap();

    let server = setup.start().await;
    server.publish("ada", "new").await;
    server.get(&format!("/v1/events?after={}", encode(&later))).await.problem(410);
    assert_eq!(posts(&server.events_after(Some(&earlier), "").await.0), ["new"]);
}

#[tokio::test]
async fn a_wrong_parameter_is_named() {
    let server = TestServer::start().await;
    let head = server.page("ada", "").await["head"].as_str().unwrap().to_owned();
    let foreign = cursor_of_now(&TestServer::start().await.client).await;
    for (name, values) in [
        ("after", &["", "0", "NOW", &head, &foreign][..]),
        ("types", &["", "post", "post.made", "post*", "nothing.*", "post.created,", "*.created"]),
        ("wait", &["", "30", "61s", "-1s", "1y", "soon"]),
        ("limit", &["", "0", "1001", "-1", "many"]),
        ("cursor", &["x"]),
    ] {
        for value in values {
            server.get(&format!("/v1/events?{name}={}", encode(value))).await.bad_input(name);
        }
    }
}
