//! The cache's edge, or a run of filtered rows, taken for the feed's end.

use serde_json::json;

use super::{assert_feed, catch_up, newest_first, publish_many, reader_of};
use crate::support::{Setup, ids, under_each_strategy};

under_each_strategy!(
    twenty_three_posts_pass_through_an_inbox_of_five_in_pages_of_four,
    a_quiet_authors_post_that_is_older_than_the_inbox_is_in_its_place,
    three_posts_behind_five_hundred_deleted_or_muted_ones_are_on_the_first_page,
);

async fn twenty_three_posts_pass_through_an_inbox_of_five_in_pages_of_four(setup: Setup) {
    let server = reader_of(setup, &["a"]).await;
    publish_many(&server, "a", "p", 23).await;
    assert_feed(&server, 4, &newest_first("p", 23)).await;
    let pages = server.pages("/v1/users/r/feed?limit=4").await;
    assert_eq!(pages.iter().map(|page| ids(page).len()).collect::<Vec<_>>(), [4, 4, 4, 4, 4, 3]);
}

async fn a_quiet_authors_post_that_is_older_than_the_inbox_is_in_its_place(setup: Setup) {
    let server = reader_of(setup, &["busy", "quiet"]).await;
    publish_many(&server, "busy", "early", 2).await;
    server.publish("quiet", "rare").await;
    publish_many(&server, "busy", "late", 12).await;
    let expected = [newest_first("late", 12), vec!["rare".into()], newest_first("early", 2)].concat();
    assert_feed(&server, 4, &expected).await;
}

async fn three_posts_behind_five_hundred_deleted_or_muted_ones_are_on_the_first_page(setup: Setup) {
    let server = reader_of(setup, &["a", "loud"]).await;
    publish_many(&server, "a", "kept", 3).await;
    let author = |n| if n % 5 == 0 { "a" } else { "loud" };
    server.batch("posts", (0..500).map(|n| json!({"id": format!("p{n}"), "author": author(n)}))).await;
    server.activate("r").await;
    for n in (0..500).step_by(5) {
        server.delete_post(&format!("p{n}")).await;
    }
    server.relate("r", "mutes", "loud").await;
    for _ in 0..2 {
        let page = server.page("r", "").await;
        assert_eq!((ids(&page), page["next"].is_null()), (newest_first("kept", 3), true));
        catch_up(&server).await;
    }
}
