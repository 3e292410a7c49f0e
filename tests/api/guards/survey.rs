//! Asks every GET route of the OpenAPI document about everything that the leak tests name.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Route, routes};
use crate::support::{Client, Reply, encode};

/// The posts `secret0` and on.
pub const SECRETS: usize = 8;

/// What may follow this segment of a path. All that `eve` must not learn has `secret` in its name.
fn names(segment: &str) -> Vec<String> {
    let (numbered, others): (_, &[&str]) = match segment {
        "users" => (0, &["eve", "ada", "pal", "blocker", "shy"]),
        "posts" => (SECRETS, &["secret3-repost", "secret4-repost", "open-ada", "open-circle", "open-pal"]),
        "comments" => (0, &["secret0-comment", "secret1-comment", "secret-comment", "open-comment"]),
        "groups" => (0, &["club", "park", "secret-group"]),
        "topics" => (0, &["run", "secret-topic"]),
        "lists" => (0, &["all"]),
        "notifications" | "reports" => (0, &["unknown"]),
        _ => panic!("/{segment} is new: say here what may follow it"),
    };
    (0..numbered).map(|n| format!("secret{n}")).chain(others.iter().map(|name| name.to_string())).collect()
}

fn paths(route: &Route) -> Vec<String> {
    let segments: Vec<_> = route.path.split('/').collect();
    let mut paths = vec![route.path.clone()];
    for pair in segments.windows(2).filter(|pair| pair[1] == "{}") {
        let fill = |path: &String| {
            names(pair[0]).iter().map(|name| path.replacen("{}", name, 1)).collect::<Vec<_>>()
        };
        paths = paths.iter().flat_map(fill).collect();
    }
    paths
}

fn queries(route: &Route) -> Vec<String> {
    let fixed = "rank=top&limit=3 unseen=true kinds=post viewer=pal limit=2 post=secret0 expand=author \
                 expand=author,comments,reactions at=secret0 at=secret1 at=open-pal&limit=1 at_marker=true&limit=1 \
                 before=2100-01-01T00:00:00Z order=top&limit=1 top_level=true changes=true";
    let taken = fixed.split(' ').filter(|query| route.takes(query.split('=').next().unwrap()));
    let mut queries: Vec<_> = taken.chain([""]).map(String::from).collect();
    if route.takes("id") {
        let ids = names(route.path.split('/').nth(2).unwrap());
        let ids: String = ids.iter().map(|id| format!("id={id}&")).collect();
        queries = queries.iter().map(|query| format!("{ids}{query}")).collect();
    }
    queries
}

/// Blanks what differs between any two reads.
pub fn steady(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| !["head", "request_id"].contains(&name.as_str()));
        for name in ["next", "previous"] {
            fields.entry(name).and_modify(|cursor| *cursor = cursor.is_string().into());
        }
    }
    body
}

/// What one caller was told.
#[derive(Default)]
pub struct Survey {
    /// The status and body of each request, and of each later page of its walk.
    pub answers: BTreeMap<String, Vec<(u16, Value)>>,
    /// Requests for what has come since.
    polls: Vec<String>,
    streams: Vec<reqwest::Response>,
}

impl Survey {
    /// It leaves out a user's export, which has all that they did, even to what they no longer see.
    pub async fn of(caller: &Client) -> Survey {
        let mut survey = Survey::default();
        let routes = routes(caller).await;
        for route in routes.iter().filter(|route| {
            route.method == "GET" && !["/openapi.json", "/v1/users/{}/export"].contains(&route.path.as_str())
        }) {
            for path in paths(route) {
                for query in queries(route) {
                    survey.ask(caller, route, &path, &query).await;
                }
            }
        }
        survey
    }

    async fn ask(&mut self, caller: &Client, route: &Route, path: &str, query: &str) {
        let request = format!("{path}?{query}");
        let response = caller.request("GET", &request).send().await.unwrap();
        if response.headers().get("content-type").is_some_and(|kind| kind == "text/event-stream") {
            return self.streams.push(response);
        }
        let first = Reply::read(request.clone(), response).await.unwrap();
        if let Some(head) = first.body["head"].as_str().filter(|_| query.is_empty() && route.takes("since")) {
            self.polls.push(format!("{path}?since={}", encode(head)));
        }
        // A cursor takes the place of `at` and `at_marker`.
        let filters: Vec<_> = query.split('&').filter(|filter| !filter.starts_with("at")).collect();
        let mut pages = vec![first.clone()];
        for way in ["next", "previous"] {
            let mut cursor = first.body[way].clone();
            while let Some(text) = cursor.as_str() {
                let page = caller.get(&format!("{path}?{}&cursor={}", filters.join("&"), encode(text))).await;
                assert!(page.succeeded() && pages.len() < 100, "{page}");
                cursor = page.body[way].clone();
                pages.push(page);
            }
        }
        for page in &pages {
            assert!(page.status < 500 && !(page.succeeded() && page.text.contains("secret")), "{page}");
        }
        self.answers
            .insert(request, pages.into_iter().map(|page| (page.status, steady(page.body))).collect());
    }

    /// How many requests were answered with this text.
    pub fn mentions(&self, text: &str) -> usize {
        self.answers
            .values()
            .filter(|pages| pages.iter().any(|(_, body)| body.to_string().contains(text)))
            .count()
    }

    /// The caller gets the same answers now, and no poll brings anything.
    pub async fn assert_unchanged(&self, caller: &Client, after: &str) {
        for (request, pages) in Survey::of(caller).await.answers {
            assert_eq!(pages, self.answers[&request], "{request} after {after}");
        }
        for poll in &self.polls {
            let reply = caller.get(poll).await;
            let is_empty =
                reply.body["items"].as_array().is_none_or(Vec::is_empty) && !reply.body["next"].is_string();
            assert!(reply.status < 500 && is_empty, "after {after}, {reply}");
        }
    }

    /// Reads each stream up to the post `the-end`.
    pub async fn assert_streams_kept_secrets(self) {
        assert!(!self.streams.is_empty());
        for mut stream in self.streams {
            let mut text = String::new();
            while !text.contains("the-end") {
                text +=
                    &String::from_utf8_lossy(&stream.chunk().await.unwrap().expect("the stream stays open"));
            }
            assert!(!text.contains("secret"), "{text}");
        }
    }
}
