//! What one server knows: the authors table and bounded caches, kept true by following the change log.
//!
//! A read is a plain function over a [`View`] of this state. It takes one lock and no more. Where the view
//! lacks something, the function notes it and fails; [`Reading`] then loads all that was noted from one SQL
//! snapshot and runs the function again.

mod facts;
mod follower;
mod item;
mod outbox;
mod reacted;
mod reading;
mod recent;
mod shelf;
mod state;

use std::sync::Arc;

pub use facts::{Affinities, Engagers, Friends, Reposts, RepostsAmong, Seen, TalliesAmong};
use fanline_model::{Commit, Mark, Position, Result};
use fanline_store::{Store, sql::Backend};
use follower::Follower;
pub use item::{Fields, Item};
use outbox::OutboxSizes;
use parking_lot::RwLock;
pub use reacted::Reacted;
pub use reading::{Attempt, Missing, Reading, View};
pub use recent::Recent;
use state::State;
use tokio::sync::broadcast;

use crate::options::{CACHE_SHARE, Options};

pub struct Node {
    pub store: Arc<Store>,
    state: Arc<RwLock<State>>,
    follower: Follower,
    outbox_sizes: OutboxSizes,
}

impl Node {
    /// Blocks while it migrates the database and loads the authors table.
    pub fn open(backend: Arc<dyn Backend>, options: &Options) -> anyhow::Result<Node> {
        let state = Arc::new(RwLock::new(State::new(options.memory / 100 * CACHE_SHARE)));
        let listening = state.clone();
        let listener = Box::new(move |committed| listening.write().committed_here(committed));
        let store = Arc::new(Store::open(backend, &options.store, listener)?);
        let follower = Follower::start(state.clone(), store.link(), store.is_shared())?;
        let outbox_sizes = OutboxSizes { first: options.tuning.outbox_window };
        Ok(Node { store, state, follower, outbox_sizes })
    }

    /// Begins a read that sees every write acknowledged so far, on any node.
    pub async fn reading(&self) -> Result<Reading<'_>> {
        self.catch_up().await?;
        Ok(Reading::new(self))
    }

    /// Begins a read of the node as it stands, for work that no acknowledged write is waiting to be seen by.
    pub fn reading_as_is(&self) -> Reading<'_> {
        Reading::new(self)
    }

    pub async fn catch_up(&self) -> Result<()> {
        // Alone, the node has applied each commit before it was acknowledged.
        if !self.store.is_shared() && self.state.read().has_applied_own_commits() {
            return Ok(());
        }
        self.follower.catch_up().await
    }

    /// Applies the log up to a position that is known to have been committed.
    pub async fn reach(&self, position: Position) -> Result<()> {
        if self.mark().position >= position { Ok(()) } else { self.follower.catch_up().await }
    }

    /// The last commit applied.
    pub fn mark(&self) -> Mark {
        self.state.read().recent.end()
    }

    pub fn recent<T>(&self, look: impl FnOnce(&Recent) -> T) -> T {
        look(&self.state.read().recent)
    }

    /// Each commit, once reads see it. After a restore, a commit that [`Commit::reloads`].
    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Commit>> {
        self.state.read().subscribers.subscribe()
    }

    pub fn users(&self) -> usize {
        self.state.read().authors.len() - 1
    }

    pub fn cache_bytes(&self) -> u64 {
        self.state.read().cache_bytes()
    }
}
