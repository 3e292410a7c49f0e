//! Posts from beyond the reader's follows.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{after, assert_diverse, configured, fill, like};
use crate::support::{Client, DAY, HOUR, Setup, Storage, ago, encode, field, ids};

/// A deadline that a loaded machine meets.
pub const PATIENT: &str = "[discover]\ndeadline = '10s'\n";

/// Each post of a whole walk, with its reason.
pub async fn reasons(server: &Client, reader: &str) -> Value {
    reasons_in(&server.walk(&format!("/v1/users/{reader}/discover?limit=7")).await)
}

fn reasons_in(walk: &Value) -> Value {
    let reasons: BTreeMap<_, _> = ids(walk).into_iter().zip(field(walk, "reason")).collect();
    assert_eq!(reasons.len(), ids(walk).len(), "a repeat in {walk}");
    json!(reasons)
}

#[tokio::test]
async fn each_source_gives_its_reason_and_a_post_comes_once() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.follow("r", "pal").await;
    server.follow("pal", "near").await;
    for author in ["r", "pal", "near", "liked", "reposted", "hot", "discussed", "vain", "other"] {
        server.publish(author, author).await;
    }
    server.repost("pal", "repost", "reposted").await;
    for post in ["liked", "reposted", "pal"] {
        server.react(post, "love", "pal").await;
    }
    like(&server, "hot", 5).await;
    server.comment("discussed", "fan", "c").await;
    server.react("vain", "like", "vain").await;
    server
        .batch(
            "reactions",
            [json!({"post": "other", "user": "fan", "kind": "like", "created_at": ago(8 * DAY)})],
        )
        .await;
    let expected = json!({
        "near": "friends_of_friends", "liked": "liked_by_following", "reposted": "reposted_by_following",
        "hot": "trending", "discussed": "trending", "vain": "recent", "other": "recent",
    });
    assert_eq!(reasons(&server, "r").await, expected);
    let page = server.as_reader("r").get("/v1/users/r/discover?rank=top").await.is(200);
    assert_eq!((&page["items"][0]["id"], &page["degraded"]), (&json!("hot"), &json!(false)));
    server.as_reader("pal").get("/v1/users/r/discover").await.problem(403);
}

#[tokio::test]
async fn a_new_user_has_a_varied_page_after_an_import_with_no_engagement_and_after_a_restart() {
    let mut server = configured(&Setup::new(), PATIENT).await;
    for n in 0..30 {
        fill(&server, &format!("a{n}-"), 2, 40 * DAY).await;
    }
    fill(&server, "last", 1_500, 30 * DAY).await;
    for _ in 0..2 {
        let page = server.get("/v1/users/new/discover").await.is(200);
        assert_eq!((field(&page, "reason"), &page["degraded"]), (vec!["recent".into(); 20], &json!(false)));
        assert!(field(&page, "author").iter().filter(|author| *author == "last").count() <= 6);
        assert_diverse(&page);
        server.kill().await;
        server = configured(&Setup::new().on(&server.storage), PATIENT).await;
    }
    server.get("/v1/users/new").await.problem(404);
}

#[tokio::test]
async fn a_source_gives_a_window_no_more_than_its_quota_and_recent_posts_fill_the_rest() {
    let quotas = "trending = 2\nrecent = 1\nfriends_of_friends = 3\nliked_by_following = 0\nreposted-by-following = 0\nliked_by_similar = 0\ninterest = 0";
    let server = configured(&Setup::new(), &format!("{PATIENT}{quotas}")).await;
    for n in 0..9 {
        let name = format!("p{n}");
        server.publish_with(&name, &name, json!({"created_at": ago((n as i64 + 1) * HOUR)})).await;
        like(&server, &name, n).await;
    }
    let first_window = async || reasons_in(&server.get("/v1/users/new/discover?limit=6").await.is(200));
    let expected = json!({"p8": "trending", "p7": "trending", "p0": "recent", "p1": "recent", "p2": "recent", "p3": "recent"});
    assert_eq!(first_window().await, expected);
    server.post("/v1/users/new/seen", json!({"posts": ["p8", "p0"]})).await.is(204);
    let expected = json!({"p7": "trending", "p6": "trending", "p1": "recent", "p2": "recent", "p3": "recent", "p4": "recent"});
    assert_eq!(first_window().await, expected);
    assert_eq!(reasons(&server, "new").await.as_object().unwrap().len(), 7);
}

