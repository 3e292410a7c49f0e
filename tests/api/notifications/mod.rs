//! Notifications, with the right answers written out.

mod crowds;
mod days;
mod erasure;
mod input;
mod kinds;
mod marks;
mod own;
mod walks;

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    contract::assert_has,
    support::{Client, DAY, HOUR, Setup, TestServer, encode, ids, now},
};

const NOTHING: [&str; 0] = [];
const ADAS: &str = "/v1/users/ada/notifications";

/// The database's clock stands at noon tomorrow, so that no test meets midnight by chance.
fn at_noon() -> Setup {
    let ahead = Duration::from_micros((DAY - now() % DAY + 12 * HOUR) as u64);
    Setup::new().tune(|tuning| tuning.clock_error = ahead)
}

/// `ada` has written `p`.
async fn start() -> TestServer {
    let server = at_noon().start().await;
    server.publish("ada", "p").await;
    server
}

async fn hours_later(server: TestServer, hours: u64) -> TestServer {
    server.stop().await.tune(|tuning| tuning.clock_error += Duration::from_secs(hours * 3600)).start().await
}

/// A user's whole list, once it is known to agree with their badge.
async fn list(server: &Client, user: &str) -> Vec<Value> {
    let path = format!("/v1/users/{user}/notifications");
    let Value::Array(items) = server.walk(&format!("{path}?limit=50")).await else { unreachable!() };
    let without = |mark: &str| items.iter().filter(|item| item[mark] == false).count().min(100);
    let badge = server.get(&format!("{path}/count")).await.is(200);
    assert_eq!(badge, json!({"unseen": without("seen"), "unread": without("read")}));
    items
}

/// Like `reaction p: cy bo`, with the kind, the ids and the actors.
fn line(item: &Value) -> String {
    let about = ["kind", "post", "comment", "group", "target"].map(|name| item[name].as_str());
    let actors: Vec<_> = item["actors"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    format!("{}: {}", about.into_iter().flatten().collect::<Vec<_>>().join(" "), actors.join(" "))
}

fn lines(page: &Value) -> Vec<String> {
    page["items"].as_array().unwrap().iter().map(line).collect()
}

async fn told(server: &Client, user: &str) -> Vec<String> {
    list(server, user).await.iter().map(line).collect()
}

/// Ada's unseen and unread.
async fn badge(server: &Client) -> [usize; 2] {
    let items = list(server, "ada").await;
    ["seen", "read"].map(|mark| items.iter().filter(|item| item[mark] == false).count())
}

async fn page(server: &Client, query: &str) -> Value {
    server.get(&format!("{ADAS}?{query}")).await.is(200)
}

async fn mark(server: &Client, mark: &str, body: Value) {
    server.post(&format!("{ADAS}/{mark}"), body).await.is(204);
}

async fn mark_all(server: &Client) {
    let head = json!({"head": page(server, "").await["head"]});
    mark(server, "seen", head.clone()).await;
    mark(server, "read", head).await;
}

async fn set(server: &Client, settings: Value) -> Value {
    server.put_json(&format!("{ADAS}/settings"), settings).await.is(200)
}

async fn unlike(server: &Client, post: &str, user: &str) {
    server.delete(&format!("/v1/posts/{post}/reactions/like/{user}")).await.is(204);
}

async fn mention(server: &Client, author: &str, id: &str) {
    server.publish_with(author, id, json!({"mentions": ["ada"]})).await;
}

/// Batches notify nobody, so many acts take many requests. These go in no order.
async fn for_each(numbers: impl IntoIterator<Item = usize>, write: impl AsyncFn(usize)) {
    for some in numbers.into_iter().collect::<Vec<_>>().chunks(50) {
        join_all(some.iter().map(|number| write(*number))).await;
    }
}

fn token(page: &Value, name: &str) -> String {
    encode(page[name].as_str().unwrap_or_else(|| panic!("no {name} in {page}")))
}
