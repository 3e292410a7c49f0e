//! No author and no kind crowds out the others.

use serde_json::json;

use super::{after, assert_diverse, configured, fill, single, sorted};
use crate::support::{DAY, HOUR, Setup, TestServer, field, ids};

#[tokio::test]
async fn quiet_authors_reach_the_first_page_from_under_many_windows_of_prolific_ones() {
    let server = TestServer::start().await;
    fill(&server, "loud", 2_500, 0).await;
    fill(&server, "louder", 700, DAY).await;
    let quiet = ["q1", "q2", "q3", "q4", "q5"];
    for author in quiet {
        single(&server, author, 9 * DAY, json!({})).await;
    }
    let first = ids(&server.page("r", "rank=top").await);
    assert!(quiet.iter().all(|id| first.iter().any(|shown| shown == id)), "{first:?}");

    let walk = server.walk("/v1/users/r/feed?rank=top&limit=200").await;
    assert_diverse(&walk);
    assert_eq!(sorted(ids(&walk)), sorted(server.feed_with("r", "limit=200").await));
}

#[tokio::test]
async fn nobody_has_three_in_a_row_across_pages_and_windows_and_every_page_is_full() {
    let server = configured(&Setup::new(), "rankings.top.candidates = 16").await;
    for (author, count, age) in [("a", 70, 0), ("b", 9, HOUR), ("c", 40, DAY), ("d", 1, 2 * DAY)] {
        fill(&server, author, count, age).await;
    }
    for limit in [1, 7, 16, 40, 120] {
        let path = format!("/v1/users/r/feed?rank=top&limit={limit}");
        let sizes: Vec<_> = server.pages(&path).await.iter().map(|page| ids(page).len()).collect();
        assert_eq!(sizes, [(); 120].chunks(limit).map(<[()]>::len).collect::<Vec<_>>());
        let walk = server.walk(&path).await;
        assert_diverse(&walk);
        assert_eq!(sorted(ids(&walk)), sorted(server.feed("r").await));
    }
}

#[tokio::test]
async fn deleting_the_post_that_parted_an_authors_run_brings_another_forward() {
    let server = TestServer::start().await;
    fill(&server, "a", 6, 0).await;
    fill(&server, "b", 2, DAY).await;
    let first = server.page("r", "rank=top&limit=2").await;
    assert_eq!(ids(&first), ["a0", "a1"]);
    server.delete_post("b0").await;
    assert_eq!(ids(&server.page("r", &after("rank=top&limit=2", &first)).await), ["b1", "a2"]);
}

#[tokio::test]
async fn another_kind_breaks_a_run_of_one_kind_unless_that_is_turned_off() {
    let server = configured(&Setup::new(), "[rankings.plain]\nformula = '-age_hours'\nkind_run = 0").await;
    for n in 0..8 {
        single(&server, &format!("a{n}"), n * HOUR, json!({"kind": if n == 7 { "photo" } else { "post" }}))
            .await;
    }
    for (rank, place) in [("top", 4), ("plain", 7)] {
        let kinds = field(&server.walk(&format!("/v1/users/r/feed?rank={rank}&limit=3")).await, "kind");
        assert_eq!(kinds.iter().position(|kind| kind == "photo"), Some(place), "{rank}");
    }
}

#[tokio::test]
async fn neither_a_rare_kind_nor_a_rare_author_lifts_a_post_with_a_far_lower_score() {
    for authors in [20, 2] {
        let server = TestServer::start().await;
        for author in 0..authors {
            fill(&server, &format!("a{author}"), 100 / authors, 0).await;
        }
        for old in 0..5 {
            single(&server, &format!("old{old}"), 3 * 365 * DAY, json!({"kind": "photo"})).await;
        }
        assert_eq!(
            field(&server.page("r", "rank=top").await, "kind"),
            ["post"; 20],
            "with {authors} authors"
        );
    }
}
