//! How a node that lacks something asks PostgreSQL for it.

use std::pin::pin;

use fanline_model::{Code, Id, Result, UserId};
use fanline_store::{
    MOST_WAITING,
    sql::{Backend, Connection},
};
use futures_util::{FutureExt, future::join_all};
use serde_json::json;

use crate::{
    servers::{Flow, Postgres, Proxy},
    support::{Setup, TestServer, eventually, ids},
};

/// A node that keeps nothing, and has one connection to load with.
async fn forgetful(postgres: &Postgres) -> (TestServer, Proxy) {
    let proxy = Proxy::to(postgres.port).await;
    let setup = Setup::new().flag("database", proxy.in_url(&postgres.url())).flag("strategy", "pull");
    let server = setup.flag("memory", "1KiB").flag("pool-size", 1).stepped().start().await;
    server.batch("users", (1..=40).map(|number| json!({"id": format!("u{number}")}))).await;
    (server, proxy)
}

async fn number_of(server: &TestServer, user: u32) -> Result<UserId> {
    let name = Id::trusted(format!("u{user}"));
    server.engine().node.reading_as_is().resolve(|view| view.user(&name)).await
}

fn snapshots(requests: &[String]) -> usize {
    requests.iter().filter(|request| request.contains("BEGIN ISOLATION")).count()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_load_of_a_page_is_one_request_and_the_end_of_its_snapshot() {
    let postgres = Postgres::start();
    let (server, proxy) = forgetful(&postgres).await;
    for author in ["u2", "u3", "u4"] {
        server.follow("u1", author).await;
        server.publish(author, author).await;
    }
    server.react("u2", "like", "u5").await;
    server.relate("u1", "blocks", "u5").await;
    // Statements are prepared again every few seconds, and an idle node looks at the log.
    eventually("a page takes no other round trip but its catch-up", async || {
        proxy.take_requests();
        assert_eq!(ids(&server.page("u1", "expand=author").await), ["u4", "u3", "u2"]);
        let requests = proxy.take_requests();
        let others = requests.iter().filter(|it| !it.contains("BEGIN ISOLATION") && !it.contains("ROLLBACK"));
        assert!((5..=8).contains(&snapshots(&requests)), "{requests:?}");
        others.count() <= 1
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn up_to_32_loads_that_wait_together_share_a_snapshot_or_its_failure() {
    let postgres = Postgres::start();
    let (server, proxy) = forgetful(&postgres).await;
    let all_at_once = async || {
        let connection = server.engine().store.pool.permit().await.unwrap();
        let mut all = Vec::from_iter((1..=40).map(|user| Box::pin(number_of(&server, user))));
        assert!(all.iter_mut().all(|one| one.now_or_never().is_none()));
        drop(connection);
        join_all(all).await
    };
    proxy.take_requests();
    assert_eq!(all_at_once().await, Vec::from_iter((1..=40).map(|user| Ok(UserId(user)))));
    assert_eq!(snapshots(&proxy.take_requests()), 2);

    proxy.set(Flow::Cut);
    assert!(all_at_once().await.into_iter().all(|one| one.unwrap_err().code == Code::Unavailable));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_hangs_up_does_not_strand_those_who_wait_with_it() {
    let postgres = Postgres::start();
    let (server, _proxy) = forgetful(&postgres).await;
    let connection = server.engine().store.pool.permit().await.unwrap();
    let (mut first, mut second) = (Box::pin(number_of(&server, 1)), pin!(number_of(&server, 2)));
    assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
    drop((first, connection));
    assert_eq!(second.await, Ok(UserId(2)));
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_that_lack_different_lengths_of_one_outbox_and_hundreds_of_profiles_are_each_whole() {
    let postgres = Postgres::start();
    let (server, _proxy) = forgetful(&postgres).await;
    let own_authors = |reader: usize| (0..20).map(move |author| format!("author-{reader}-{author}"));
    let stars = Vec::from_iter((0..100).map(|number| format!("star-{number}")));
    server.batch("posts", stars.iter().map(|id| json!({"id": id, "author": "star"}))).await;
    server.batch("posts", (1..=30).flat_map(own_authors).map(|it| json!({"id": it, "author": it}))).await;
    let follows = |reader| {
        let follow = move |author| json!({"follower": format!("u{reader}"), "followee": author});
        own_authors(reader).chain(["star".into()]).map(follow)
    };
    server.batch("follows", (1..=30).flat_map(follows)).await;
    let read = async |reader: usize| {
        let page = server.page(&format!("u{reader}"), &format!("limit={}&expand=author", 50 + reader)).await;
        let all = stars.iter().cloned().chain(own_authors(reader));
        assert_eq!(ids(&page), Vec::from_iter(all.rev().take(50 + reader)));
        let items = page["items"].as_array().unwrap();
        assert!(items.iter().all(|item| item["author_profile"]["id"] == item["author"]));
    };
    join_all((1..=30).map(read)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn one_load_more_than_may_wait_is_refused_at_once() {
    let postgres = Postgres::start();
    let (server, _proxy) = forgetful(&postgres).await;
    let _connection = server.engine().store.pool.permit().await.unwrap();
    let mut all = Vec::from_iter((0..MOST_WAITING).map(|_| Box::pin(number_of(&server, 1))));
    assert!(all.iter_mut().all(|one| one.now_or_never().is_none()));
    assert_eq!(number_of(&server, 1).now_or_never().unwrap().unwrap_err().code, Code::Overloaded);
}

#[test]
fn an_answer_that_was_fetched_ahead_serves_only_the_same_query_in_the_same_snapshot() {
    let postgres = Postgres::start();
    let mut db = fanline_store::postgres::Postgres::new(&postgres.url()).unwrap().connect().unwrap();
    // Gives the number, and when the database saw the query.
    let ask = |db: &mut dyn Connection, number: i64| {
        let sql = "SELECT $1, CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS BIGINT)";
        db.one(sql, &[number.into()], |row| (row.int(0), row.int(1))).unwrap()
    };
    db.begin_read().unwrap();
    db.fetch_ahead(&mut |db| assert_eq!([1, 2, 3].map(|number| ask(db, number)), [None; 3])).unwrap();
    let [unforeseen, second, first] = [4, 2, 1].map(|number| ask(&mut *db, number).unwrap());
    assert_eq!([unforeseen.0, second.0, first.0], [4, 2, 1]);
    assert!(first.1 <= second.1 && second.1 < unforeseen.1);

    db.rollback().unwrap();
    db.begin_read().unwrap();
    assert!(ask(&mut *db, 3).unwrap().1 > unforeseen.1);
}
