//! Live streams. Each node follows the log, so it needs neither inboxes nor other nodes to serve them.
//!
//! ```text
//! commits ─► index (source → streams) ─► a stream's mailbox ─┐
//!                                                            ├─► the home feed's rules ─► events
//! SQL, for a gap: a reconnect, or a mailbox that overflowed ─┘
//! ```
//!
//! A stream is a position: it has dealt with every post up to there. Nothing is rendered until the client
//! takes what was sent before, so a slow client costs a full mailbox at most.

mod index;
mod stream;
mod watcher;

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use fanline_model::{Commit, Result};
use index::Index;
use parking_lot::Mutex;
pub use stream::{Changes, Opener, Opening, Stream};
use tokio::sync::{
    Semaphore,
    broadcast::{Receiver, error::RecvError},
};

use crate::{
    feed::Feeds,
    metrics::Metrics,
    node::{Attempt, Node, View},
    options::Options,
};

/// One post can wake every stream, and a restart brings them all back. This many loads keep the database's
/// pool busy, and yet leave its queue short for requests.
const LOADS_AT_ONCE: usize = 16;
/// Joins and gaps wait in queues of their own, so that a new post is never behind thousands of them.
const JOINS_AT_ONCE: usize = 16;
const REPLAYS_AT_ONCE: usize = 4;
const SYNCS_AT_ONCE: usize = 4;
/// Mailboxes filled before other tasks get a turn.
const WORK_IN_A_TURN: usize = 4096;
const NUDGE_EVERY: Duration = Duration::from_secs(1);

pub struct Live {
    feeds: Arc<Feeds>,
    node: Arc<Node>,
    metrics: Arc<Metrics>,
    index: Mutex<Index>,
    loads: Semaphore,
    joins: Semaphore,
    replays: Semaphore,
    syncs: Semaphore,
}

impl Live {
    /// Follows the node's commits for as long as the result is kept.
    pub fn start(options: &Options, feeds: Arc<Feeds>) -> Arc<Live> {
        let (node, metrics) = (feeds.node.clone(), feeds.metrics.clone());
        let commits = node.subscribe();
        let index = Mutex::new(Index::new(node.mark().position, options.max_streams));
        let [loads, joins, replays, syncs] =
            [LOADS_AT_ONCE, JOINS_AT_ONCE, REPLAYS_AT_ONCE, SYNCS_AT_ONCE].map(Semaphore::new);
        metrics.live_stream_limit.set(options.max_streams as i64);
        let live = Arc::new(Live { feeds, node, metrics, index, loads, joins, replays, syncs });
        tokio::spawn(follow_commits(Arc::downgrade(&live), commits));
        live
    }

    async fn dispatch(&self, commit: &Commit) {
        if commit.reloads() {
            return self.index.lock().restart_at(commit.mark.position);
        }
        let mut work = 0;
        for (position, change) in &commit.changes {
            work += 1 + self.index.lock().apply(*position, change);
            if work >= WORK_IN_A_TURN {
                work = 0;
                tokio::task::yield_now().await;
            }
        }
    }

    /// Reads the node as it stands, which is never behind the index.
    async fn resolve<T>(&self, mut attempt: impl FnMut(&View) -> Attempt<T>) -> Result<T> {
        let mut reading = self.node.reading_as_is();
        if let Some(value) = reading.probe(&mut attempt)? {
            return Ok(value);
        }
        let _turn = self.loads.acquire().await;
        Box::pin(reading.resolve(attempt)).await
    }
}

async fn follow_commits(live: Weak<Live>, mut commits: Receiver<Arc<Commit>>) {
    loop {
        let next = tokio::time::timeout(NUDGE_EVERY, commits.recv()).await;
        let Some(live) = live.upgrade() else { return };
        match next {
            Ok(Ok(commit)) => live.dispatch(&commit).await,
            Ok(Err(RecvError::Lagged(_))) => {
                commits = commits.resubscribe();
                let end = live.node.mark().position;
                live.index.lock().restart_at(end);
            }
            Ok(Err(RecvError::Closed)) => return,
            // A node that is alone applies a reload, and what follows it, only when something reads.
            Err(_) if !live.node.store.is_shared() => drop(live.node.catch_up().await),
            Err(_) => {}
        }
    }
}
