//! `POST /v1/batch`.

use serde_json::{Value, json};

use super::{NOTHING, assert_has, since};
use crate::support::{TestServer, field, ids};

const EARLY: &str = "2020-01-01T00:00:00.000000Z";
const LATE: &str = "2021-01-01T00:00:00.000000Z";

fn everything() -> Value {
    json!({
        "follows": [{"follower": "r", "followee": "ada"}, {"follower": "r", "followee": "loud"}],
        "posts": [{"id": "p", "author": "ada", "created_at": EARLY}, {"id": "noise", "author": "loud"}],
        "reactions": [{"post": "p", "user": "r", "kind": "like", "created_at": LATE}],
        "comments": [{"id": "c", "post": "p", "author": "r", "text": "Hi", "created_at": LATE}],
        "blocks": [{"blocker": "ada", "blocked": "troll", "created_at": LATE}],
        "mutes": [{"muter": "r", "muted": "loud", "created_at": LATE}],
    })
}

#[tokio::test]
async fn a_batch_writes_every_kind_of_thing_with_its_time_and_again_adds_nothing() {
    let server = TestServer::start().await;
    let first = server.post("/v1/batch", everything()).await.is(200);
    let second = server.post("/v1/batch", everything()).await.is(200);
    for (list, items) in everything().as_object().unwrap() {
        let count = items.as_array().unwrap().len();
        assert_eq!(first[list], json!({"added": count, "skipped": 0}), "{list}");
        assert_eq!(second[list], json!({"added": 0, "skipped": count}), "{list}");
    }
    let page = server.page("r", "").await;
    assert_eq!(ids(&page), ["p"]);
    assert_has(&page["items"][0], json!({"created_at": EARLY, "reactions": {"like": 1}, "comments": 1}));
    for list in ["reactions", "comments"] {
        assert_eq!(field(&server.walk(&format!("/v1/posts/p/{list}")).await, "created_at"), [LATE]);
    }
    server.get("/v1/posts/p?viewer=troll").await.problem(404);
}

#[tokio::test]
async fn what_was_deleted_is_skipped_and_counted() {
    let server = TestServer::start().await;
    server.post("/v1/batch", everything()).await.is(200);
    server.delete("/v1/comments/c").await.is(204);
    assert_eq!(server.post("/v1/batch", everything()).await.is(200)["comments"]["skipped"], 1);
    assert_eq!(ids(&server.walk("/v1/posts/p/comments").await), NOTHING);
    server.delete_post("p").await;
    assert_eq!(
        server.post("/v1/batch", everything()).await.is(200)["posts"],
        json!({"added": 0, "skipped": 2, "deleted": 1})
    );
    assert_eq!(server.feed("r").await, NOTHING);
}

#[tokio::test]
async fn one_bad_item_is_named_and_nothing_of_its_batch_is_written() {
    let server = TestServer::start().await;
    server.publish("bo", "taken").await;
    let bad = [
        ("follows", json!({"follower": "r", "followee": "r"})),
        ("posts", json!({"id": "taken", "author": "ada"})),
        ("posts", json!({"id": "p", "author": "someone else"})),
        ("posts", json!({"author": "ada", "repost_of": "unknown"})),
        ("reactions", json!({"post": "p", "user": "r", "kind": "shrug"})),
        ("comments", json!({"post": "unknown", "author": "r", "text": "Hi"})),
        ("mutes", json!({"muter": "r"})),
    ];
    for (list, item) in bad {
        let mut batch = everything();
        let items = batch[list].as_array_mut().unwrap();
        let place = format!("{list}[{}]", items.len());
        items.push(item);
        let reply = server.post("/v1/batch", batch).await;
        assert!(matches!(reply.status, 400..500) && reply.text.contains(&place), "{reply}");
        assert_eq!(server.feed("r").await, NOTHING);
        server.get("/v1/posts/p").await.problem(404);
        server.get("/v1/users/ada").await.problem(404);
    }
    server.post("/v1/batch", everything()).await.is(200);
    assert_eq!(server.feed("r").await, ["p"]);
    assert_has(&server.user("ada").await, json!({"followers": 1, "posts": 1}));
}

#[tokio::test]
async fn a_refused_write_takes_none_of_its_concurrent_neighbours_with_it() {
    let server = TestServer::start().await;
    let batch = |n: usize| {
        let (user, followee) =
            (format!("u{n}"), if n.is_multiple_of(2) { "ada".into() } else { format!("u{n}") });
        json!({"follows": [{"follower": user, "followee": "star"}, {"follower": user, "followee": followee}]})
    };
    let replies = futures_util::future::join_all((0..30).map(|n| server.post("/v1/batch", batch(n)))).await;
    assert!(replies.iter().enumerate().all(|(n, reply)| reply.succeeded() == (n % 2 == 0)));
    assert_eq!(server.user("star").await["followers"], 15);
    assert_eq!(ids(&server.walk("/v1/users/star/followers").await).len(), 15);
}

