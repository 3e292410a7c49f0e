//! Which posts are pushed and to whom, as the profile and the metrics tell it.

use std::time::Duration;

use fanline_model::PushRates;
use serde_json::json;

use crate::support::{HOUR, Setup, TestServer, ago, eventually};

const DELIVERIES: &str = "fanline_inbox_deliveries_total";
const LAG: &str = "fanline_delivery_lag_seconds";

/// `r` follows `ada` and has an inbox, built under `push` since a warm hybrid node may do without Redis.
async fn active_reader(setup: Setup) -> TestServer {
    let server = setup.clone().flag("strategy", "push").stepped().start().await;
    server.follow("r", "ada").await;
    server.activate("r").await;
    let server = server.stop().await.flag("strategy", setup.strategy()).start().await;
    server.activate("r").await;
    server
}

/// How many inboxes a new post of `ada` reaches. It must be in the feed either way.
async fn pushes_of(server: &TestServer, id: &str, fields: serde_json::Value) -> f64 {
    let before = server.metric(DELIVERIES).await;
    server.publish_with("ada", id, fields).await;
    server.deliver().await;
    assert!(server.feed("r").await.contains(&id.to_owned()));
    server.metric(DELIVERIES).await - before
}

#[tokio::test]
async fn a_post_is_pushed_to_active_readers_only_and_not_if_it_is_old() {
    let server = active_reader(Setup::new()).await;
    server
        .batch("follows", (0..50).map(|n| json!({"follower": format!("idle{n}"), "followee": "ada"})))
        .await;
    assert_eq!(pushes_of(&server, "new", json!({})).await, 1.0);
    assert_eq!(pushes_of(&server, "old", json!({"created_at": ago(HOUR)})).await, 0.0);
}

#[tokio::test]
async fn an_author_is_pulled_above_one_threshold_and_pushed_again_only_below_the_other() {
    let setup = Setup::new().flag("pull-above", 5).flag("tier-stay", "0");
    let server = active_reader(setup).await;
    let mut followers = 1;
    for (target, tier) in [(5, "push"), (6, "pull"), (4, "pull"), (3, "push"), (5, "push")] {
        for n in followers..target {
            server.follow(&format!("fan{n}"), "ada").await;
        }
        for n in target..followers {
            server.unfollow(&format!("fan{n}"), "ada").await;
        }
        followers = target;
        assert_eq!(server.user("ada").await["tier"], tier, "with {followers} followers");
        let pushes =
            pushes_of(&server, &format!("{tier}{target}-{}", server.feed("r").await.len()), json!({})).await;
        assert_eq!(pushes, f64::from(tier == "push"));
    }
}

#[tokio::test]
async fn an_author_stays_in_the_pull_tier_for_the_minimum_time_across_a_restart() {
    let server = Setup::new().flag("pull-above", 1).flag("push-below", 1).start().await;
    for fan in ["a", "b"] {
        server.follow(fan, "ada").await;
    }
    for fan in ["a", "b"] {
        server.unfollow(fan, "ada").await;
    }
    let server = server.restart().await;
    assert_eq!(server.user("ada").await["tier"], "pull");
    let server = server.stop().await.flag("tier-stay", "1ms").start().await;
    assert_eq!(server.user("ada").await["tier"], "push");
}

#[tokio::test]
async fn delivery_set_by_hand_overrides_the_count_of_followers() {
    let server = active_reader(Setup::new().flag("pull-above", 0)).await;
    for (delivery, tier) in [("push", "push"), ("auto", "pull"), ("pull", "pull")] {
        assert_eq!(
            server.put_json("/v1/users/ada", json!({"delivery": delivery})).await.is(200)["tier"],
            tier
        );
        assert_eq!(pushes_of(&server, delivery, json!({})).await, f64::from(tier == "push"));
    }
}

#[tokio::test]
async fn an_author_who_posts_too_fast_is_pulled() {
    let server = active_reader(Setup::new().flag("pull-rate", 2)).await;
    let mut pushes = vec![];
    for n in 0..5 {
        pushes.push(pushes_of(&server, &format!("p{n}"), json!({})).await);
    }
    assert_eq!((pushes[0], pushes[4]), (1.0, 0.0));
    assert_eq!(server.user("ada").await["tier"], "pull");
}

