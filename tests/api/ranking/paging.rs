//! A ranked walk gives each post once, whatever happens between its pages.

use serde_json::json;
use tokio::net::TcpListener;

use super::{after, assert_diverse, configured, fill, like, single, sorted};
use crate::support::{DAY, HOUR, Setup, Storage, TestServer, encode, eventually, ids, under_each_strategy};

under_each_strategy!(
    what_stops_being_visible_during_a_walk_is_not_shown,
    a_walk_goes_on_past_the_inbox_and_a_long_run_of_muted_posts
);

async fn what_stops_being_visible_during_a_walk_is_not_shown(setup: Setup) {
    let server = setup.tiny().start().await;
    single(&server, "first", 0, json!({})).await;
    server.publish("origin", "original").await;
    for author in ["unfollowed", "muted", "blocker", "deleted", "narrowed", "erased", "shy", "kept"] {
        single(&server, author, 2 * DAY, json!({})).await;
    }
    single(&server, "reposter", DAY, json!({"repost_of": "original"})).await;
    single(&server, "friend", DAY, json!({"audience": {"to": "friends"}})).await;
    server.follow("friend", "r").await;
    assert_eq!(server.feed_with("r", "rank=top").await.len(), 11);
    let first = server.page("r", "rank=top&limit=1").await;

    server.unfollow("r", "unfollowed").await;
    server.relate("r", "mutes", "muted").await;
    server.relate("blocker", "blocks", "r").await;
    server.delete_post("deleted").await;
    server.patch("/v1/posts/narrowed", json!({"audience": {"to": "only", "only": ["x"]}})).await.is(200);
    server.delete("/v1/users/erased").await.ok();
    server.put_json("/v1/users/shy", json!({"history_days": 1})).await.is(200);
    server.relate("origin", "blocks", "r").await;
    server.unfollow("friend", "r").await;
    server.patch("/v1/posts/kept", json!({"text": "Edited"})).await.is(200);

    let rest = server.page("r", &after("rank=top&limit=1", &first)).await;
    assert_eq!(ids(&rest), ["kept"]);
    assert_eq!((&rest["items"][0]["text"], &rest["next"]), (&json!("Edited"), &json!(null)));
}

async fn a_walk_goes_on_past_the_inbox_and_a_long_run_of_muted_posts(setup: Setup) {
    let server = setup.tiny().stepped().start().await;
    fill(&server, "a", 23, DAY).await;
    fill(&server, "muted", 500, 0).await;
    server.relate("r", "mutes", "muted").await;
    server.activate("r").await;
    assert_eq!(ids(&server.page("r", "rank=top&limit=3").await), ["a0", "a1", "a2"]);
    assert_eq!(server.feed_with("r", "rank=top&limit=4").await, server.feed("r").await);
}

#[tokio::test]
async fn a_spent_scan_budget_gives_a_short_page_and_the_walk_goes_on() {
    let server = TestServer::start().await;
    fill(&server, "a", 5_000, 0).await;
    single(&server, "photographer", DAY, json!({"kind": "photo"})).await;
    let pages = server.pages("/v1/users/r/feed?rank=top&kinds=photo").await;
    assert!(pages.len() > 1 && ids(&pages[0]).is_empty());
    assert_eq!(pages.iter().flat_map(ids).collect::<Vec<_>>(), ["photographer"]);
}

#[tokio::test]
async fn changing_scores_and_new_posts_move_nothing_and_since_gives_the_new_ones() {
    let server = TestServer::start().await;
    for author in ["a", "b", "c"] {
        fill(&server, author, 10, HOUR).await;
    }
    let expected = server.feed_with("r", "rank=top").await;
    let first = server.page("r", "rank=top&limit=10").await;
    like(&server, &expected[29], 30).await;
    server.publish("a", "new").await;
    single(&server, "backdated", DAY, json!({})).await;
    like(&server, "backdated", 400).await;
    for _retry in 0..2 {
        let rest = server.page("r", &after("rank=top&limit=50", &first)).await;
        assert_eq!((ids(&rest), &rest["head"]), (expected[10..].to_vec(), &first["head"]));
    }
    let since = format!("since={}", encode(first["head"].as_str().unwrap()));
    assert_eq!(server.feed_with("r", &format!("rank=top&limit=1&{since}")).await, ["backdated", "new"]);
    assert_eq!(server.feed_with("r", &since).await, ["backdated", "new"]);
    server.get(&format!("/v1/users/r/feed?{since}&{}", after("rank=top", &first))).await.bad_input("since");
}

