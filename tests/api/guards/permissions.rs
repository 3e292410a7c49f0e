//! Who may call each route of the OpenAPI document.

use serde_json::{Value, json};

use super::{Route, routes};
use crate::support::{Client, KEY, TestServer, field};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    Anyone,
    AnyToken,
    /// A token of `ada`.
    Reader,
    /// A token of `ada` with the scope `write`.
    Writer,
    Key,
}

/// The rule for a route, and a request to it that concerns `ada` and her things.
fn classify(route: &Route) -> (Access, String, Value) {
    use Access::*;
    let none = Value::Null;
    let (access, values, query, body): (_, &[&str], _, _) = match (&*route.method, &*route.path) {
        ("GET", "/healthz" | "/readyz" | "/openapi.json" | "/docs") => (Anyone, &[], "", none),
        ("GET", "/metrics" | "/v1/dump" | "/v1/stats" | "/v1/check") => (Key, &[], "", none),
        ("GET", "/v1/events") => (Key, &[], "", none),
        ("POST", "/v1/dump") => (Key, &[], "", none),
        ("POST", "/v1/batch") => (Key, &[], "", json!({"posts": [{"author": "ada"}]})),
        ("GET", "/v1/users/{}/feed/explain" | "/v1/users/{}/feed/explanations") => {
            (Key, &["ada"], "?post=adas", none)
        }
        ("GET", "/v1/users/{}" | "/v1/users/{}/posts") => (AnyToken, &["ada"], "", none),
        ("GET", "/v1/posts") => (AnyToken, &[], "?id=adas", none),
        ("GET", "/v1/posts/{}" | "/v1/posts/{}/reactions" | "/v1/posts/{}/comments") => {
            (AnyToken, &["adas"], "", none)
        }
        (
            "GET",
            "/v1/users/{}/feed"
            | "/v1/users/{}/feed/live"
            | "/v1/users/{}/discover"
            | "/v1/users/{}/for-you"
            | "/v1/users/{}/following"
            | "/v1/users/{}/followers"
            | "/v1/users/{}/friends"
            | "/v1/users/{}/blocks"
            | "/v1/users/{}/mutes"
            | "/v1/users/{}/marker",
        ) => (Reader, &["ada"], "", none),
        ("PUT", "/v1/users/{}") => (Writer, &["ada"], "", json!({"name": "Changed"})),
        ("DELETE", "/v1/users/{}") => (Writer, &["ada"], "", none),
        ("PUT", "/v1/users/{}/following/{}" | "/v1/users/{}/blocks/{}" | "/v1/users/{}/mutes/{}") => {
            (Writer, &["ada", "eve"], "", none)
        }
        ("DELETE", "/v1/users/{}/following/{}" | "/v1/users/{}/mutes/{}") => {
            (Writer, &["ada", "bo"], "", none)
        }
        ("DELETE", "/v1/users/{}/blocks/{}") => (Writer, &["ada", "troll"], "", none),
        ("POST", "/v1/users/{}/seen") => (Writer, &["ada"], "", json!({"posts": ["adas"]})),
        ("PUT", "/v1/users/{}/marker") => (Writer, &["ada"], "", json!({"post": "bos"})),
        ("POST", "/v1/posts") => (Writer, &[], "", json!({"author": "ada"})),
        ("PATCH", "/v1/posts/{}") => (Writer, &["adas"], "", json!({"text": "Changed"})),
        ("DELETE", "/v1/posts/{}") => (Writer, &["adas"], "", none),
        ("PUT", "/v1/posts/{}/reactions/{}/{}") => (Writer, &["adas", "love", "ada"], "", none),
        ("DELETE", "/v1/posts/{}/reactions/{}/{}") => (Writer, &["adas", "like", "ada"], "", none),
        ("POST", "/v1/posts/{}/comments") => (Writer, &["adas"], "", json!({"author": "ada", "text": "Hi"})),
        ("DELETE", "/v1/comments/{}") => (Writer, &["adas-comment"], "", none),
        ("DELETE", "/v1/users/{}/tokens") => (Key, &["bo"], "", none),
        _ => classify_community(route),
    };
    (access, route.filled(values) + query, body)
}

