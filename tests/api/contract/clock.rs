//! Times: a clock that was wrong, and a post that was given the wrong date.

use std::time::Duration;

use fanline_store::log;
use serde_json::json;

use crate::support::{DAY, HOUR, SECOND, Setup, ago, ids, micros, now, time, under_each_strategy};

under_each_strategy!(
    after_a_clock_that_was_a_year_ahead_is_put_right_later_writes_have_the_true_time,
    the_key_can_move_a_post_to_another_time_and_every_feed_has_it_once_at_its_new_place,
);

async fn after_a_clock_that_was_a_year_ahead_is_put_right_later_writes_have_the_true_time(setup: Setup) {
    let year = Duration::from_secs(365 * 24 * 3600);
    let server = setup.tiny().stepped().tune(|tuning| tuning.clock_error = year).start().await;
    server.follow("r", "ada").await;
    assert!(micros(&server.publish("ada", "early").await["created_at"]) > now() + 364 * DAY);
    let server = server.stop().await.tune(|tuning| tuning.clock_error = Duration::ZERO).start().await;
    server.activate("r").await;
    let head = server.page("r", "").await["head"].as_str().unwrap().to_owned();

    let began = now();
    let (post, comment) = (server.publish("ada", "a").await, server.comment("a", "r", "c").await);
    let edited = server.patch("/v1/posts/a", json!({"text": "Edited"})).await.is(200);
    for time in [&post["created_at"], &comment["created_at"], &edited["edited_at"]] {
        assert!((began - SECOND..now() + SECOND).contains(&micros(time)), "{time}");
    }
    server.publish("ada", "b").await;
    server.deliver().await;
    assert_eq!(server.feed_with("r", "limit=1").await, ["early", "b", "a"]);
    assert_eq!(ids(&server.page("r", &format!("since={head}")).await), ["b", "a"]);
    server.patch("/v1/posts/early", json!({"created_at": ago(HOUR)})).await.is(200);
    assert_eq!(server.feed("r").await, ["b", "a", "early"]);

    // Every entry is past its time, but for the one that says where the log ends.
    let store = &server.engine().store;
    let before = store.read(log::end).await.unwrap();
    store.trim_log(Duration::ZERO).await.unwrap();
    assert_eq!(store.read(log::start).await.unwrap(), before.position);
}

async fn the_key_can_move_a_post_to_another_time_and_every_feed_has_it_once_at_its_new_place(setup: Setup) {
    let server = setup.stepped().start().await;
    server.follow("r", "ada").await;
    server.publish_with("ada", "old", json!({"created_at": ago(DAY)})).await;
    server.activate("r").await;
    for id in ["a", "b"] {
        server.publish("ada", id).await;
    }
    server.deliver().await;
    let moved = server.patch("/v1/posts/b", json!({"created_at": "2014-05-28T12:00:12Z"})).await.is(200);
    assert_eq!(
        [&moved["created_at"], &moved["edited_at"]],
        [&json!("2014-05-28T12:00:12.000000Z"), &json!(null)]
    );
    assert_eq!(server.feed_with("r", "limit=1").await, ["a", "old", "b"]);
    server.patch("/v1/posts/b", json!({"created_at": ago(HOUR)})).await.is(200);
    assert_eq!(server.feed_with("r", "limit=1").await, ["a", "b", "old"]);

    server.patch("/v1/posts/old", json!({"created_at": time(now())})).await.bad_input("created_at");
    server.as_user("ada").patch("/v1/posts/a", json!({"created_at": ago(DAY)})).await.problem(403);
}
