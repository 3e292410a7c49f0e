//! External scorers: the example, and late, dead and nonsensical ones.

#[path = "../../../examples/scorer/scoring.rs"]
mod example;

use std::sync::Arc;

use axum::{
    Json, Router,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{after, command_with, configured, fill, like, single, sorted};
use crate::support::{HOUR, Process, Setup, eventually, ids};

pub async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/score", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// With a deadline that a loaded machine meets.
pub fn ranking(name: &str, url: &str) -> String {
    format!("[rankings.{name}]\nscorer = '{url}'\ndeadline = '10s'\ncandidates = 16\n")
}

type Answer = fn(&[Value]) -> Response;

/// A scorer that keeps its requests, and whose answer a test can change.
#[derive(Clone)]
pub struct Scripted {
    answer: Arc<Mutex<Answer>>,
    pub requests: Arc<Mutex<Vec<Value>>>,
}

impl Scripted {
    pub async fn start(answer: Answer) -> (Scripted, String) {
        let scorer = Scripted { answer: Arc::new(Mutex::new(answer)), requests: Arc::default() };
        let Scripted { answer, requests } = scorer.clone();
        let handler = async move |Json(request): Json<Value>| {
            requests.lock().push(request.clone());
            answer.lock()(request["candidates"].as_array().unwrap())
        };
        (scorer, serve(Router::new().route("/score", post(handler))).await)
    }
}

fn scores(candidates: &[Value], score: impl Fn(&Value) -> Value) -> Response {
    Json(json!({"scores": candidates.iter().map(score).collect::<Value>()})).into_response()
}

pub fn oldest_first(candidates: &[Value]) -> Response {
    scores(candidates, |it| it["features"]["age_hours"].clone())
}

pub fn broken(_: &[Value]) -> Response {
    StatusCode::INTERNAL_SERVER_ERROR.into_response()
}

#[tokio::test]
async fn the_example_orders_a_feed_and_drops_spam_and_no_proxy_sees_it() {
    let toml = ranking("example", &serve(example::router()).await);
    let (mut command, storage) = command_with(&Setup::new(), &toml).await;
    let (proxy, proxy_url) = Scripted::start(oldest_first).await;
    command.env("http_proxy", proxy_url).env_remove("no_proxy").env_remove("NO_PROXY");
    let server = Process::launch(&mut command, &storage).await.unwrap();
    single(&server, "plain", HOUR, json!({"text": "Lunch."})).await;
    single(&server, "asker", 2 * HOUR, json!({"text": "Lunch?"})).await;
    single(&server, "spammer", 0, json!({"text": "Pills?", "data": {"spam": true}})).await;
    for path in ["r/feed", "new/discover"] {
        let page = server.get(&format!("/v1/users/{path}?rank=example")).await.is(200);
        assert_eq!((ids(&page), &page["degraded"]), (vec!["asker".into(), "plain".into()], &json!(false)));
    }
    assert!(proxy.requests.lock().is_empty());
}

#[tokio::test]
async fn a_scorer_is_sent_one_batch_for_a_window_with_each_item_and_its_features() {
    let (scorer, url) = Scripted::start(oldest_first).await;
    let server = configured(&Setup::new(), &ranking("x", &url)).await;
    assert!(server.feed_with("r", "rank=x").await.is_empty());
    single(&server, "a", HOUR, json!({"text": "\"}", "data": {"n": 1}})).await;
    single(&server, "b", 2 * HOUR, json!({})).await;
    like(&server, "a", 3).await;
    assert_eq!(server.feed_with("r", "rank=x&limit=1").await, ["b", "a"]);

    let [mut request] = scorer.requests.lock().clone().try_into().unwrap();
    assert_eq!(request["reader"], "r");
    let mut features = request["candidates"][0].as_object_mut().unwrap().remove("features").unwrap();
    assert_eq!(request["candidates"][0], server.page("r", "").await["items"][0]);
    assert!((1.0..1.1).contains(&features["age_hours"].take().as_f64().unwrap()));
    let expected = json!({"age_hours": null, "reactions": 3, "comments": 0, "affinity": 0,
                          "interest": 0, "similarity": 0, "popularity": 0, "less": 0,
                          "is_own": 0, "is_friend": 0, "is_repost": 0, "is_seen": 0});
    assert_eq!(features, expected);
}

#[tokio::test]
async fn a_late_dead_or_nonsensical_scorer_gives_the_chronological_feed_marked_as_degraded() {
    let nonsense: [Answer; 8] = [
        broken,
        |_| "<html>".into_response(),
        |_| r#"{"score": []}"#.into_response(),
        |all| oldest_first(&all[1..]),
        |all| scores(all, |_| "high".into()),
        |all| json!([vec![1; all.len()]]).to_string().into_response(),
        |all| format!(r#"{{"scores": [{}]}}"#, vec!["1e999"; all.len()].join(",")).into_response(),
        |all| Json(json!({"scores": vec![1; all.len()], "padding": "x".repeat(2 << 20)})).into_response(),
    ];
    let mut urls = vec![];
    for answer in nonsense {
        urls.push(Scripted::start(answer).await.1);
    }
    let (elsewhere, target) = Scripted::start(oldest_first).await;
    urls.push(serve(Router::new().route("/score", post(async move || Redirect::temporary(&target)))).await);
    // Bound, so that nothing else takes the port, but not listening.
    let dead = tokio::net::TcpSocket::new_v4().unwrap();
    dead.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    urls.push(format!("http://me:hunter2@{}/score", dead.local_addr().unwrap()));
    let late = serve(Router::new().route("/score", post(std::future::pending::<()>))).await;
    let toml: String = urls.iter().enumerate().map(|(n, url)| ranking(&format!("x{n}"), url)).collect();
    let server =
        configured(&Setup::new(), &format!("{toml}[rankings.x{}]\nscorer = '{late}'", urls.len())).await;
    fill(&server, "a", 30, 0).await;
    fill(&server, "b", 5, HOUR).await;

    for n in 0..=urls.len() {
        let pages = server.pages(&format!("/v1/users/r/feed?rank=x{n}&limit=9")).await;
        assert!(pages.iter().all(|page| page["degraded"] == true), "scorer {n}");
        assert_eq!(pages.iter().flat_map(ids).collect::<Vec<_>>(), server.feed("r").await, "scorer {n}");
    }
    assert!(elsewhere.requests.lock().is_empty());
    assert_eq!(server.metric("fanline_degraded_pages_total").await, 44.0);
    let page = server.get("/v1/users/new/discover?rank=x0&limit=3").await.is(200);
    assert_eq!((json!(ids(&page)), &page["degraded"]), (json!(["a0", "a1", "a2"]), &json!(true)));
    eventually("the cause is logged", async || server.output().contains("no answer within 100ms")).await;
    assert!(!server.output().contains("hunter2"));
}

#[tokio::test]
async fn a_failing_scorer_is_left_alone_and_used_again_once_it_is_well() {
    let (scorer, url) = Scripted::start(broken).await;
    let server = configured(&Setup::new(), &ranking("x", &url)).await;
    fill(&server, "a", 2, 0).await;
    for _ in 0..40 {
        assert_eq!(server.page("r", "rank=x").await["degraded"], true);
    }
    assert!((5..25).contains(&scorer.requests.lock().len()));
    *scorer.answer.lock() = oldest_first;
    eventually("it is used again", async || server.feed_with("r", "rank=x").await == ["a1", "a0"]).await;
}

#[tokio::test]
async fn a_scorer_that_dies_during_a_walk_costs_no_post_and_repeats_none() {
    let (scorer, url) = Scripted::start(oldest_first).await;
    let server = configured(&Setup::new(), &ranking("x", &url)).await;
    fill(&server, "a", 60, 0).await;
    fill(&server, "b", 30, HOUR).await;
    let mut pages = vec![server.page("r", "rank=x&limit=7").await];
    *scorer.answer.lock() = broken;
    while let Some(last) = pages.last().filter(|page| page["next"].is_string()) {
        pages.push(server.page("r", &after("rank=x&limit=7", last)).await);
    }
    assert_eq!((&pages[0]["degraded"], &pages[12]["degraded"]), (&json!(false), &json!(true)));
    assert_eq!(sorted(pages.iter().flat_map(ids).collect()), sorted(server.feed("r").await));
}

#[tokio::test]
async fn a_page_is_filled_from_further_windows_when_the_scorer_drops_whole_ones() {
    let (_, url) = Scripted::start(|all| scores(all, |it| json!((it["author"] == "b").then_some(1)))).await;
    let server = configured(&Setup::new(), &ranking("x", &url)).await;
    fill(&server, "b", 3, HOUR).await;
    for n in 0..12 {
        fill(&server, &format!("a{n}-"), 8, 0).await;
    }
    let page = server.page("r", "rank=x").await;
    assert_eq!((json!(ids(&page)), &page["next"]), (json!(["b0", "b1", "b2"]), &json!(null)));
}

#[tokio::test]
async fn large_posts_are_abridged_to_fit_a_batch_and_never_switch_the_scorer_off() {
    let (scorer, url) = Scripted::start(oldest_first).await;
    let server = configured(&Setup::new(), &ranking("x", &url).replace("= 16", "= 200")).await;
    let large = |n| json!({"id": n, "author": "big", "text": "é\n".repeat(20_000), "data": {"spam": true}});
    server.batch("posts", (0..20).map(|n| large(format!("big{n}")))).await;
    server.follow("fan", "big").await;
    assert_eq!(server.page("fan", "rank=x").await["degraded"], false);
    let request = scorer.requests.lock().remove(0);
    assert!(request["candidates"].to_string().len() <= 1 << 20);
    let candidates = request["candidates"].as_array().unwrap();
    let abridged: Vec<_> = candidates.iter().filter(|it| it["abridged"] == true).collect();
    assert_eq!((candidates.len(), abridged.len()), (20, 8));
    assert_eq!(abridged[0]["text"], "é\n".repeat(63) + "é");
    assert!(abridged[0]["data"]["spam"] == true && abridged[0]["features"].is_object());

    *scorer.answer.lock() = |all| if all.len() > 2 { broken(all) } else { oldest_first(all) };
    fill(&server, "a", 2, 0).await;
    for _ in 0..6 {
        assert_eq!(server.page("fan", "rank=x&limit=1").await["degraded"], true);
    }
    assert_eq!(server.feed_with("r", "rank=x").await, ["a1", "a0"]);
    assert_eq!(scorer.requests.lock().len(), 7);
}
