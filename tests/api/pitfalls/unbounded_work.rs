//! Unbounded work, judged by counts and outcomes at sizes that a debug build reaches quickly.

use std::time::Instant;

use futures_util::future::join_all;
use serde_json::json;

use super::{assert_feed, catch_up, newest_first, reader_of};
use crate::support::{Setup, eventually, ids, under_each_strategy};

under_each_strategy!(
    a_reader_of_ten_thousand_authors_costs_one_delivery_a_post_and_holds_up_nobody,
    readers_who_return_at_once_get_right_pages_while_their_builds_are_spread_out,
    a_large_author_is_hidden_at_once_and_erased_in_steps_between_other_writes,
);

async fn a_reader_of_ten_thousand_authors_costs_one_delivery_a_post_and_holds_up_nobody(setup: Setup) {
    let server = setup.stepped().tune(|tuning| tuning.round_deliveries = 50).start().await;
    server.follow("r", "a0").await;
    server
        .batch("follows", (0..10_000).map(|n| json!({"follower": "wide", "followee": format!("a{n}")})))
        .await;
    server.put("/v1/users/wide/following/one-more").await.problem(422);
    server.activate("r").await;
    server.activate("wide").await;

    let post = |n| json!({"id": format!("p{n}"), "author": format!("a{}", n * 33)});
    for hundred in 0..3 {
        server.batch("posts", (hundred * 100..hundred * 100 + 100).map(post)).await;
    }
    assert_eq!(ids(&server.page("wide", "").await), newest_first("p", 300)[..20]);
    server.deliver().await;
    let first_round = server.metric("fanline_inbox_deliveries_total").await;
    assert!(first_round <= 52.0, "one round made {first_round} deliveries");
    let before = server.inbox_reads().await;
    assert_eq!(server.feed("r").await, ["p0"]);
    assert!(!server.reads_inboxes() || server.inbox_reads().await > before);

    catch_up(&server).await;
    let delivered = server.metric("fanline_inbox_deliveries_total").await;
    assert!(delivered == 301.0 || !server.reads_inboxes() && delivered < 301.0, "{delivered}");
    assert_eq!(server.feed_with("wide", "limit=200").await, newest_first("p", 300));
}

async fn readers_who_return_at_once_get_right_pages_while_their_builds_are_spread_out(setup: Setup) {
    const READERS: usize = 400;
    const RATE: u32 = 5;
    let server = setup.tune(|tuning| tuning.builds_per_second = RATE).start().await;
    let follow = |n| json!({"follower": format!("r{n}"), "followee": format!("a{}", n % 3)});
    server.batch("follows", (0..READERS).map(follow)).await;
    for author in ["a0", "a1", "a2"] {
        server.publish(author, &format!("by-{author}")).await;
    }
    let (began, server) = (Instant::now(), &server);
    join_all((0..20).map(|connection| async move {
        for n in (connection..READERS).step_by(20) {
            assert_eq!(server.feed(&format!("r{n}")).await, [format!("by-a{}", n % 3)]);
        }
    }))
    .await;
    if server.reads_inboxes() {
        eventually("builds begin", async || {
            server.page("r0", "").await;
            server.metric("fanline_inbox_builds_total").await > 0.0
        })
        .await;
    }
    let builds = server.metric("fanline_inbox_builds_total").await;
    // The bucket may start with a second's worth.
    assert!(builds <= f64::from(RATE) * (began.elapsed().as_secs_f64() + 2.0), "{builds} builds");
}

async fn a_large_author_is_hidden_at_once_and_erased_in_steps_between_other_writes(setup: Setup) {
    const SIZE: usize = 2_500;
    let server = reader_of(setup, &["big", "b"]).await;
    server.batch("follows", (0..SIZE).map(|n| json!({"follower": format!("f{n}"), "followee": "big"}))).await;
    server.batch("posts", (0..SIZE).map(|n| json!({"id": format!("big{n}"), "author": "big"}))).await;
    let server = server.stop().await.tune(|tuning| tuning.erasure_step = 250).start().await;
    server.activate("r").await;

    server.delete("/v1/users/big").await.is(204);
    server.get("/v1/posts/big7").await.problem(404);
    let mut steps = 0;
    loop {
        server.publish("b", &format!("p{steps}")).await;
        steps += 1;
        assert_eq!(ids(&server.page("r", "limit=200").await), newest_first("p", steps));
        if !server.engine().store.erase_step().await.unwrap() {
            break;
        }
    }
    assert!(steps >= SIZE / 250, "it took only {steps} steps");
    assert_feed(&server, 200, &newest_first("p", steps)).await;
    for (follower, following) in [("f0", 0), ("f2499", 0), ("r", 1)] {
        assert_eq!(server.user(follower).await["following"], following);
    }
}
