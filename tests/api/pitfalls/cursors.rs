//! An inexact cursor.

use serde_json::json;

use super::{assert_feed, newest_first, publish_many, reader_of};
use crate::support::{SECOND, Setup, encode, ids, now, time, under_each_strategy};

under_each_strategy!(
    a_tie_across_the_edge_of_a_page_gives_each_post_once,
    seven_posts_of_one_instant_come_latest_commit_first,
    a_walk_goes_on_after_the_last_post_of_its_page_is_deleted,
    ids_that_look_like_numbers_stay_apart_and_unchanged,
);

async fn a_tie_across_the_edge_of_a_page_gives_each_post_once(setup: Setup) {
    let server = reader_of(setup, &["a", "b"]).await;
    let start = now() - 10 * SECOND;
    for (id, author, second) in
        [("3", "a", 3), ("2", "b", 2), ("2 too", "a", 2), ("1", "b", 1), ("0", "a", 0)]
    {
        server.publish_with(author, id, json!({"created_at": time(start + second * SECOND)})).await;
    }
    assert_feed(&server, 2, &["3", "2 too", "2", "1", "0"]).await;
}

async fn seven_posts_of_one_instant_come_latest_commit_first(setup: Setup) {
    let server = reader_of(setup, &["a", "b"]).await;
    let instant = time(now() - SECOND);
    for (n, id) in ["m", "z", "a", "q", "b", "y", "c"].into_iter().enumerate() {
        server.publish_with(["a", "b"][n % 2], id, json!({"created_at": instant})).await;
    }
    assert_feed(&server, 2, &["c", "y", "b", "q", "a", "z", "m"]).await;
}

async fn a_walk_goes_on_after_the_last_post_of_its_page_is_deleted(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    publish_many(&server, "a", "p", 5).await;
    server.deliver().await;
    let first = server.page("r", "limit=2").await;
    assert_eq!(ids(&first), ["p4", "p3"]);
    server.delete_post("p3").await;
    let rest = server.page("r", &format!("cursor={}", encode(first["next"].as_str().unwrap()))).await;
    assert_eq!(ids(&rest), newest_first("p", 3));
}

async fn ids_that_look_like_numbers_stay_apart_and_unchanged(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    let expected = ["9", "10", "010", "1e3", "18446744073709551617"];
    for id in expected.iter().rev() {
        assert_eq!(server.publish("a", id).await["id"], *id);
    }
    assert_feed(&server, 2, &expected).await;
}
