//! Reposts, quotes and the rule against repeats.

use serde_json::{Value, json};

use super::{NOTHING, assert_has, cursor, since};
use crate::support::{DAY, HOUR, TestServer, ago, ids, now, time};

/// `r` follows `x`, `y` and `z`, but not `ada`, who wrote `original` ten days ago.
struct Scene {
    server: TestServer,
    written_at: i64,
}

impl Scene {
    async fn new() -> Scene {
        let (server, written_at) = (TestServer::start().await, now() - 10 * DAY);
        for user in ["x", "y", "z"] {
            server.follow("r", user).await;
        }
        server.publish_with("ada", "original", json!({"text": "Hi", "created_at": time(written_at)})).await;
        Scene { server, written_at }
    }

    /// The repost's id is its author's.
    async fn repost(&self, user: &str, after: i64) {
        let repost = json!({"repost_of": "original", "created_at": time(self.written_at + after)});
        self.server.publish_with(user, user, repost).await;
    }

    async fn feed(&self) -> Vec<String> {
        self.server.feed_with("r", "limit=1").await
    }
}

#[tokio::test]
async fn a_repost_holds_the_whole_original_as_it_is_now_and_a_repost_of_it_points_there_too() {
    let Scene { server, .. } = Scene::new().await;
    server.repost("x", "x", "original").await;
    server.feed("r").await;
    server.patch("/v1/posts/original", json!({"text": "Edited"})).await.is(200);
    server.react("original", "like", "r").await;
    let original = server.get("/v1/posts/original?viewer=r").await.is(200);
    assert_has(&original, json!({"text": "Edited", "own_reactions": ["like"]}));
    assert_has(&server.page("r", "").await["items"][0], json!({"author": "x", "repost_of": original}));

    assert_eq!(server.repost("y", "y", "x").await["repost_of"]["id"], "original");
    server.delete_post("x").await;
    assert_eq!(server.feed("r").await, ["y"]);
}

#[tokio::test]
async fn only_a_public_post_with_no_exceptions_can_be_reposted() {
    let server = TestServer::start().await;
    server.befriend("ada", "x").await;
    let closed = [
        json!({"to": "friends"}),
        json!({"to": "only", "only": ["x"]}),
        json!({"to": "public", "except": ["eve"]}),
    ];
    for (n, audience) in closed.into_iter().enumerate() {
        server.publish_with("ada", &format!("p{n}"), json!({"audience": audience})).await;
    }
    server.delete_post("deleted").await;
    for original in ["p0", "p1", "p2", "deleted", "unknown"] {
        for author in ["x", "ada"] {
            let reply = server.post("/v1/posts", json!({"author": author, "repost_of": original})).await;
            assert!(matches!(reply.status, 400..500) && reply.text.contains("repost_of"), "{reply}");
        }
    }
    assert_eq!(server.feed("x").await, ["p2", "p1", "p0"]);
}

#[tokio::test]
async fn a_quote_is_an_ordinary_post_that_outlives_the_sight_of_its_original() {
    let Scene { server, .. } = Scene::new().await;
    server.put_json("/v1/users/r/following/x", json!({"reposts": false})).await.is(204);
    for id in ["q1", "q2"] {
        server.publish_with("x", id, json!({"repost_of": "original", "text": "Look"})).await;
    }
    assert_eq!(server.feed("r").await, ["q2", "q1"]);
    let quoted = async |viewer| server.page(viewer, "").await["items"][0]["repost_of"].clone();
    assert_eq!(quoted("r").await["text"], "Hi");
    server.relate("ada", "blocks", "r").await;
    assert_eq!((quoted("r").await, &quoted("x").await["text"]), (Value::Null, &json!("Hi")));
    server.delete_post("original").await;
    assert_eq!(quoted("x").await, Value::Null);
    assert_eq!(server.feed("r").await, ["q2", "q1"]);
}

