//! What a moderator does on one node holds on the other at once.

use serde_json::json;

use crate::{
    service::{clients, node, servers},
    support::{History, Mix, seeds},
};

#[tokio::test(flavor = "multi_thread")]
async fn two_nodes_match_the_model_under_a_moderator_and_a_suspension_ends_tokens_and_streams_on_both() {
    let (postgres, redis) = servers();
    let setups = [0, 1].map(|_| node(&postgres.url(), &redis.url()));
    let nodes = [setups[0].spawn().await, setups[1].spawn().await];
    let mut history = History::new(seeds(1).start, Mix::Moderation, clients(&nodes));
    history.run(120).await;
    history.check_all().await;

    let troll = nodes[1].as_user("troll");
    let mut stream = troll.request("GET", "/v1/users/troll/feed/live").send().await.unwrap();
    assert_eq!(stream.status(), 200);
    nodes[0].put_json("/v1/users/troll", json!({"suspended": true})).await.is(200);
    assert_eq!(troll.get("/v1/users/troll/feed").await.problem(403), "user_suspended");
    while stream.chunk().await.expect("the stream ends cleanly").is_some() {}
    nodes[0].put_json("/v1/users/troll", json!({"suspended": false})).await.is(200);
    troll.get("/v1/users/troll/feed").await.is(200);
}
