//! Counts stay exact on every path: few or many reactions, few or many blocks, and while they change.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{Setup, TestServer, seeds};

fn fan(number: usize) -> String {
    format!("fan{number}")
}

/// What the counts must be, found by listing what the viewer is shown.
async fn assert_counts_match_lists(server: &TestServer, viewer: &str, post: &str) {
    let item = server.get(&format!("/v1/posts/{post}?viewer={viewer}")).await.is(200);
    let listed =
        async |list| server.walk(&format!("/v1/posts/{post}/{list}?viewer={viewer}&limit=200")).await;
    let (reactions, comments) = (listed("reactions").await, listed("comments").await);
    let counted: u64 = item["reactions"].as_object().unwrap().values().filter_map(Value::as_u64).sum();
    let lengths = [reactions, comments].map(|list| list.as_array().unwrap().len() as u64);
    assert_eq!([counted, item["comments"].as_u64().unwrap()], lengths, "{post} as {viewer} sees it");
}

#[tokio::test]
async fn counts_equal_the_lists_for_any_number_of_reactions_and_blocks_while_both_change() {
    // The last is blocked by more users than a node keeps.
    const VIEWERS: [(&str, usize, usize); 4] =
        [("none", 0, 0), ("few", 2, 1), ("many", 200, 0), ("hated", 0, 4_200)];
    const POSTS: [(&str, usize); 4] = [("quiet", 20), ("liked", 300), ("famous", 1_100), ("circle", 300)];
    for seed in seeds(1) {
        let (server, mut rng) = (
            Setup::new().stepped().tune(|tuning| tuning.erasure_step = 1).start().await,
            StdRng::seed_from_u64(seed),
        );
        for (post, likes) in POSTS {
            let audience = if post == "circle" { "friends" } else { "public" };
            server.publish_with("star", post, json!({"audience": {"to": audience}})).await;
            server
                .batch("reactions", (0..likes).map(|n| json!({"post": post, "user": fan(n), "kind": "like"})))
                .await;
            server
                .batch("comments", (0..12).map(|n| json!({"post": post, "author": fan(n), "text": "Hi"})))
                .await;
        }
        for (viewer, blocks, blockers) in VIEWERS {
            server
                .batch("blocks", (0..blocks).map(|n| json!({"blocker": viewer, "blocked": fan(3 * n)})))
                .await;
            server
                .batch("blocks", (0..blockers).map(|n| json!({"blocker": fan(4 * n + 2), "blocked": viewer})))
                .await;
            server.befriend(viewer, "star").await;
            server.befriend(viewer, &fan(7)).await;
        }
        for step in 0..40 {
            let (user, (post, _), (viewer, ..)) =
                (fan(rng.random_range(0..9)), POSTS[rng.random_range(0..4)], VIEWERS[rng.random_range(0..4)]);
            server.get(&format!("/v1/posts/{post}?viewer={viewer}")).await.is(200);
            let method = if rng.random_bool(0.5) { "PUT" } else { "DELETE" };
            // Some are refused, which changes nothing.
            match rng.random_range(0..10) {
                0..2 => {
                    server
                        .post(
                            "/v1/batch",
                            json!({"reactions": [{"post": post, "user": user, "kind": "wow"}]}),
                        )
                        .await
                }
                2..4 => server.delete(&format!("/v1/posts/{post}/reactions/like/{user}")).await,
                4..6 => server.call(method, &format!("/v1/users/{user}/blocks/{viewer}"), Value::Null).await,
                6 => server.call(method, &format!("/v1/users/{viewer}/blocks/{user}"), Value::Null).await,
                7 => {
                    server
                        .call(method, &format!("/v1/users/{viewer}/following/{}", fan(7)), Value::Null)
                        .await
                }
                8 => server.delete(&format!("/v1/users/{user}")).await,
                _ => server.put_json(&format!("/v1/users/{user}"), json!({})).await,
            };
            if step % 3 == 0 {
                server.engine().store.erase_step().await.unwrap();
            }
            assert_counts_match_lists(&server, viewer, post).await;
        }
    }
}

#[tokio::test]
async fn a_reader_blocked_by_more_users_than_a_node_keeps_sees_nothing_of_any_of_them() {
    let server = TestServer::start().await;
    server.batch("blocks", (0..5_000).map(|n| json!({"blocker": fan(n), "blocked": "r"}))).await;
    server.follow("r", "ada").await;
    for (author, post) in [(fan(0), "first"), (fan(4_999), "last"), ("kind".into(), "other")] {
        server.publish(&author, post).await;
        server.repost("ada", &format!("of-{post}"), post).await;
    }
    assert_eq!(server.feed("r").await, ["of-other"]);
    server.relate("kind", "blocks", "r").await;
    server.unrelate(&fan(4_999), "blocks", "r").await;
    assert_eq!(server.feed("r").await, ["of-last"]);
}