#[tokio::test]
async fn reposts_false_and_mutes_of_either_author_leave_a_repost_out() {
    let scene = Scene::new().await;
    let server = &scene.server;
    scene.repost("x", HOUR).await;
    for muted in ["x", "ada"] {
        server.relate("r", "mutes", muted).await;
        assert_eq!(scene.feed().await, NOTHING);
        server.unrelate("r", "mutes", muted).await;
    }
    server.publish("x", "own words").await;
    server.put_json("/v1/users/r/following/x", json!({"reposts": false})).await.is(204);
    assert_eq!(scene.feed().await, ["own words"]);
    assert_eq!(ids(&server.walk("/v1/users/x/posts?viewer=r").await), ["own words", "x"]);
    server.put_json("/v1/users/r/following/x", json!({"reposts": true})).await.is(204);
    assert_eq!(scene.feed().await, ["own words", "x"]);
}

#[tokio::test]
async fn a_repost_is_a_repeat_for_exactly_24_hours_after_the_original_or_another_repost() {
    let scene = Scene::new().await;
    scene.repost("x", DAY).await;
    scene.repost("y", 2 * DAY).await;
    scene.repost("z", 3 * DAY + 1).await;
    assert_eq!(scene.feed().await, ["z", "x"]);
    // `x` now repeats the original, and still makes `y` a repeat.
    scene.server.follow("r", "ada").await;
    assert_eq!(scene.feed().await, ["z", "original"]);
    scene.repost("r", 3 * DAY + HOUR).await;
    assert_eq!(scene.feed().await, ["z", "original"]);
}

#[tokio::test]
async fn a_repost_that_the_reader_is_not_shown_makes_no_other_a_repeat() {
    let scene = Scene::new().await;
    for (hours, user) in (1..).zip(["stranger", "x", "y", "z"]) {
        scene.repost(user, hours * HOUR).await;
    }
    assert_eq!(scene.feed().await, ["x"]);
    scene.server.relate("r", "mutes", "x").await;
    assert_eq!(scene.feed().await, ["y"]);
    scene.server.put_json("/v1/users/r/following/y", json!({"reposts": false})).await.is(204);
    assert_eq!(scene.feed().await, ["z"]);
}

#[tokio::test]
async fn the_rule_against_repeats_takes_no_notice_of_unseen() {
    let Scene { server, .. } = Scene::new().await;
    server.repost("x", "x", "original").await;
    server.repost("y", "y", "original").await;
    server.post("/v1/users/r/seen", json!({"posts": ["x"]})).await.is(204);
    assert_eq!(server.feed_with("r", "unseen=true").await, NOTHING);
}

#[tokio::test]
async fn the_rule_against_repeats_counts_all_posts_up_to_the_walks_head_and_none_after() {
    let scene = Scene::new().await;
    let server = &scene.server;
    scene.repost("y", 2 * HOUR).await;
    server.publish("z", "top").await;
    let first = server.page("r", "limit=1").await;
    scene.repost("x", HOUR).await;
    scene.repost("z", 3 * HOUR).await;
    assert_eq!(ids(&server.page("r", &cursor(&first)).await), ["y"]);
    assert_eq!(server.feed_with("r", &since(&first)).await, ["x"]);
    assert_eq!(scene.feed().await, ["top", "x"]);
}

#[tokio::test]
async fn a_repost_among_thousands_by_strangers_is_still_judged_exactly() {
    let scene = Scene::new().await;
    scene.repost("x", HOUR).await;
    let at = time(scene.written_at + 2 * HOUR);
    let repost = |n| json!({"author": format!("s{n}"), "repost_of": "original", "created_at": at});
    for first in (0..2500).step_by(500) {
        scene.server.batch("posts", (first..first + 500).map(repost)).await;
    }
    scene.repost("y", 3 * HOUR).await;
    assert_eq!(scene.feed().await, ["x"]);
}

