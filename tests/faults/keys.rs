//! Changing the API key, and ending tokens, on several nodes.

use std::time::Duration;

use fanline_server::token;

use crate::{
    service::{node, servers},
    support::{KEY as OLD, Process, Setup},
};

const NEW: &str = "a-new-key-for-tests-0123456789abcdef";

/// `keys` are the key, and perhaps the old one.
async fn start(setup: Setup, keys: &[&str]) -> Result<Process, String> {
    let (mut command, storage) = setup.command().await;
    command.envs(["FANLINE_API_KEY", "FANLINE_OLD_API_KEY"].into_iter().zip(keys));
    Process::launch(&mut command, &storage).await
}

/// Each node gives this status both to the key and to a token that it signed.
async fn assert_all_answer(nodes: &[Process], key: &str, status: u16) {
    let token = token::sign(key, &"ada".parse().unwrap(), false, Duration::from_secs(600));
    for node in nodes {
        for bearer in [key, &token] {
            node.with_bearer(bearer).get("/v1/users/ada/feed").await.is(status);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_key_is_changed_in_two_rounds_of_restarts_and_no_node_refuses_the_one_in_use() {
    let (postgres, redis) = servers();
    let start = async |keys: &[&str]| start(node(&postgres.url(), &redis.url()), keys).await;
    let mut nodes = [start(&[OLD]).await.unwrap(), start(&[OLD]).await.unwrap()];
    let said = start(&[NEW]).await.err().unwrap();
    assert!(said.contains("FANLINE_OLD_API_KEY"), "{said}");

    // In each round, the second node also restarts once before it has its new settings.
    for (at, keys) in [(0, &[NEW, OLD][..]), (1, &[OLD]), (1, &[NEW, OLD])] {
        nodes[at] = start(keys).await.unwrap();
        assert_all_answer(&nodes, OLD, 200).await;
    }
    assert_all_answer(&nodes, NEW, 200).await;
    let stored = postgres.sql("postgres", "SELECT * FROM settings");
    assert!(stored.contains("key_hash") && !stored.contains(OLD) && !stored.contains(NEW));

    for (at, keys) in [(0, &[NEW][..]), (1, &[NEW, OLD]), (1, &[NEW])] {
        nodes[at] = start(keys).await.unwrap();
        assert_all_answer(&nodes, NEW, 200).await;
    }
    assert_all_answer(&nodes, OLD, 401).await;
    assert!(start(&[OLD]).await.err().unwrap().contains("FANLINE_API_KEY"));
}
