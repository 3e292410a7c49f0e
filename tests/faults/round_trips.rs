//! What reads and writes cost in statements sent to PostgreSQL, each of which is a round trip.

use fanline_store::sql::Lock;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    servers::Postgres,
    support::{Setup, TestServer, ids},
};

struct Counted {
    postgres: Postgres,
    server: TestServer,
}

impl Counted {
    async fn start() -> Counted {
        let postgres =
            Postgres::start_with(&["fsync=off", "log_statement=all", "log_parameter_max_length=0"]);
        let server = Setup::new().flag("database", postgres.url()).stepped().start().await;
        Counted { postgres, server }
    }

    /// Leaves out the node's following of the log, which goes on by itself.
    async fn statements(&self, work: impl Future) -> usize {
        let log = || std::fs::read_to_string(self.postgres.home.path().join("log")).unwrap();
        let logged = log().len();
        work.await;
        log()[logged..]
            .lines()
            .filter(|line| line.contains("LOG: ") && !line.contains("THEN changes END"))
            .count()
    }
}

fn numbered(count: usize, item: impl Fn(usize) -> Value) -> Vec<Value> {
    (0..count).map(item).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_warm_page_needs_no_query_whoever_blocks_its_reader_and_whoever_is_being_erased() {
    let counted = Counted::start().await;
    let server = &counted.server;
    let like =
        |n: usize| json!({"post": format!("p{}", n % 10), "user": format!("fan{}", n / 10), "kind": "like"});
    server.batch("posts", numbered(10, |n| json!({"id": format!("p{n}"), "author": "star"}))).await;
    server.batch("reactions", numbered(3_000, like)).await;
    server
        .batch(
            "reactions",
            numbered(1_500, |n| json!({"post": "p0", "user": format!("fan{n}"), "kind": "wow"})),
        )
        .await;
    server.relate("one", "blocks", "fan1").await;
    server
        .batch("blocks", numbered(5_000, |n| json!({"blocker": "many", "blocked": format!("fan{}", 2 * n)})))
        .await;
    server
        .batch("blocks", numbered(5_000, |n| json!({"blocker": format!("fan{}", 3 * n), "blocked": "hated"})))
        .await;
    server.batch("posts", numbered(3_000, |_| json!({"author": "stranger"}))).await;
    server.delete("/v1/users/stranger").await.is(204);

    for (reader, likes) in [("none", 300), ("one", 299), ("many", 150), ("hated", 200)] {
        server.follow(reader, "star").await;
        let cold = counted.statements(server.page(reader, "")).await;
        assert!(cold <= 40, "{cold} statements for {reader}");
        // Neither the erasure's next step nor a like that the reader sees makes the node count again.
        server.batch("reactions", [json!({"post": "p0", "user": "star", "kind": "sad"})]).await;
        let warm = async {
            let page = server.page(reader, "").await;
            assert!(
                page["items"].as_array().unwrap().iter().all(|item| item["reactions"]["like"] == likes),
                "{page}"
            );
        };
        assert_eq!(counted.statements(warm).await, 0, "for {reader}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_or_an_erasure_takes_no_more_statements_for_hundreds_of_rows_than_for_a_few() {
    let counted = Counted::start().await;
    let server = &counted.server;
    let mut costs = Vec::new();
    for (name, count) in [("first", 1), ("few", 2), ("hundreds", 150)] {
        let id = |kind: &str, n: usize| format!("{name}-{kind}{n}");
        server.batch("posts", numbered(count, |n| json!({"id": id("p", n), "author": id("u", n)}))).await;
        server.batch("mutes", [json!({"muter": name, "muted": "bore"})]).await;
        let batch = json!({
            "users": numbered(2 * count, |n| json!({"id": id("u", n), "name": "Named"})),
            "follows": numbered(count, |n| json!({"follower": id("u", n), "followee": name})),
            "posts": numbered(count, |n| json!({"author": name, "repost_of": id("p", n)})),
            "reactions": numbered(count, |n| json!({"post": id("p", n), "user": name, "kind": "like"})),
            "comments": numbered(count, |n| json!({"id": id("c", n), "post": id("p", n), "author": name, "text": "Hi"})),
            "blocks": numbered(count, |n| json!({"blocker": name, "blocked": id("b", n)})),
        });
        let batch = counted.statements(async { server.post("/v1/batch", batch).await.is(200) }).await;
        let erasure =
            counted.statements(async { server.delete(&format!("/v1/users/{name}")).await.is(204) }).await;
        costs.push([batch, erasure]);
    }
    assert_eq!(costs[1], costs[2]);
    assert!(costs[2].iter().all(|cost| *cost <= 42), "{costs:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_of_every_kind_of_write_and_of_refusals_is_one_transaction_of_a_few_statements() {
    const EACH: usize = 40;
    let counted = Counted::start().await;
    let server = &counted.server;
    server
        .batch("posts", numbered(2 * EACH, |n| json!({"id": format!("p{n}"), "author": format!("u{n}")})))
        .await;
    server.batch("mutes", numbered(10_000, |n| json!({"muter": "full", "muted": format!("m{n}")}))).await;
    let writes = (0..EACH).flat_map(|n| {
        [
            ("PUT", format!("/v1/users/u{n}/following/new{n}"), Value::Null, 204),
            ("PUT", format!("/v1/users/u{n}/blocks/u{}", n + 1), Value::Null, 204),
            ("PUT", format!("/v1/users/full/mutes/late{n}"), Value::Null, 422),
            ("PUT", format!("/v1/users/u{n}"), json!({"name": "Named"}), 200),
            ("POST", "/v1/posts".into(), json!({"id": format!("new{n}"), "author": format!("u{n}")}), 201),
            ("DELETE", format!("/v1/posts/p{}", EACH + n), Value::Null, 204),
            ("DELETE", format!("/v1/comments/unknown{n}"), Value::Null, 204),
        ]
    });
    let writes: Vec<_> = writes.collect();
    // The writer is kept busy until all of them are waiting, so that they make one group.
    let (release, wait) = std::sync::mpsc::channel::<()>();
    let (began, mut has_begun) = tokio::sync::mpsc::unbounded_channel();
    let busy = server
        .engine()
        .store
        .write_alone(Lock::Log, move |_| Ok(began.send(()).is_ok() && wait.recv().is_ok()));
    let send = async {
        has_begun.recv().await.unwrap();
        join_all(writes.iter().map(async |(method, path, body, status)| {
            server.call(method, path, body.clone()).await.is(*status)
        }))
        .await
    };
    let all_wait = async {
        crate::support::eventually("all are waiting", async || {
            server.engine().store.waiting_writes() == writes.len()
        })
        .await;
        drop(release);
    };
    let statements = counted.statements(async { tokio::join!(biased; busy, send, all_wait) }).await;
    assert!(statements <= 40, "{statements} statements for {} writes", writes.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn seen_marks_and_markers_do_not_wait_for_the_logs_lock_and_are_fresh_on_every_node() {
    let Counted { postgres: _postgres, server } = Counted::start().await;
    let other = server.setup.clone().start().await;
    for id in ["a", "b"] {
        server.publish("ada", id).await;
    }
    assert_eq!(ids(&other.page("ada", "unseen=true").await), ["b", "a"]);

    let ((release, wait), (locked, is_locked)) =
        (std::sync::mpsc::channel::<()>(), std::sync::mpsc::channel());
    let hold_lock = server
        .engine()
        .store
        .write_alone(Lock::Log, move |_| Ok(locked.send(()).is_ok() && wait.recv().is_ok()));
    let mark = async {
        tokio::task::spawn_blocking(move || is_locked.recv()).await.unwrap().unwrap();
        server.post("/v1/users/ada/seen", json!({"posts": ["b"]})).await.is(204);
        other.put_json("/v1/users/ada/marker", json!({"post": "a"})).await.is(204);
        assert_eq!(ids(&other.page("ada", "unseen=true").await), ["a"]);
        assert_eq!(server.get("/v1/users/ada/marker").await.is(200)["post"], "a");
        drop(release);
    };
    tokio::join!(hold_lock, mark).0.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_with_every_expansion_takes_as_many_statements_for_20_items_as_for_5_and_none_when_warm() {
    let mut counted = Counted::start().await;
    // Each post has its own author, commenters and fans, so that nothing is loaded once for all.
    let (post, user) = (|n: usize| format!("p{}", n % 60), |role: &str, n: usize| format!("{role}{n}"));
    let way = |n: usize| match n % 4 {
        0 => json!({"id": post(n), "author": user("author", n), "group": format!("g{n}")}),
        1 => json!({"id": post(n), "author": user("stranger", n), "topics": ["run"]}),
        2 => json!({"id": post(n), "author": user("author", n), "repost_of": user("old", n), "text": "Look"}),
        _ => json!({"id": post(n), "author": user("author", n)}),
    };
    let old = numbered(60, |n| json!({"id": user("old", n), "author": user("elder", n)}));
    let followed =
        |n| [user("author", n), user("fan", n)].map(|user| json!({"follower": "r", "followee": user}));
    let batch = json!({
        "groups": numbered(60, |n| json!({"id": format!("g{n}")})),
        "members": numbered(60, |n| json!({"group": format!("g{n}"), "user": "r"})),
        "follows": (0..60).flat_map(followed).collect::<Value>(),
        "posts": ([old, numbered(60, way)].concat()),
        "reactions": numbered(300, |n| json!({"post": post(n), "user": user("fan", n), "kind": "like"})),
        "comments": numbered(180, |n| json!({"post": post(n), "author": user("critic", n), "text": "Hi"})),
        "blocks": [{"blocker": "critic179", "blocked": "r"}],
        "topics": [{"user": "r", "topic": "run"}],
    });
    counted.server.post("/v1/batch", batch).await.is(200);

    let mut cold = vec![];
    for limit in [5, 20] {
        counted.server = counted.server.restart().await;
        let node = &counted.server.engine().node;
        crate::support::eventually("the node has read its engagements", async || {
            node.refilling_since().is_none()
        })
        .await;
        let read = async || {
            let page =
                counted.server.page("r", &format!("limit={limit}&expand=author,comments,reactions")).await;
            let items = page["items"].as_array().unwrap();
            assert_eq!(items.len(), limit);
            for item in items {
                let lengths =
                    ["latest_comments", "latest_reactions"].map(|name| item[name].as_array().unwrap().len());
                assert_eq!((lengths, &item["author_profile"]["id"]), ([2, 3], &item["author"]), "{item}");
            }
        };
        cold.push(counted.statements(read()).await);
        assert_eq!(counted.statements(read()).await, 0, "when warm, for {limit} items");
    }
    assert!(cold[0] == cold[1] && (1..=60).contains(&cold[0]), "{cold:?}");
}