#[tokio::test]
async fn repeats_of_a_much_reposted_post_are_judged_as_the_plain_rule_does_across_dates() {
    use rand::{RngExt, SeedableRng};
    let scene = Scene::new().await;
    let mut random = rand::rngs::StdRng::seed_from_u64(7);
    // Clumps, with gaps of about a day between them. Most are hidden, so that a first load settles nothing.
    let (mut at, mut reposts) = (scene.written_at, Vec::new());
    for n in 0..400 {
        at += if n % 60 == 59 { DAY + random.random_range(-3..3) * HOUR } else { random.random_range(0..2) };
        reposts.push((format!("r{n}"), at, random.random_bool(0.06)));
    }
    let request = |(id, at, is_public): &(String, i64, bool)| {
        let audience = if *is_public { json!({"to": "public"}) } else { json!({"to": "only", "only": []}) };
        json!({"id": id, "author": id, "repost_of": "original", "created_at": time(*at), "audience": audience})
    };
    scene
        .server
        .batch("follows", reposts.iter().map(|(id, ..)| json!({"follower": "r", "followee": id})))
        .await;
    scene.server.batch("posts", reposts.iter().map(request)).await;

    let public: Vec<_> = reposts.iter().filter(|(.., is_public)| *is_public).collect();
    let is_first = |n: &usize| public[..*n].iter().all(|earlier| public[*n].1 - earlier.1 > DAY);
    let expected: Vec<_> = (0..public.len()).rev().filter(is_first).map(|n| public[n].0.clone()).collect();
    assert!((2..7).contains(&expected.len()), "some gaps must be over a day and some under: {expected:?}");
    assert_eq!(scene.feed().await, expected);
}

#[tokio::test]
async fn following_again_forgets_that_reposts_were_muted() {
    let server = TestServer::start().await;
    server.publish("ada", "original").await;
    server.repost("bo", "repost", "original").await;
    assert_eq!(server.feed("r").await, NOTHING);
    server.put_json("/v1/users/r/following/bo", json!({"reposts": false})).await.is(204);
    assert_eq!(server.feed("r").await, NOTHING);
    server.unfollow("r", "bo").await;
    server.follow("r", "bo").await;
    assert_eq!(server.feed("r").await, ["repost"]);
}

#[tokio::test]
async fn a_quote_of_a_muted_user_is_left_out_and_so_is_whatever_would_show_it() {
    let server = TestServer::start().await;
    server.follow("r", "a").await;
    server.publish("b", "muted").await;
    server.publish_with("a", "quote", json!({"text": "Look", "repost_of": "muted"})).await;
    server.publish_with("c", "others-quote", json!({"text": "Look", "repost_of": "muted"})).await;
    server.repost("a", "repost-of-quote", "others-quote").await;
    server.publish("a", "plain").await;
    server.relate("r", "mutes", "b").await;
    assert_eq!(server.feed("r").await, ["plain"]);
    assert_eq!(
        server.get("/v1/users/r/feed/explain?post=quote").await.is(200)["reason"],
        "original_author_muted"
    );
    assert_eq!(server.get("/v1/check?user=r").await.is(200)["verdict"], "same");
}

#[tokio::test]
async fn explain_does_not_say_that_the_feed_has_an_earlier_copy_when_that_is_a_repeat_too() {
    let server = TestServer::start().await;
    server.publish_with("z", "p", json!({"created_at": ago(100 * HOUR)})).await;
    for (author, hours) in [("a", 70), ("b", 50), ("c", 30)] {
        server.follow("r", author).await;
        server.publish_with(author, author, json!({"repost_of": "p", "created_at": ago(hours * HOUR)})).await;
    }
    assert_eq!(server.feed("r").await, ["a"]);
    let explanation = server.get("/v1/users/r/feed/explain?post=c").await.is(200);
    assert_eq!(explanation["reason"], "repeat");
    assert!(
        explanation["detail"].as_str().unwrap().contains("may be left out as a repeat too"),
        "{explanation}"
    );
}
