//! Visibility fixed at delivery.

use serde_json::json;

use super::{assert_feed, reader_of};
use crate::support::{Setup, Stage, under_each_strategy};

under_each_strategy!(
    an_unfollow_at_any_stage_of_a_delivery_leaves_none_of_the_authors_posts,
    a_post_made_during_a_mute_is_there_after_it,
    a_repost_goes_when_its_original_is_blocked_deleted_or_narrowed,
    a_post_to_friends_goes_when_the_friendship_ends,
);

async fn an_unfollow_at_any_stage_of_a_delivery_leaves_none_of_the_authors_posts(setup: Setup) {
    let server = reader_of(setup, &["b"]).await;
    server.publish("b", "stays").await;
    for stages_before in 0..3 {
        server.follow("r", "a").await;
        server.activate("r").await;
        server.publish("a", &format!("p{stages_before}")).await;
        let mut delivery = Stage::delivery(server.engine());
        for _ in 0..stages_before {
            delivery = delivery.advance().await.unwrap();
        }
        server.unfollow("r", "a").await;
        server.page("r", "").await;
        server.build().await;
        delivery.finish().await;
        assert_feed(&server, 20, &["stays"]).await;
    }
}

async fn a_post_made_during_a_mute_is_there_after_it(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    server.relate("r", "mutes", "a").await;
    server.publish("a", "p").await;
    assert_feed(&server, 20, &[""; 0]).await;
    server.unrelate("r", "mutes", "a").await;
    assert_feed(&server, 20, &["p"]).await;
}

async fn a_repost_goes_when_its_original_is_blocked_deleted_or_narrowed(setup: Setup) {
    let server = reader_of(setup, &["b"]).await;
    for (author, repost) in [("a1", "r1"), ("a2", "r2"), ("a3", "r3")] {
        server.publish(author, &format!("by-{author}")).await;
        server.repost("b", repost, &format!("by-{author}")).await;
    }
    assert_feed(&server, 20, &["r3", "r2", "r1"]).await;
    server.relate("a1", "blocks", "r").await;
    assert_feed(&server, 20, &["r3", "r2"]).await;
    server.delete_post("by-a2").await;
    assert_feed(&server, 20, &["r3"]).await;
    server.patch("/v1/posts/by-a3", json!({"audience": {"to": "friends"}})).await.is(200);
    assert_feed(&server, 20, &[""; 0]).await;
}

async fn a_post_to_friends_goes_when_the_friendship_ends(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    server.follow("a", "r").await;
    server.publish("a", "open").await;
    server.publish_with("a", "intimate", json!({"audience": {"to": "friends"}})).await;
    assert_feed(&server, 20, &["intimate", "open"]).await;
    server.unfollow("a", "r").await;
    assert_feed(&server, 20, &["open"]).await;
}
