//! The same post, reposted again and again.

use super::{assert_feed, reader_of};
use crate::support::{Setup, under_each_strategy};

under_each_strategy!(three_reposts_of_one_post_are_one_item_and_the_next_replaces_a_deleted_one);

async fn three_reposts_of_one_post_are_one_item_and_the_next_replaces_a_deleted_one(setup: Setup) {
    let server = reader_of(setup, &["x", "y", "z"]).await;
    server.publish("stranger", "viral").await;
    for reposter in ["x", "y", "z"] {
        server.repost(reposter, reposter, "viral").await;
    }
    for earliest in ["x", "y", "z"] {
        assert_feed(&server, 1, &[earliest]).await;
        server.delete_post(earliest).await;
    }
    assert_feed(&server, 1, &[""; 0]).await;
}
