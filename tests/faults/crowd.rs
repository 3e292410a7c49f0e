//! Writers and readers that run at once on every node, each keeping a record that is checked at the end.
//!
//! Their posts take the server's time, so the true feed is the acknowledged posts in order of time. A
//! page is right if it is an unbroken run of that, from no earlier than the last post acknowledged before.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    sync::RwLock,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::support::{Client, encode, eventually, ids, micros};

const WRITERS: usize = 3;
/// Each posts seldom: a read pulls any author with an undelivered post, which would hide an inbox's holes.
const AUTHORS: usize = 36;
/// Enough to lie on every shard of a Cluster.
pub const READERS: usize = 16;
/// More than a second's posts, so that a page gets past those that delivery is still gathering.
pub const INBOX: usize = 20;
/// Two of these pass the end of an inbox.
const PAGE: usize = 14;

pub fn reader(number: usize) -> String {
    format!("reader-{}", number % READERS)
}

pub struct Crowd {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
}

struct Shared {
    nodes: Vec<Client>,
    retries: bool,
    stop: CancellationToken,
    pause: Arc<RwLock<()>>,
    /// Each with its time.
    posts: Mutex<Vec<(i64, String)>>,
    /// The first two pages of a walk, with the number of posts acknowledged before it began.
    walks: Mutex<Vec<(usize, Vec<String>)>>,
}

impl Crowd {
    /// Without `retries`, any answer but a success fails the test.
    pub async fn gather(nodes: Vec<Client>, retries: bool, pause: Arc<RwLock<()>>) -> Crowd {
        let follow =
            |at| json!({"follower": reader(at / AUTHORS), "followee": format!("author-{}", at % AUTHORS)});
        nodes[0].batch("follows", (0..READERS * AUTHORS).map(follow)).await;
        let (stop, posts, walks) = Default::default();
        let (shared, mut tasks) =
            (Arc::new(Shared { nodes, retries, stop, pause, posts, walks }), JoinSet::new());
        for writer in 0..WRITERS {
            tasks.spawn(shared.clone().write(writer));
        }
        for first in [0, READERS / 2] {
            tasks.spawn(shared.clone().read(first));
        }
        Crowd { shared, tasks }
    }

    /// Waits until there have been many more writes and reads.
    pub async fn goes_on(&mut self) {
        let Crowd { shared, tasks } = self;
        let counts = || (shared.posts.lock().len(), shared.walks.lock().len());
        let (posts, walks) = counts();
        eventually("writes and reads go on", async || {
            tasks.try_join_next().transpose().expect("no writer or reader fails");
            counts().0 > posts + 18 && counts().1 > walks + READERS
        })
        .await;
    }

    pub async fn stop_and_check(self) {
        self.shared.stop.cancel();
        self.tasks.join_all().await;
        let acknowledged = self.shared.posts.lock().clone();
        let mut truth = acknowledged.clone();
        truth.sort_by(|a, b| b.cmp(a));
        let feed: Vec<_> = truth.iter().map(|(_, id)| id.clone()).collect();
        for (before, walk) in self.shared.walks.lock().iter() {
            let top = walk
                .first()
                .map_or(feed.len(), |id| feed.iter().position(|it| it == id).expect("a known post"));
            assert_eq!(walk[..], feed[top..feed.len().min(top + 2 * PAGE)], "a walk has a hole or a repeat");
            assert!(truth.get(top) >= acknowledged[..*before].iter().max(), "a walk is stale: {walk:?}");
        }
        for (at, node) in self.shared.nodes.iter().enumerate() {
            assert_eq!(node.feed_with(&reader(at), "limit=50").await, feed);
        }
    }
}

impl Shared {
    async fn write(self: Arc<Self>, writer: usize) {
        for turn in (0..).take_while(|_| !self.stop.is_cancelled()) {
            let (id, author) = (format!("post-{writer}-{turn}"), (turn * WRITERS + writer) % AUTHORS);
            let writing = self.pause.read().await;
            let body = json!({"id": id, "author": format!("author-{author}")});
            let post = self.call(turn, "POST", "/v1/posts", body).await;
            self.posts.lock().push((micros(&post["created_at"]), id));
            drop(writing);
            sleep(Duration::from_millis(250)).await;
        }
    }

    async fn read(self: Arc<Self>, first: usize) {
        for turn in (first..).take_while(|_| !self.stop.is_cancelled()) {
            let path = format!("/v1/users/{}/feed?limit={PAGE}", reader(turn));
            let reading = self.pause.read().await;
            let (node, before) = (turn + turn / READERS, self.posts.lock().len());
            let page = self.call(node, "GET", &path, Value::Null).await;
            let mut walk = ids(&page);
            if let Some(next) = page["next"].as_str() {
                let path = format!("{path}&cursor={}", encode(next));
                walk.extend(ids(&self.call(node + 1, "GET", &path, Value::Null).await));
            }
            self.walks.lock().push((before, walk));
            drop(reading);
            sleep(Duration::from_millis(120)).await;
        }
    }

    /// Like a load balancer, tries the next node when one fails or is silent.
    async fn call(&self, mut node: usize, method: &str, path: &str, body: Value) -> Value {
        let patience = Duration::from_millis(if self.retries { 500 } else { 60_000 });
        for attempt in 1..400 {
            let answer = self.nodes[node % self.nodes.len()].try_call(method, path, &body);
            match timeout(patience * attempt, answer).await {
                Ok(Ok(reply)) if reply.status != 503 || !self.retries => return reply.ok(),
                Ok(Ok(reply)) => drop(reply.problem(503)),
                failure => assert!(self.retries, "{method} {path}: {failure:?}"),
            }
            node += 1;
            sleep(Duration::from_millis(100)).await;
        }
        panic!("no node took {method} {path}");
    }
}
