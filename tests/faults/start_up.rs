//! What a node says and does when it starts.

use futures_util::future::join_all;

use crate::{
    servers::{postgres, process::free_port, redis},
    service::{Expect, Service, assert_no_password, assert_refused, node, servers, until_inbox_serves},
    support::{Process, encode, ids},
};

#[tokio::test(flavor = "multi_thread")]
async fn nodes_that_start_together_on_an_empty_database_migrate_it_once() {
    let (postgres, redis) = servers();
    let setups = [(); 5].map(|()| node(&postgres.url(), &redis.url()));
    let nodes = join_all(setups.iter().map(|setup| setup.spawn())).await;
    assert_eq!(postgres.sql("postgres", "SELECT count(*) FROM log"), "1");
    for (at, node) in nodes.iter().enumerate() {
        node.publish("ada", &at.to_string()).await;
    }
    assert_eq!(nodes[0].feed("ada").await, ["4", "3", "2", "1", "0"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_with_another_key_says_so_until_told_to_replace_it() {
    const NEW_KEY: &str = "another-key-for-tests-0123456789abcdef";
    let (postgres, redis) = servers();
    let setup = || node(&postgres.url(), &redis.url());
    let first = setup().spawn().await;
    first.publish("ada", "old").await;
    first.publish("ada", "new").await;
    let next = encode(first.page("ada", "limit=1").await["next"].as_str().unwrap());

    let (mut command, storage) = setup().command().await;
    let said = Process::launch(command.env("FANLINE_API_KEY", NEW_KEY), &storage).await.err().unwrap();
    assert!(said.contains("FANLINE_API_KEY") && !said.contains(NEW_KEY), "{said}");

    let second = Process::launch(command.arg("--replace-key"), &storage).await.unwrap();
    assert_eq!(ids(&second.with_bearer(NEW_KEY).page("ada", &format!("cursor={next}")).await), ["old"]);
    second.get("/v1/users/ada").await.problem(401);
    assert_refused(setup(), "--replace-key").await;
    assert!(!postgres.sql("postgres", "SELECT * FROM settings").contains(NEW_KEY));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_database_url_or_password_is_one_line_with_no_credentials() {
    let (server, redis) = servers();
    server.sql("postgres", "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
    server.create_database("frozen");
    server.sql("postgres", "ALTER DATABASE frozen SET default_transaction_read_only = on");
    let (url, password) = (server.url(), postgres::PASSWORD);
    for (url, words) in [
        (url.replace(password, &format!("not-{password}")), "password authentication failed"),
        (url.replace(&format!(":{password}"), ""), "password"),
        (server.url_of("absent"), "does not exist"),
        (server.url_of("latin"), "UTF8"),
        (server.url_of("frozen"), "read-only"),
        (url.replace(&format!(":{}", server.port), &format!(":{}", free_port())), "refused"),
        (url.replace("postgres://", "mysql://"), "postgres://USER"),
        (url.replace(password, &format!("a/{password}")), "%2F"),
        (format!("host=127.0.0.1 password={password}"), "postgres://USER"),
        (format!("postgres://fanline:{password}"), "port"),
        (format!("{url}?{password}"), "unknown option"),
    ] {
        assert_refused(node(&url, &redis.url()), words).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_redis_url_or_password_is_one_line_with_no_credentials() {
    let (postgres, server) = servers();
    server.run::<()>("ACL SETUSER limited on >open ~other:* +@all");
    let (url, password) = (server.url(), redis::PASSWORD);
    for (url, words) in [
        (url.replace(password, &format!("not-{password}")), "refused the user name or password"),
        (url.replace(&format!(":{password}@"), ""), "needs a password"),
        (url.replace(&format!(":{password}"), "limited:open"), "permission"),
        (format!("{url}/99"), "database"),
        (url.replace("redis://", "http://"), "redis://"),
        (url.replace("redis://", "redis+sentinel://"), "/NAME"),
        (url.replace(password, &format!("a#{password}")), "%23"),
        (format!("{url},127.0.0.1:{}", server.port), "redis+cluster://"),
    ] {
        assert_refused(node(&postgres.url(), &url), words).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redis_user_needs_only_the_documented_rights() {
    let (postgres, server) = servers();
    let guide = include_str!("../../docs/redis.md");
    let rule = guide.lines().find(|line| line.starts_with("ACL SETUSER")).unwrap();
    server.run::<()>(rule);
    let url = format!("redis://fanline:PASSWORD@127.0.0.1:{}/1", server.port);
    Service::start(&postgres.url(), &url, Expect::NoErrors).await.recovers().await;
    assert_eq!(server.run::<Vec<::redis::Value>>("ACL LOG"), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_whose_redis_is_down_warns_once_and_serves_by_pull_until_it_is_up() {
    let (postgres, mut redis) = servers();
    redis.kill();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    node.publish("ada", "p").await;
    for _ in 0..15 {
        assert_eq!(node.feed("ada").await, ["p"]);
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    node.get("/readyz").await.ok();
    assert_eq!(node.output().matches("WARN").count(), 1, "{}", node.output());
    redis.restart();
    until_inbox_serves(&node, "ada").await;
    assert_no_password(&node.output());
}