#[tokio::test]
async fn posts_of_one_instant_take_the_order_of_the_request() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    let before = server.page("ada", "").await;
    let posts = [("m", "ada"), ("z", "bo"), ("a", "ada"), ("q", "bo")];
    server
        .batch("posts", posts.map(|(id, author)| json!({"id": id, "author": author, "created_at": EARLY})))
        .await;
    assert_eq!(server.feed_with("ada", "limit=1").await, ["q", "a", "z", "m"]);
    assert_eq!(server.feed_with("ada", &since(&before)).await, ["q", "a", "z", "m"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_reader_sees_all_of_a_batch_or_none_of_it() {
    let server = TestServer::start().await;
    let authors = || (0..10).map(|n| format!("a{n}"));
    server.batch("follows", authors().map(|author| json!({"follower": "r", "followee": author}))).await;
    let writing = async {
        for _ in 0..15 {
            server.batch("posts", authors().map(|author| json!({"author": author}))).await;
        }
    };
    let reading = async {
        let mut count = 0;
        while count < 150 {
            count = ids(&server.page("r", "limit=200").await).len();
            assert_eq!(count % 10, 0);
        }
    };
    tokio::join!(writing, reading);
}

#[tokio::test]
async fn a_follow_that_a_block_has_ended_is_skipped_when_it_is_sent_again() {
    let server = TestServer::start().await;
    let batch = json!({"follows": [{"follower": "a", "followee": "b"}], "blocks": [{"blocker": "b", "blocked": "a"}]});
    server.post("/v1/batch", batch.clone()).await.is(200);
    assert_eq!(server.post("/v1/batch", batch).await.is(200)["follows"], json!({"added": 0, "skipped": 1}));
    assert_eq!(server.user("a").await["following"], 0);
}

#[tokio::test]
async fn only_an_import_may_hold_more_than_ten_thousand_items() {
    let server = TestServer::start().await;
    let batch = json!({"follows": vec![json!({"follower": "a", "followee": "b"}); 10_001]});
    server.post("/v1/batch", batch.clone()).await.problem(422);
    let report = server.post("/v1/batch?import=true", batch).await.is(200);
    assert_eq!(report["follows"], json!({"added": 1, "skipped": 10_000}));
}

#[tokio::test]
async fn a_batch_fills_in_what_users_lack_and_replaces_nothing() {
    let server = TestServer::start().await;
    server.follow("named", "edited").await;
    server.put_json("/v1/users/edited", json!({"name": "Own", "private": true})).await.is(200);
    server.publish("erased", "p").await;
    server.delete("/v1/users/erased").await.is(204);
    let user =
        |id| json!({"id": id, "name": "Imported", "data": {"a": 1}, "private": false, "history_days": 9});
    let batch = json!({"users": (["new", "named", "edited", "erased"].map(user))});
    for counts in
        [json!({"added": 3, "skipped": 1, "deleted": 1}), json!({"added": 0, "skipped": 4, "deleted": 1})]
    {
        assert_eq!(server.post("/v1/batch", batch.clone()).await.is(200)["users"], counts);
    }
    for (id, name, private) in
        [("new", "Imported", false), ("named", "Imported", false), ("edited", "Own", true)]
    {
        let expected = json!({"name": name, "private": private, "data": {"a": 1}, "history_days": 9});
        assert_has(&server.user(id).await, expected);
    }
    let bad = json!({"users": [{"id": "a"}, {"id": "b", "history_days": 0}]});
    server.post("/v1/batch", bad).await.bad_input("users[1].history_days");
}

#[tokio::test]
async fn a_batch_goes_on_without_the_items_that_it_may_leave_out_and_lists_them() {
    let server = TestServer::start().await;
    // After a write, an import this large is stored in several turns.
    server.publish("ada", "p").await;
    let repost = |n| json!({"id": format!("r{n}"), "author": format!("u{n}"), "repost_of": if n % 1_100 == 0 { "none" } else { "p" }});
    let batch = json!({
        "posts": Vec::from_iter((0..1_200).map(repost)),
        "reactions": [{"post": "none", "user": "bo", "kind": "like"}],
    });
    server.post("/v1/batch?import=true&leave_out=orphans", batch.clone()).await.problem(404);
    server.get("/v1/posts/r1").await.problem(404);

    let orphan = |index| json!({"list": "posts", "index": index, "code": "not_found", "detail": "repost_of: no such post"});
    let like = json!({"list": "reactions", "index": 0, "code": "not_found", "detail": "post: no such post"});
    let report = server.post("/v1/batch?import=true&leave_out=refused", batch.clone()).await.is(200);
    assert_has(
        &report,
        json!({"posts": {"added": 1_198, "skipped": 0}, "left_out": [orphan(0), orphan(1_100), like]}),
    );
    server.get("/v1/users/bo").await.problem(404);
    let report = server.post("/v1/batch?leave_out=orphans", json!({"posts": batch["posts"]})).await.is(200);
    assert_eq!(report["left_out"], json!([orphan(0), orphan(1_100)]));
}

#[tokio::test]
async fn the_reposts_of_users_whom_a_batch_makes_private_are_out_of_the_count_when_it_answers() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    server.batch("posts", (0..121).map(|n| json!({"author": format!("u{n}"), "repost_of": "p"}))).await;
    server.batch("users", (0..120).map(|n| json!({"id": format!("u{n}"), "private": true}))).await;
    assert_eq!(server.get("/v1/posts/p").await.is(200)["reposts"], 1);
}
