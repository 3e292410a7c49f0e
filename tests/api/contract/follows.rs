//! Follows, and the lists of them.

use futures_util::future::join_all;
use serde_json::json;

use super::{NOTHING, cursor, sorted};
use crate::support::{DAY, Setup, TestServer, ago, ids};

#[tokio::test]
async fn a_follow_brings_the_whole_history_and_an_unfollow_takes_it_away() {
    let server = TestServer::start().await;
    server.publish_with("ada", "ancient", json!({"created_at": ago(4000 * DAY)})).await;
    server.publish("r", "own").await;
    server.publish("ada", "recent").await;
    server.follow("ada", "r").await;
    assert_eq!(server.feed("r").await, ["own"]);
    for _ in 0..2 {
        server.follow("r", "ada").await;
        assert_eq!(server.feed("r").await, ["recent", "own", "ancient"]);
    }
    for _ in 0..2 {
        server.unfollow("r", "ada").await;
        assert_eq!(server.feed("r").await, ["own"]);
    }
}

#[tokio::test]
async fn following_oneself_is_refused() {
    let server = TestServer::start().await;
    server.put("/v1/users/ada/following/ada").await.bad_input("");
    server.get("/v1/users/ada").await.problem(404);
}

#[tokio::test]
async fn following_followers_and_friends_come_in_pages() {
    let server = TestServer::start().await;
    let users = |range: std::ops::Range<u32>| range.map(|n| format!("u{n}")).collect::<Vec<_>>();
    for user in users(0..7) {
        server.follow("ada", &user).await;
    }
    for user in users(3..9) {
        server.follow(&user, "ada").await;
    }
    for (list, expected) in [("following", 0..7), ("followers", 3..9), ("friends", 3..7)] {
        let pages = server.pages(&format!("/v1/users/ada/{list}?limit=2")).await;
        assert_eq!(pages.len(), expected.len().div_ceil(2), "{list}");
        assert_eq!(sorted(pages.iter().flat_map(ids).collect()), users(expected));
    }
}

#[tokio::test]
async fn a_list_goes_on_after_the_last_user_of_its_page_has_left_it() {
    let server = TestServer::start().await;
    for user in ["a", "b", "c", "d"] {
        server.follow("ada", user).await;
    }
    let first = server.get("/v1/users/ada/following?limit=2").await.is(200);
    server.unfollow("ada", &ids(&first)[1]).await;
    let rest = server.get(&format!("/v1/users/ada/following?{}", cursor(&first))).await.is(200);
    assert_eq!(sorted([ids(&first), ids(&rest)].concat()), ["a", "b", "c", "d"]);
    server.get(&format!("/v1/users/ada/followers?{}", cursor(&first))).await.problem(400);
}

#[tokio::test]
async fn max_follows_holds_against_concurrent_follows_and_batches_and_spares_followers() {
    let server = Setup::new().flag("max-follows", 3).start().await;
    let paths: Vec<_> = (0..10).map(|n| format!("/v1/users/ada/following/u{n}")).collect();
    let replies = join_all(paths.iter().map(|path| server.put(path))).await;
    assert_eq!(replies.iter().filter(|reply| reply.succeeded()).count(), 3);
    let followed = ids(&server.walk("/v1/users/ada/following").await);
    assert_eq!(followed.len(), 3);
    server.follow("ada", &followed[0]).await;
    server
        .post("/v1/batch", json!({"follows": [{"follower": "ada", "followee": "x"}]}))
        .await
        .bad_input("follows[0]");
    server.unfollow("ada", &followed[0]).await;
    server.follow("ada", "x").await;

    server.batch("follows", (0..10).map(|n| json!({"follower": format!("u{n}"), "followee": "star"}))).await;
    assert_eq!(server.user("star").await["followers"], 10);
    assert_eq!(ids(&server.walk("/v1/users/star/following").await), NOTHING);
}