#[tokio::test]
async fn past_its_budget_hybrid_pushes_only_what_is_set_by_hand_and_push_has_no_budget() {
    let two_posts = PushRates { each_second: 0.0, each_showing: 0.0, most_saved: 11.0 };
    for (strategy, expected) in [("hybrid", [1.0, 1.0, 0.0, 0.0]), ("push", [1.0; 4])] {
        let setup = Setup::new().flag("strategy", strategy).tune(|it| it.push_rates = Some(two_posts));
        let server = active_reader(setup).await;
        for (n, pushes) in expected.into_iter().enumerate() {
            assert_eq!(pushes_of(&server, &format!("p{n}"), json!({})).await, pushes, "{strategy}, post {n}");
        }
        let left_out = 4.0 - expected.iter().sum::<f64>();
        assert_eq!(server.metric("fanline_posts_over_push_budget_total").await, left_out);
        server.put_json("/v1/users/ada", json!({"delivery": "push"})).await.is(200);
        assert_eq!(pushes_of(&server, "by hand", json!({})).await, 1.0);
    }
}

#[tokio::test]
async fn with_the_balance_spent_an_author_is_pushed_only_while_they_are_read() {
    let rates = PushRates { each_second: 0.0, each_showing: 1.0, most_saved: 0.0 };
    let server = Setup::new().stepped().tune(|it| it.push_rates = Some(rates)).start().await;
    for (reader, author) in [("r", "ada"), ("absent", "bo")] {
        server.follow(reader, author).await;
        server.publish(author, author).await;
    }
    // A reader who is new to a node asks for their inbox under any back end.
    let server = server.restart().await;
    server.page("r", "").await;
    assert_eq!([&server.user("ada").await["tier"], &server.user("bo").await["tier"]], ["push", "pull"]);
    assert_eq!(server.metric("fanline_push_threshold_followers").await, 0.0);
    for (author, id, refused) in [("ada", "read", 0.0), ("bo", "unread", 1.0), ("ada", "unread since", 2.0)] {
        server.publish(author, id).await;
        assert_eq!(server.metric("fanline_posts_over_push_budget_total").await, refused, "{id}");
    }
}

#[tokio::test]
async fn a_backlog_shows_as_lag_and_makes_no_read_stale() {
    let server = active_reader(Setup::new()).await;
    server.publish("ada", "waiting").await;
    eventually("the lag shows", async || server.metric(LAG).await > 0.2).await;
    assert_eq!(server.feed("r").await, ["waiting"]);
    server.deliver().await;
    assert_eq!((server.metric(DELIVERIES).await, server.metric(LAG).await), (1.0, 0.0));
}

#[tokio::test]
async fn new_posts_are_not_pushed_while_delivery_is_far_behind_and_are_again_afterwards() {
    let setup = Setup::new().tiny().flag("strategy", "push").tune(|tuning| {
        tuning.round_deliveries = 1;
        tuning.shed_after = Duration::from_millis(1);
    });
    let server = setup.start().await;
    server.follow("r", "ada").await;
    eventually("r has an inbox", async || {
        server.page("r", "").await;
        server.metric("fanline_inbox_builds_total").await > 0.0
    })
    .await;
    let settled = async || {
        eventually("delivery catches up", async || server.metric(LAG).await == 0.0).await;
        server.metric(DELIVERIES).await as usize
    };
    let mut posts = 0;
    eventually("a post is shed", async || {
        for _ in 0..3 {
            server.batch("posts", vec![json!({"author": "ada"}); 20]).await;
            posts += 20;
        }
        settled().await < posts
    })
    .await;
    assert_eq!(server.feed_with("r", "limit=200").await.len(), posts);
    let before = settled().await;
    eventually("a post is pushed", async || {
        server.post("/v1/posts", json!({"author": "ada"})).await.is(201);
        settled().await > before
    })
    .await;
}

#[tokio::test]
async fn the_metrics_tell_a_pulled_page_from_one_that_an_inbox_served() {
    let server = Setup::new().flag("strategy", "push").stepped().start().await;
    let series = [
        r#"fanline_feed_reads_total{source="pull"}"#,
        "fanline_inbox_builds_total",
        r#"fanline_feed_reads_total{source="inbox"}"#,
    ];
    let counts = async || futures_util::future::join_all(series.map(|name| server.metric(name))).await;
    server.follow("r", "ada").await;
    server.publish("ada", "p").await;
    server.deliver().await;
    assert_eq!(counts().await, [0.0, 0.0, 0.0]);
    server.page("r", "").await;
    assert_eq!(counts().await, [1.0, 0.0, 0.0]);
    server.build().await;
    server.page("r", "").await;
    assert_eq!(counts().await, [1.0, 1.0, 1.0]);
}

#[tokio::test]
async fn changing_the_strategy_needs_no_migration() {
    let mut server = active_reader(Setup::new()).await;
    let mut expected = vec![];
    for (n, strategy) in ["pull", "push", "pull", "hybrid", "push"].into_iter().enumerate() {
        server = server.stop().await.flag("strategy", strategy).start().await;
        server.activate("r").await;
        expected.insert(0, format!("p{n}"));
        server.publish("ada", &expected[0]).await;
        assert_eq!(server.feed("r").await, expected);
    }
}