#[tokio::test]
async fn trending_posts_come_in_the_order_of_the_likes_that_the_reader_heeds() {
    let quotas = "trending = 1\nrecent = 0\nfriends_of_friends = 0\nliked_by_following = 0\nreposted_by_following = 0\nliked_by_similar = 0\ninterest = 0";
    let server = configured(&Setup::new(), &format!("{PATIENT}{quotas}")).await;
    for (post, heeded, muted) in [("a", 1, 9), ("b", 5, 2), ("c", 6, 0), ("d", 4, 0)] {
        server.publish(post, post).await;
        for n in 0..heeded + muted {
            let fan = format!("{post}{n}");
            server.react(post, "like", &fan).await;
            if n < muted {
                server.relate("muter", "mutes", &fan).await;
            }
        }
    }
    for (reader, order) in [("plain", ["a", "b", "c", "d"]), ("muter", ["c", "b", "d", "a"])] {
        for post in order {
            let page =
                server.get(&format!("/v1/users/{reader}/discover?reasons=trending&limit=1")).await.is(200);
            assert_eq!(ids(&page), [post], "for {reader}");
            server.post(&format!("/v1/users/{reader}/seen"), json!({"posts": [post]})).await.is(204);
        }
    }
}

#[tokio::test]
async fn a_later_page_leaves_out_what_has_since_been_followed_seen_muted_or_narrowed() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.befriend("pal", "r").await;
    for author in ["kept", "followed", "seen", "muted", "narrowed", "blocker", "first"] {
        server.publish(author, author).await;
    }
    let first = server.get("/v1/users/r/discover?limit=1").await.is(200);
    server.follow("r", "followed").await;
    server.post("/v1/users/r/seen", json!({"posts": ["seen"]})).await.is(204);
    server.relate("r", "mutes", "muted").await;
    server.patch("/v1/posts/narrowed", json!({"audience": {"to": "only", "only": ["r"]}})).await.is(200);
    server.relate("blocker", "blocks", "r").await;
    server.publish_with("late", "late", json!({"kind": "photo"})).await;
    assert_eq!(ids(&server.get(&after("/v1/users/r/discover?limit=9", &first)).await.is(200)), ["kept"]);
    for query in
        ["kinds=photo", "exclude_kinds=post", &format!("since={}", encode(first["head"].as_str().unwrap()))]
    {
        assert_eq!(ids(&server.get(&format!("/v1/users/r/discover?{query}")).await.is(200)), ["late"]);
    }
}

#[tokio::test]
async fn sources_that_miss_their_deadline_are_left_out_and_the_page_says_so() {
    // On PostgreSQL the reader's own seen marks take a query, before any source is asked.
    let server = Setup::new().on(&Storage::embedded()).start().await;
    server.follow("r", "pal").await;
    server.publish("hot", "hot").await;
    like(&server, "hot", 3).await;
    let page = async || server.get("/v1/users/r/discover").await.is(200);
    crate::support::eventually("the caches are warm", async || page().await["degraded"] == false).await;

    // With every connection taken, only the sources that need no query answer.
    let turns: Vec<_> = std::iter::from_fn(|| server.engine().store.pool.free_permit()).collect();
    let starved = page().await;
    assert_eq!((json!(field(&starved, "reason")), &starved["degraded"]), (json!(["trending"]), &json!(true)));
    drop(turns);
    crate::support::eventually("every source answers", async || page().await["degraded"] == false).await;
}

#[tokio::test]
async fn friends_of_friends_shows_a_token_only_follows_that_it_may_list() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.follow("eve", "vic").await;
    server.follow("vic", "clinic").await;
    server.publish("clinic", "p").await;
    for (setting, for_token, for_key) in [
        (Value::Null, "recent", "friends_of_friends"),
        (json!(true), "friends_of_friends", "friends_of_friends"),
        (json!(false), "recent", "recent"),
    ] {
        server.put_json("/v1/users/vic", json!({"public_follows": setting})).await.is(200);
        assert_eq!(reasons(&server.as_reader("eve"), "eve").await, json!({"p": for_token}), "{setting}");
        assert_eq!(reasons(&server, "eve").await, json!({"p": for_key}), "{setting}");
    }
}

#[tokio::test]
async fn for_you_ends_although_a_post_that_it_showed_as_followed_can_now_be_recommended() {
    let server = configured(&Setup::new(), PATIENT).await;
    for author in ["x", "a", "b", "c"] {
        server.publish(author, author).await;
        like(&server, author, 1).await;
    }
    server.follow("r", "x").await;
    server.follow("r", "y").await;
    let path = "/v1/users/r/for-you?reasons=trending&limit=2";
    let mut page = server.get(path).await.is(200);
    let mut shown = ids(&page);
    assert!(shown.contains(&"x".to_owned()), "{page}");
    server.delete("/v1/users/r/following/x").await.is(204);
    for _ in 0..5 {
        let Some(next) = page["next"].as_str() else { break };
        page = server.get(&format!("{path}&cursor={next}")).await.is(200);
        shown.extend(ids(&page));
    }
    assert!(page["next"].is_null() && shown.iter().filter(|id| *id == "x").count() == 1, "{shown:?} {page}");
}