/// `ada` owns the public group `club`.
fn classify_community(route: &Route) -> (Access, &'static [&'static str], &'static str, Value) {
    use Access::*;
    let none = Value::Null;
    match (&*route.method, route.path.trim_start_matches("/v1/")) {
        ("GET", "groups/{}" | "groups/{}/members" | "groups/{}/posts") => (AnyToken, &["club"], "", none),
        ("GET", "groups/{}/requests") => (Reader, &["club"], "", none),
        ("PUT", "groups/{}") => (Writer, &["club"], "", json!({"name": "Changed"})),
        ("DELETE", "groups/{}") => (Writer, &["club"], "", none),
        ("PUT" | "DELETE", "groups/{}/members/{}") => (Writer, &["club", "asker"], "", none),
        ("GET", "topics" | "topics/{}/posts") => (AnyToken, &["run"], "", none),
        ("GET", "users") => (AnyToken, &[], "?id=ada", none),
        ("GET", "users/{}/suggestions") => (Reader, &["ada"], "", none),
        ("GET", "users/{}/relations") => (Reader, &["ada"], "?id=bo", none),
        ("GET", "users/{}/groups" | "users/{}/topics" | "users/{}/bookmarks" | "users/{}/requests") => {
            (Reader, &["ada"], "", none)
        }
        ("GET", path) if path.starts_with("users/{}/lists") => (Reader, &["ada", "l"], "", none),
        ("PUT", "users/{}/lists/{}") => (Writer, &["ada", "l"], "", json!({"name": "Changed"})),
        ("PUT" | "DELETE", path) if path.starts_with("users/{}/lists/") => {
            (Writer, &["ada", "l", "club"], "", none)
        }
        ("PUT" | "DELETE", "users/{}/topics/{}") => (Writer, &["ada", "run"], "", none),
        ("PUT" | "DELETE", "users/{}/bookmarks/{}" | "users/{}/less/{}") => {
            (Writer, &["ada", "bos"], "", none)
        }
        ("PUT" | "DELETE", "users/{}/requests/{}") => (Writer, &["ada", "asker"], "", none),
        ("DELETE", "users/{}/followers/{}") => (Writer, &["ada", "fan"], "", none),
        ("GET", "comments/{}" | "comments/{}/replies" | "comments/{}/reactions") => {
            (AnyToken, &["adas-comment"], "", none)
        }
        ("PATCH", "comments/{}") => (Writer, &["adas-comment"], "", json!({"text": "Changed"})),
        ("PUT" | "DELETE", "comments/{}/reactions/{}/{}") => {
            (Writer, &["adas-comment", "like", "ada"], "", none)
        }
        _ => classify_notifications(route),
    }
}

fn classify_notifications(route: &Route) -> (Access, &'static [&'static str], &'static str, Value) {
    use Access::*;
    let none = Value::Null;
    match (&*route.method, route.path.trim_start_matches("/v1/")) {
        ("GET", "users/{}/feed/changes") => (Reader, &["ada"], "?since=FEED_HEAD", none),
        ("GET", path) if path.starts_with("users/{}/notifications") => {
            (Reader, &["ada", "NOTIFICATION"], "", none)
        }
        ("POST", "users/{}/notifications/seen" | "users/{}/notifications/read") => {
            (Writer, &["ada"], "", json!({"head": "LIST_HEAD"}))
        }
        ("PUT", "users/{}/notifications/settings") => (Writer, &["ada"], "", json!({"off": ["follow"]})),
        ("POST", "notifications") => (Key, &[], "", json!({"to": ["ada"], "kind": "prize"})),
        ("DELETE", "notifications/{}") => (Key, &["notice"], "", none),
        _ => classify_moderation(route),
    }
}

fn classify_moderation(route: &Route) -> (Access, &'static [&'static str], &'static str, Value) {
    use Access::*;
    let none = Value::Null;
    match (&*route.method, route.path.trim_start_matches("/v1/")) {
        ("GET", "users/{}/muted-words" | "users/{}/export") => (Reader, &["ada"], "", none),
        ("PUT" | "DELETE", "users/{}/muted-words/{}") => (Writer, &["ada", "word"], "", none),
        ("POST", "reports") => (Writer, &[], "", json!({"reporter": "ada", "post": "bos"})),
        ("GET", "reports" | "reports/{}") => (Key, &["report"], "", none),
        ("PATCH", "reports/{}") => (Key, &["report"], "", json!({"state": "closed"})),
        (method, path) => panic!("{method} {path} is new: say here who may call it"),
    }
}

