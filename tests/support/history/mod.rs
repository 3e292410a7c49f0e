//! A seeded random history, applied both to the model and to the nodes of one service.
//!
//! Each request goes to a random node. A panic prints the seed and the latest steps.

mod communities;
mod compare;
mod generate;
mod middle;
mod moderating;
mod notifications;
mod notifying;
mod reads;
mod replica;
mod rosters;
mod shrink;
mod suggestions;
mod syncs;
mod threads;
mod walks;

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

pub use compare::assert_matches;
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
pub use replica::Replica;
use serde_json::Value;
pub use shrink::shrink;

use super::{
    Client, DAY, HOUR, PATIENCE, Reply, SECOND, encode, micros,
    model::{Model, Op, Verdict},
    now,
};

/// The first `count` seeds, unless `FANLINE_TEST_SEEDS` names others: `17`, or `0..500`.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(named) = std::env::var("FANLINE_TEST_SEEDS") else { return 0..count };
    let number = |text: &str| text.parse::<u64>().expect("FANLINE_TEST_SEEDS is like 17 or 0..500");
    match named.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&named)..number(&named) + 1,
    }
}

/// Each holds the operations of those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Mix {
    Core,
    Social,
    Erasure,
    /// Groups, topics, lists, bookmarks, private accounts and threads.
    Communities,
    /// Marks, settings and the application's own. Lists, badges and synced clients are checked after each write.
    Notifications,
    /// Suspensions, hidden posts and comments, and muted words.
    Moderation,
}

pub struct History {
    pub model: Model,
    /// Replace these when servers come and go.
    pub nodes: Vec<Client>,
    /// Whether a request that gets a 503 or no answer is sent again, as a client would during a fault.
    pub retries: bool,
    /// Set by an erasure or a group's deletion. Until the test clears it, counts of users and posts may be too high.
    pub erasing: bool,
    pub users: Vec<String>,
    pub rng: StdRng,
    /// Those of the test's own clients. They are shown each write.
    pub replicas: Vec<Replica>,
    sync_tally: syncs::SyncTally,
    mix: Mix,
    seed: u64,
    /// Back-dated posts lie whole multiples of six hours before this, clear of where `history_days` cuts.
    anchor: i64,
    ids_made: usize,
    paused: Vec<walks::Walk>,
    notification_walks: Vec<notifications::NotificationWalk>,
    pages_shown: Vec<notifications::PageShown>,
    /// What each user's list was made from when it was last checked.
    lists_checked: BTreeMap<String, notifications::Summary>,
    syncers: Vec<syncs::Syncer>,
    steps: Vec<String>,
}

impl History {
    /// For an empty service whose default audience is public.
    pub fn new(seed: u64, mix: Mix, nodes: impl IntoIterator<Item = Client>) -> History {
        History {
            model: Model::default(),
            nodes: nodes.into_iter().collect(),
            retries: false,
            erasing: false,
            users: ["ada", "Ada", "bo", "7", "007", "zoë/ 100%?"].map(String::from).into(),
            rng: StdRng::seed_from_u64(seed),
            replicas: vec![],
            sync_tally: Default::default(),
            mix,
            seed,
            anchor: now() - HOUR,
            ids_made: 0,
            paused: vec![],
            notification_walks: vec![],
            pages_shown: vec![],
            lists_checked: BTreeMap::new(),
            syncers: vec![],
            steps: vec![],
        }
    }

    /// Makes what follows depend on this number, and not on how many steps came before, so that others can be left out.
    pub fn begin_step(&mut self, number: u64) {
        self.rng = StdRng::seed_from_u64(self.seed << 32 | number);
    }

    pub fn notes(&self) -> &[String] {
        &self.steps
    }

