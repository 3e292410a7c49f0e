//! External sources of candidates.

use std::sync::Arc;

use axum::{Json, Router, routing::post};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{configured, discover::PATIENT, likes, recommended, scorer::serve};
use crate::support::{Setup, eventually, field, ids};

/// A source that keeps its requests, and whose answer a test can change.
#[derive(Clone)]
struct Source {
    answer: Arc<Mutex<Value>>,
    requests: Arc<Mutex<Vec<Value>>>,
}

/// Gives its table of the config file too.
async fn source(name: &str, answer: Value) -> (Source, String) {
    let source = Source { answer: Arc::new(Mutex::new(answer)), requests: Arc::default() };
    let Source { answer, requests } = source.clone();
    let handler = async move |Json(request): Json<Value>| {
        requests.lock().push(request);
        Json(answer.lock().clone())
    };
    let url = serve(Router::new().route("/score", post(handler))).await;
    (source, format!("[sources.{name}]\nurl = '{url}'\ndeadline = '10s'\n"))
}

fn offering(ids: &[&str]) -> Value {
    json!({"candidates": ids.iter().map(|id| json!({"id": id})).collect::<Value>()})
}

#[tokio::test]
async fn a_source_is_told_of_public_engagements_and_its_scores_order_its_posts() {
    let answer = json!({"candidates": [{"id": "b", "score": 0.25}, {"id": "a", "score": 7}, {"id": "c", "score": 0.125}]});
    let (source, table) = source("near", answer).await;
    let toml = format!("rankings.x.formula = '-reason.near'\n{PATIENT}{table}quota = 2");
    let server = configured(&Setup::new(), &toml).await;
    for post in ["a", "b", "c", "first", "second", "other"] {
        server.publish(post, post).await;
    }
    server.publish_with("r", "secret", json!({"audience": {"to": "friends"}})).await;
    likes(&server, "r", ["second", "secret", "first"]).await;

    let page = server.get("/v1/users/r/discover?explain=true&limit=3").await.is(200);
    assert_eq!(source.requests.lock()[0], json!({"reader": "r", "engaged": ["first", "second"], "limit": 4}));
    assert_eq!(ids(&page), ["a", "b", "other"]);
    assert_eq!(field(&page, "reason"), ["near", "near", "recent"]);
    let similarity = |index: usize| &page["items"][index]["ranking"]["features"]["similarity"];
    assert_eq!([similarity(0), similarity(1)], [1.0, 0.25]);
    assert_eq!(recommended(&server, "r", "discover?rank=x").await, ["other", "c", "b", "a"]);
    // The quota is for one window, and the next brings the rest.
    assert_eq!(recommended(&server, "r", "for-you?reasons=near").await, ["secret", "a", "b", "c"]);
    let asked = source.requests.lock().len();
    recommended(&server, "r", "discover?reasons=recent,trending").await;
    assert_eq!(source.requests.lock().len(), asked);
}

#[tokio::test]
async fn what_a_source_offers_passes_every_rule() {
    let unfit =
        "friends excepted in-club of-shy blocker muted r pal repost deleted seen liked less erased unknown";
    let unfit: Vec<_> = unfit.split(' ').chain(["", "\u{0}"]).collect();
    let (_, table) = source("x", offering(&[&unfit[..], &["fit", "fit"]].concat())).await;
    let server = configured(&Setup::new(), &format!("{PATIENT}{table}")).await;
    for post in "fit blocker muted r pal deleted seen liked less erased".split(' ') {
        server.publish(post, post).await;
    }
    server.put_json("/v1/groups/club", json!({})).await.is(200);
    server.put("/v1/groups/club/members/far").await.is(204);
    server.publish_with("far", "in-club", json!({"group": "club"})).await;
    server.publish_with("far", "friends", json!({"audience": {"to": "friends"}})).await;
    server.publish_with("far", "excepted", json!({"audience": {"to": "public", "except": ["r"]}})).await;
    server.repost("far", "repost", "fit").await;
    server.publish("shy", "of-shy").await;
    server.put_json("/v1/users/shy", json!({"private": true})).await.is(200);
    server.relate("blocker", "blocks", "r").await;
    for (relation, other) in [("mutes", "muted"), ("following", "pal"), ("less", "less")] {
        server.relate("r", relation, other).await;
    }
    server.delete_post("deleted").await;
    server.post("/v1/users/r/seen", json!({"posts": ["seen"]})).await.is(204);
    server.react("liked", "like", "r").await;
    server.delete("/v1/users/erased").await.ok();
    assert_eq!(recommended(&server, "r", "discover?reasons=x").await, ["fit"]);
}

#[tokio::test]
async fn a_late_or_nonsensical_source_is_left_out_then_left_alone_and_used_again_once_it_is_well() {
    let (source, table) = source("x", json!({"candidates": ["p"]})).await;
    let late = serve(Router::new().route("/score", post(std::future::pending::<()>))).await;
    let server = configured(&Setup::new(), &format!("{PATIENT}{table}[sources.late]\nurl = '{late}'")).await;
    server.publish("p", "p").await;
    let page = async |reasons: &str| {
        let page = server.get(&format!("/v1/users/r/for-you?reasons={reasons},recent")).await.is(200);
        json!([field(&page, "reason"), page["degraded"]])
    };
    assert_eq!(page("late").await, json!([["recent"], true]));
    eventually("the cause is logged", async || server.output().contains("late failed: no answer within"))
        .await;
    for _ in 0..30 {
        assert_eq!(page("x").await, json!([["recent"], true]));
    }
    assert!((5..30).contains(&source.requests.lock().len()));
    *source.answer.lock() = offering(&["p"]);
    eventually("it is used again", async || page("x").await == json!([["x"], false])).await;
}