#[tokio::test]
async fn a_cursor_is_bound_to_its_feed_reader_and_ranking() {
    let server = configured(&Setup::new(), "rankings.other.formula = '1'").await;
    fill(&server, "a", 3, 0).await;
    let (ranked, plain) = (server.page("r", "rank=top&limit=1").await, server.page("r", "limit=1").await);
    let paths = ["r/feed?limit=1", "r/feed?rank=other", "a/feed?rank=top", "r/discover?rank=top"];
    for path in paths.map(|path| after(path, &ranked)).into_iter().chain([after("r/feed?rank=top", &plain)]) {
        assert_eq!(server.get(&format!("/v1/users/{path}")).await.problem(400), "invalid_cursor");
    }
}

#[tokio::test]
async fn a_snapshot_that_is_lost_or_has_expired_is_a_410() {
    let setup = Setup::new().on(&Storage::embedded());
    let server = setup.clone().start().await;
    fill(&server, "a", 3, 0).await;
    let lost = after("/v1/users/r/feed?rank=top", &server.page("r", "rank=top&limit=1").await);
    server.stop().await;

    let server = configured(&setup, "rankings.top.keep = '200ms'").await;
    assert_eq!(server.get(&lost).await.problem(410), "cursor_expired");
    let expiring = after("/v1/users/r/feed?rank=top", &server.page("r", "rank=top&limit=1").await);
    eventually("the snapshot expires", async || server.get(&expiring).await.status == 410).await;
}

#[tokio::test]
async fn without_redis_a_walk_is_still_ranked_or_says_that_it_is_not() {
    let hangs_up = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let redis = format!("redis://{}", hangs_up.local_addr().unwrap());
    tokio::spawn(async move { while hangs_up.accept().await.is_ok() {} });
    let toml = "[rankings.wide]\nformula = 'reactions'\ncandidates = 1000";
    let server = configured(&Setup::new().on(&Storage::embedded()).flag("redis", redis), toml).await;
    for author in ["a", "b", "c", "d"] {
        fill(&server, author, 300, HOUR).await;
    }
    like(&server, "a20", 5).await;
    let chronological = server.feed_with("r", "limit=200").await;

    let pages = server.pages("/v1/users/r/feed?rank=top&limit=50").await;
    assert!(pages.iter().all(|page| page["degraded"] == false && page["next"].to_string().len() < 7_000));
    assert_eq!(ids(&pages[0])[0], "a20");
    assert_diverse(&pages.iter().flat_map(|page| page["items"].as_array().unwrap().clone()).collect());
    assert_eq!(sorted(pages.iter().flat_map(ids).collect()), sorted(chronological.clone()));

    // This window is too large for a cursor.
    let pages = server.pages("/v1/users/r/feed?rank=wide&limit=50").await;
    assert!(pages.iter().all(|page| page["degraded"] == true));
    assert_eq!(pages.iter().flat_map(ids).collect::<Vec<_>>(), chronological);

    // What is left of a prolific author's window is carried along with the next.
    fill(&server, "loud", 600, 0).await;
    fill(&server, "louder", 200, HOUR / 2).await;
    let walk = server.walk("/v1/users/r/feed?rank=top&limit=90").await;
    assert_diverse(&walk);
    assert_eq!(sorted(ids(&walk)), sorted(server.feed_with("r", "limit=200").await));
}