    /// Adds a line to what a failure prints.
    pub fn note(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    /// Goes back to an earlier model, as after a restore from a backup.
    pub fn rewind(&mut self, model: Model) {
        self.model = model;
        self.paused.clear();
        self.notification_walks.clear();
        self.pages_shown.clear();
        self.uproot_syncers();
    }

    /// So many random writes and checked reads.
    pub async fn run(&mut self, steps: usize) {
        for _ in 0..steps {
            match self.rng.random_range(0..20) {
                0 => self.write_concurrently().await,
                1..10 => self.write().await,
                _ => {
                    self.read().await;
                    continue;
                }
            }
            if self.mix >= Mix::Notifications {
                self.check_changed_notifications().await;
                self.run_syncers().await;
            }
        }
    }

    pub async fn write(&mut self) {
        let op = self.random_op();
        self.perform(vec![op]).await;
    }

    pub async fn write_concurrently(&mut self) {
        let ops = self.commuting_ops();
        self.perform(ops).await;
    }

    /// Sends these at once. Their order must not matter, but for that of posts, which their times tell.
    pub async fn perform(&mut self, ops: Vec<Op>) {
        self.note(format!("{ops:?}"));
        if self.mix >= Mix::Notifications {
            keep_clear_of_midnight().await;
        }
        let first = self.rng.random_range(0..1000);
        let sent = ops.iter().enumerate().map(|(at, op)| self.send(first + at, op));
        let mut accepted: Vec<_> = join_all(sent).await.into_iter().flatten().collect();
        accepted
            .sort_by_key(|(_, stored)| stored.first().and_then(|post| post.get("created_at")).map(micros));
        if accepted.len() > 1 && self.mix >= Mix::Notifications {
            // For a moment, the other order may have let a reader see a post.
            let mut model = self.model.clone();
            for (op, stored) in accepted.iter().rev() {
                model.apply(op, stored);
                watching(&mut self.replicas, &mut self.syncers).for_each(|replica| replica.observe(&model));
            }
        }
        for (op, stored) in accepted {
            self.erasing |= matches!(op.without_token(), Op::Erase(_) | Op::DeleteGroup(_));
            if matches!(op, Op::Redate(..)) {
                // The model finds a walk's place by the posts beside it, and one of those may have moved.
                self.paused.clear();
            }
            self.model.apply(op, &stored);
            for replica in watching(&mut self.replicas, &mut self.syncers) {
                replica.observe_write(op);
                replica.observe(&self.model);
            }
            self.notification_walks.retain(|walk| !self.model.is_erased(&walk.user));
            self.pages_shown.retain(|page| !self.model.is_erased(&page.user));
            // A new group or list with the same id is another feed.
            self.paused.retain(|walk| self.model.has_source(&walk.query));
        }
    }

    /// If the write is accepted, gives the posts or the comment that it wrote.
    async fn send<'a>(&self, node: usize, op: &'a Op) -> Option<(&'a Op, Vec<Value>)> {
        let ((method, path, body), began) = (op.request(), now());
        let user = if let Op::As(user, _) = op { Some(user.as_str()) } else { None };
        let (reply, repeated) = self.call(node, user, method, &path, &body).await;
        let accepted = reply.succeeded() || repeated && method == "DELETE" && reply.status == 404;
        let reviving = matches!(op, Op::Profile(user, _) if self.erasing && self.model.is_erased(user));
        match self.model.verdict(op) {
            _ if reviving => {}
            Verdict::Accepted | Verdict::Ignored => assert!(accepted && reply.status != 202, "{reply}"),
            Verdict::Requested => {
                assert!(reply.status == 202 && reply.body["state"] == "requested", "{reply}")
            }
            Verdict::Refused => assert!(matches!(reply.status, 400..500), "{reply}"),
            Verdict::Either => assert!(reply.status < 500, "{reply}"),
        }
        if !accepted {
            return None;
        }
        let mut stored = vec![];
        match op.without_token() {
            Op::Post(body) => match self.model.first_repost(body) {
                Some(first) => {
                    assert!(reply.status == 200 && reply.body["id"] == first.id, "not {}: {reply}", first.id);
                    stored.push(reply.body);
                }
                None => stored.push(dated(body, reply.body, began)),
            },
            Op::Comment(_, body) => stored.push(dated(body, reply.body, began)),
            Op::Edit(..) | Op::EditComment(..) => {
                assert!(micros(&reply.body["edited_at"]) >= began - SECOND, "{reply}");
                stored.push(reply.body);
            }
            Op::Notice(body) => {
                let status = if self.model.notices.contains(body) { 200 } else { 201 };
                assert!((repeated || reply.status == status) && reply.body["id"] == body["id"], "{reply}");
            }
            Op::Batch { posts, .. } => {
                for body in posts {
                    let path = format!("/v1/posts/{}", encode(body["id"].as_str().unwrap()));
                    let (post, _) = self.call(node, None, "GET", &path, &Value::Null).await;
                    if self.model.first_repost(body).is_some() {
                        post.problem(404);
                        stored.push(Value::Null);
                    } else {
                        stored.push(dated(body, post.is(200), began));
                    }
                }
            }
            _ => {}
        }
        Some((op, stored))
    }

