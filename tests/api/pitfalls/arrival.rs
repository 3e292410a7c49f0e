//! Time confused with arrival.

use serde_json::json;

use super::{assert_feed, catch_up, newest_first, publish_many, reader_of};
use crate::support::{DAY, Setup, ago, encode, ids, under_each_strategy};

under_each_strategy!(
    a_post_dated_last_week_comes_through_since_and_lies_in_last_weeks_place,
    fifty_posts_between_two_polls_all_come_through_next,
    a_post_dated_next_year_is_refused,
);

async fn a_post_dated_last_week_comes_through_since_and_lies_in_last_weeks_place(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    server.publish_with("a", "last month", json!({"created_at": ago(30 * DAY)})).await;
    server.publish("a", "today").await;
    let head = encode(server.page("r", "").await["head"].as_str().unwrap());
    server.publish_with("a", "last week", json!({"created_at": ago(7 * DAY)})).await;
    assert_eq!(server.feed_with("r", &format!("since={head}")).await, ["last week"]);
    assert_feed(&server, 20, &["today", "last week", "last month"]).await;
}

async fn fifty_posts_between_two_polls_all_come_through_next(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    server.publish("a", "before").await;
    let head = encode(server.page("r", "").await["head"].as_str().unwrap());
    publish_many(&server, "a", "p", 50).await;
    for _ in 0..2 {
        let pages = server.pages(&format!("/v1/users/r/feed?limit=20&since={head}")).await;
        assert_eq!(pages.len(), 3);
        assert_eq!(pages.iter().flat_map(ids).collect::<Vec<_>>(), newest_first("p", 50));
        catch_up(&server).await;
    }
}

async fn a_post_dated_next_year_is_refused(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    let post = json!({"author": "a", "created_at": ago(-365 * DAY)});
    server.post("/v1/posts", post.clone()).await.bad_input("created_at");
    server.post("/v1/batch", json!({"posts": [post]})).await.bad_input("created_at");
    server.publish("a", "today").await;
    assert_feed(&server, 20, &["today"]).await;
}
