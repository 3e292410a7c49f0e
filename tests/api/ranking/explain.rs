//! `explain=true`, and `keep_if`.

use serde_json::{Value, json};

use super::{
    after, configured,
    discover::PATIENT,
    fill, like, recommended,
    scorer::{Scripted, broken, oldest_first, ranking},
    single,
};
use crate::support::{HOUR, Setup, ids};

fn rankings(walk: &Value, name: &str) -> Value {
    walk.as_array().unwrap().iter().map(|item| item["ranking"][name].clone()).collect()
}

#[tokio::test]
async fn the_key_is_told_each_items_score_features_source_and_the_rule_that_moved_it() {
    let toml = format!("rankings.x.formula = 'data.score + reactions.like'\n{PATIENT}");
    let server = configured(&Setup::new(), &toml).await;
    server.follow("r", "a").await;
    for (id, score) in [("a0", 9), ("a1", 8), ("a2", 7)] {
        server.publish_with("a", id, json!({"data": {"score": score}})).await;
    }
    single(&server, "b", HOUR, json!({"data": {"score": 1}})).await;
    like(&server, "b", 2).await;
    server.publish("far", "far").await;

    for limit in [1, 20] {
        let walk = server.walk(&format!("/v1/users/r/feed?rank=x&explain=true&limit={limit}")).await;
        assert_eq!(ids(&walk), ["a0", "a1", "b", "a2"]);
        assert_eq!(rankings(&walk, "score"), json!([9.0, 8.0, 3.0, 7.0]));
        assert_eq!(rankings(&walk, "moved_by"), json!([null, null, "author_run", "author_run"]));
        let mut features = walk[2]["ranking"]["features"].clone();
        assert!((1.0..1.1).contains(&features["age_hours"].take().as_f64().unwrap()));
        let expected = json!({
            "age_hours": null, "reactions": 2.0, "comments": 0.0, "affinity": 0.0, "interest": 0.0, "similarity": 0.0,
            "popularity": 0.0, "less": 0.0, "is_own": 0.0, "is_friend": 0.0, "is_repost": 0.0, "is_seen": 0.0,
            "data.score": 1.0, "reactions.like": 2.0,
        });
        assert_eq!(features, expected);
    }
    let walk = server.walk("/v1/users/r/for-you?rank=x&explain=true&limit=2").await;
    assert_eq!(ids(&walk), recommended(&server, "r", "for-you?rank=x").await);
    assert_eq!(
        rankings(&walk, "source"),
        json!(["following", "recent", "following", "following", "following"])
    );

    for path in ["feed?rank=x&", "discover?", "for-you?"] {
        let path = format!("/v1/users/r/{path}explain=");
        server.as_user("r").get(&format!("{path}true")).await.problem(403);
        assert!(
            server.as_user("r").get(&format!("{path}false")).await.is(200)["items"][0]["ranking"].is_null()
        );
    }
    let plain = server.page("r", "rank=x&limit=1").await;
    server.get(&after("/v1/users/r/feed?rank=x&explain=true", &plain)).await.bad_input("cursor");
}

#[tokio::test]
async fn keep_if_drops_posts_from_every_ranked_feed_and_pages_stay_full() {
    let keep = "keep_if = 'data.spam == 0'";
    let toml =
        format!("rankings.personal = {{{keep}}}\nrankings.top = {{{keep}, candidates = 8}}\n{PATIENT}");
    let server = configured(&Setup::new(), &toml).await;
    fill(&server, "good", 2, HOUR).await;
    server.follow("r", "spammer").await;
    server.publish("far", "far").await;
    let spam = |n| json!({"author": if n % 2 == 0 { "spammer".into() } else { format!("s{n}") }, "data": {"spam": true}});
    server.batch("posts", (0..600).map(spam)).await;
    for (path, kept) in [
        ("feed?rank=top", &["good0", "good1"][..]),
        ("discover", &["far"]),
        ("for-you", &["good0", "far", "good1"]),
    ] {
        let page = server.get(&format!("/v1/users/r/{path}")).await.is(200);
        assert_eq!((json!(ids(&page)), &page["next"]), (json!(kept), &json!(null)), "{path}");
    }
}

#[tokio::test]
async fn what_keep_if_drops_reaches_no_scorer_and_stays_out_when_the_scorer_fails() {
    let (scorer, url) = Scripted::start(oldest_first).await;
    let (_, dead) = Scripted::start(broken).await;
    let toml = [ranking("x", &url), ranking("dead", &dead)].map(|table| table + "keep_if = 'reactions'\n");
    let server = configured(&Setup::new(), &toml.concat()).await;
    fill(&server, "a", 3, 0).await;
    for post in ["a0", "a2"] {
        like(&server, post, 1).await;
    }
    assert_eq!(server.feed_with("r", "rank=x").await, ["a2", "a0"]);
    assert_eq!(ids(&scorer.requests.lock()[0]["candidates"]), ["a0", "a2"]);
    let page = server.page("r", "rank=dead&explain=true").await;
    assert_eq!((json!(ids(&page)), &page["degraded"]), (json!(["a0", "a2"]), &json!(true)));
    assert_eq!(rankings(&page["items"], "score"), json!([null, null]));
}