    async fn get(&mut self, path: &str) -> Reply {
        self.get_as(None, path).await
    }

    /// With this user's token, or else the key.
    async fn get_as(&mut self, user: Option<&str>, path: &str) -> Reply {
        self.note(format!("GET {path}{}", user.map_or(String::new(), |user| format!(" as {user}"))));
        let node = self.rng.random_range(0..1000);
        if let Some(user) = user.filter(|user| self.model.is_suspended(user)) {
            assert_eq!(
                self.call(node, Some(user), "GET", path, &Value::Null).await.0.problem(403),
                "user_suspended"
            );
            // The key can still look through their eyes.
            let path = format!("{path}{}viewer={}", if path.contains('?') { '&' } else { '?' }, encode(user));
            return self.call(node, None, "GET", &path, &Value::Null).await.0;
        }
        self.call(node, user, "GET", path, &Value::Null).await.0
    }

    /// The items of every page of a list. `path` has a query.
    async fn get_all(&mut self, path: &str) -> Value {
        let (mut items, mut next) = (vec![], path.to_owned());
        loop {
            let page = self.get(&next).await.is(200);
            items.extend(page["items"].as_array().unwrap().iter().cloned());
            assert!(items.len() < 10_000, "{path} never ends");
            let Some(cursor) = page["next"].as_str() else { return items.into() };
            next = format!("{path}&cursor={}", encode(cursor));
        }
    }

    /// Also says whether the request had to be sent again.
    async fn call(
        &self,
        node: usize,
        user: Option<&str>,
        method: &str,
        path: &str,
        body: &Value,
    ) -> (Reply, bool) {
        let (began, mut attempt) = (Instant::now(), 0);
        loop {
            let node = &self.nodes[(node + attempt) % self.nodes.len()];
            let node = user.map_or_else(|| node.clone(), |user| node.as_user(user));
            let failure = match node.try_call(method, path, body).await {
                Ok(reply) if reply.status != 503 || !self.retries => return (reply, attempt > 0),
                Ok(reply) => reply.problem(503),
                Err(error) => format!("{error:?}"),
            };
            assert!(self.retries && began.elapsed() < PATIENCE, "{method} {path}: {failure}");
            attempt += 1;
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }
}

fn watching<'a>(
    replicas: &'a mut [Replica],
    syncers: &'a mut [syncs::Syncer],
) -> impl Iterator<Item = &'a mut Replica> {
    replicas.iter_mut().chain(syncers.iter_mut().map(|syncer| &mut syncer.replica))
}

/// Waits for the new UTC day if a write could otherwise fall on either.
async fn keep_clear_of_midnight() {
    let left = Duration::from_micros((DAY - now() % DAY) as u64);
    if left < PATIENCE {
        tokio::time::sleep(left + Duration::from_millis(10)).await;
    }
}

/// Checks the time that the server gave a post or a comment.
fn dated(body: &Value, stored: Value, began: i64) -> Value {
    let given = micros(&stored["created_at"]);
    match body.get("created_at").map(micros).filter(|asked| *asked < began) {
        Some(asked) => assert_eq!(given, asked, "{body} became {stored}"),
        None => assert!((began - SECOND..now() + SECOND).contains(&given), "{body} became {stored}"),
    }
    stored
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let latest = self.steps[self.steps.len().saturating_sub(40)..].join("\n");
            eprintln!("the latest of {} steps:\n{latest}", self.steps.len());
            eprintln!("to run this history again, set FANLINE_TEST_SEEDS={}", self.seed);
        }
    }
}