/// What the server chooses, by the words that stand for it in the requests above.
struct Chosen([(&'static str, Value); 3]);

impl Chosen {
    async fn by(server: &Client) -> Chosen {
        let (feed, list) =
            (server.page("ada", "").await, server.get("/v1/users/ada/notifications").await.is(200));
        let id = list["items"][0]["id"].clone();
        Chosen([
            ("FEED_HEAD", feed["head"].clone()),
            ("LIST_HEAD", list["head"].clone()),
            ("NOTIFICATION", id),
        ])
    }

    fn classify(&self, route: &Route) -> (Access, String, Value) {
        let (access, path, body) = classify(route);
        let fill = |text: String| {
            self.0.iter().fold(text, |text, (word, value)| text.replace(word, value.as_str().unwrap()))
        };
        (access, fill(path), serde_json::from_str(&fill(body.to_string())).unwrap())
    }
}

async fn ada_and_her_things() -> TestServer {
    let server = TestServer::start().await;
    server.befriend("ada", "bo").await;
    server.follow("eve", "ada").await;
    server.relate("ada", "mutes", "bo").await;
    server.relate("ada", "blocks", "troll").await;
    server.publish("ada", "adas").await;
    server.publish("bo", "bos").await;
    server.react("adas", "like", "ada").await;
    server.comment("adas", "ada", "adas-comment").await;
    server.put_json("/v1/users/ada/marker", json!({"post": "adas"})).await.is(204);
    let things = json!({
        "groups": [{"id": "club", "visibility": "public", "join": "request"}],
        "members": [{"group": "club", "user": "ada", "role": "owner"}, {"group": "club", "user": "bo"}],
        "follows": [{"follower": "fan", "followee": "ada"}],
        "lists": [{"owner": "ada", "id": "l"}],
    });
    server.post("/v1/batch", things).await.is(200);
    server.as_user("asker").put("/v1/groups/club/members/asker").await.is(202);
    server.put_json("/v1/users/ada", json!({"private": true})).await.is(200);
    server.put("/v1/users/asker/following/ada").await.is(202);
    server.put_json("/v1/users/ada", json!({"private": false})).await.is(200);
    server.post("/v1/notifications", json!({"id": "notice", "to": ["ada"], "kind": "prize"})).await.is(201);
    server.post("/v1/reports", json!({"id": "report", "reporter": "ada", "user": "bo"})).await.is(201);
    server
}

/// Everything that one of the requests could change.
async fn state(server: &Client) -> Vec<Value> {
    let mut state = vec![];
    let own = "following followers blocks mutes marker feed?unseen=true requests topics bookmarks lists \
               lists/l/users lists/l/topics lists/l/groups notifications notifications/settings muted-words";
    let others = ["users/ada", "groups/club", "groups/club/requests", "comments/adas-comment", "reports"];
    for path in own.split(' ').map(|path| format!("users/ada/{path}")).chain(others.map(String::from)) {
        let mut body = server.get(&format!("/v1/{path}")).await.is(200);
        body["head"].take();
        state.push(body);
    }
    state
}

/// Does not wait for the body, which may be a stream.
async fn status(client: &Client, method: &str, path: &str, body: &Value) -> u16 {
    let request = client.request(method, path);
    let request = if body.is_null() { request } else { request.json(body) };
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn every_route_refuses_those_who_may_not_call_it_and_changes_nothing() {
    use Access::*;
    let server = ada_and_her_things().await;
    let (before, chosen) = (state(&server).await, Chosen::by(&server).await);
    let callers = [
        ("nobody", server.anonymous(), 401, &[AnyToken, Reader, Writer, Key][..]),
        ("a wrong key", server.with_bearer(&KEY[..KEY.len() - 1]), 401, &[AnyToken, Reader, Writer, Key]),
        ("a stranger", server.as_user("eve"), 403, &[Reader, Writer, Key]),
        ("a friend", server.as_user("bo"), 403, &[Reader, Writer, Key]),
        ("a namesake", server.as_user("Ada"), 403, &[Reader, Writer, Key]),
        ("ada, reading", server.as_reader("ada"), 403, &[Writer, Key]),
        ("ada, writing", server.as_user("ada"), 403, &[Key]),
    ];
    for route in routes(&server).await {
        let (access, path, body) = chosen.classify(&route);
        for (name, caller, refusal, _) in callers.iter().filter(|caller| caller.3.contains(&access)) {
            let status = status(caller, &route.method, &path, &body).await;
            assert_eq!(status, *refusal, "{} {path} by {name}", route.method);
        }
    }
    assert_eq!(state(&server).await, before);
}

/// Without this, the refusals above could be those of requests that nobody can make.
#[tokio::test]
async fn every_route_serves_the_least_caller_who_may_call_it() {
    let server = ada_and_her_things().await;
    let (mut routes, chosen) = (routes(&server).await, Chosen::by(&server).await);
    // What would spoil later requests comes last.
    let spoils = [
        "/v1/users/{}/blocks/{}",
        "/v1/users/{}/lists/{}",
        "/v1/groups/{}",
        "/v1/comments/{}",
        "/v1/posts/{}",
        "/v1/users/{}",
    ];
    routes.sort_by_key(|route| {
        (route.method != "GET", route.method == "DELETE", spoils.iter().position(|path| *path == route.path))
    });
    for route in routes {
        let (access, path, body) = chosen.classify(&route);
        let caller = match access {
            Access::Anyone => server.anonymous(),
            Access::AnyToken => server.as_reader("eve"),
            Access::Reader => server.as_reader("ada"),
            Access::Writer => server.as_user("ada"),
            Access::Key => server.client.clone(),
        };
        let status = status(&caller, &route.method, &path, &body).await;
        // Only an empty server takes a dump.
        let is_served = (200..300).contains(&status) || path == "/v1/dump" && status == 409;
        assert!(is_served, "{} {path} by {access:?}: {status}", route.method);
    }
}

#[tokio::test]
async fn a_token_cannot_look_through_another_users_eyes() {
    let server = ada_and_her_things().await;
    let routes: Vec<_> = routes(&server).await.into_iter().filter(|route| route.takes("viewer")).collect();
    assert!(routes.len() >= 5);
    for route in routes {
        let path = classify(&route).1;
        let joint = if path.contains('?') { '&' } else { '?' };
        server.as_user("eve").get(&format!("{path}{joint}viewer=ada")).await.problem(403);
    }
    let posts = server.as_reader("eve").get("/v1/users/ada/posts").await.is(200);
    assert_eq!(
        (field(&posts, "author"), &posts["items"][0]["own_reactions"]),
        (vec!["ada".into()], &json!([]))
    );
}
