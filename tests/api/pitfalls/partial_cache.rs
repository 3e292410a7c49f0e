//! A partial cache served as whole.

use std::time::Duration;

use super::{assert_feed, newest_first, publish_many, reader_of};
use crate::support::{Setup, Stage, under_each_strategy};

under_each_strategy!(
    a_reader_whose_inbox_expired_gets_the_whole_history_and_not_just_the_new_post,
    losing_every_inbox_between_two_posts_loses_neither,
    inboxes_that_claim_a_delivery_which_the_log_does_not_know_lose_no_post,
    a_post_made_at_any_stage_of_a_build_appears_once,
    posts_from_both_sides_of_a_change_of_tier_appear_once_each,
);

async fn a_reader_whose_inbox_expired_gets_the_whole_history_and_not_just_the_new_post(setup: Setup) {
    let server = reader_of(setup.flag("active-for", "1s"), &["a"]).await;
    publish_many(&server, "a", "p", 3).await;
    server.deliver().await;
    tokio::time::sleep(Duration::from_millis(2100)).await;
    server.publish("a", "p3").await;
    server.deliver().await;
    assert_eq!(server.feed("r").await, newest_first("p", 4));
    assert_eq!(server.inbox_reads().await, 0, "the inbox did not expire");
    assert_feed(&server, 20, &newest_first("p", 4)).await;
}

async fn losing_every_inbox_between_two_posts_loses_neither(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    server.publish("a", "first").await;
    server.deliver().await;
    let server = server.restart().await;
    server.publish("a", "second").await;
    assert_feed(&server, 20, &["second", "first"]).await;
}

async fn inboxes_that_claim_a_delivery_which_the_log_does_not_know_lose_no_post(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    server.publish("a", "first").await;
    server.deliver().await;
    server.publish("a", "second").await;
    server.estrange_inboxes().await;
    assert_feed(&server, 20, &["second", "first"]).await;
}

async fn a_post_made_at_any_stage_of_a_build_appears_once(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    let mut posts = 0;
    for (stages_before, delivered) in (0..3).flat_map(|stages| [(stages, false), (stages, true)]) {
        // A new follow voids the inbox, so the next read asks for a build.
        server.follow("r", &format!("silent{posts}")).await;
        server.deliver().await;
        server.page("r", "").await;
        let mut build = Stage::requested_build(server.engine());
        assert!(build.is_some() || !server.reads_inboxes());
        for stage in 0..3 {
            if stage == stages_before {
                server.publish("a", &format!("p{posts}")).await;
                posts += 1;
                if delivered {
                    server.deliver().await;
                }
            }
            if let Some(rest) = build {
                build = rest.advance().await;
            }
        }
        assert_feed(&server, 3, &newest_first("p", posts)).await;
    }
}

async fn posts_from_both_sides_of_a_change_of_tier_appear_once_each(setup: Setup) {
    let hybrid = setup.strategy() == "hybrid";
    let setup = setup.flag("pull-above", 2).flag("push-below", 2).flag("tier-stay", "0");
    let server = reader_of(setup, &["a"]).await;
    for fan in ["fan1", "fan2"] {
        server.follow(fan, "a").await;
    }
    server.publish("a", "while pulled").await;
    let crowded = server.user("a").await;
    for fan in ["fan1", "fan2"] {
        server.unfollow(fan, "a").await;
    }
    server.publish("a", "while pushed").await;
    if hybrid {
        assert_eq!([&crowded["tier"], &server.user("a").await["tier"]], ["pull", "push"]);
    }
    assert_feed(&server, 20, &["while pushed", "while pulled"]).await;
}

#[tokio::test]
async fn an_outbox_that_a_new_post_starts_hides_no_older_post_and_shows_no_deleted_one() {
    let server = Setup::new().flag("strategy", "pull").start().await;
    server.follow("r", "ada").await;
    for id in ["first", "second", "deleted"] {
        server.publish("ada", id).await;
    }
    server.delete_post("deleted").await;
    let server = server.restart().await;
    server.publish("ada", "new").await;
    assert_eq!(server.feed_with("r", "limit=1").await, ["new", "second", "first"]);
}
