//! What one server knows: bounded caches, kept true by following the change log.
//!
//! A read is a plain function over a [`View`] of this state. It takes one lock and no more. Where the view
//! lacks something, the function notes it and fails; [`Reading`] then loads all that was noted, from the
//! shared cache or else from one SQL snapshot, and runs the function again.

mod audience;
mod authors;
mod cache;
mod counts;
mod engagements;
mod fact;
mod facts;
mod follower;
mod groups;
mod item;
mod lacking;
mod latest;
mod less;
mod loads;
mod notifications;
mod outbox;
mod past;
mod reacted;
mod reading;
mod recent;
mod relations;
mod reposts;
mod revisions;
mod seen;
mod shared;
mod sharing;
mod state;
mod users;
mod view;
mod words;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

pub use audience::{Audience, NameHash};
pub use counts::{Among, CountsAmong, Engagers};
pub use engagements::{Act, Engagements};
pub use facts::Listed;
use fanline_model::{Commit, Mark, Position, Result, Standing, Time, UserId};
use fanline_store::{
    Observer, Store,
    sql::{Backend, Dialect},
    write::Committed,
};
use follower::Follower;
pub use groups::{Lists, Refiling};
pub use item::{Engaged, Engagement, Fields, Item};
pub use latest::{CommentFields, Entry, Latest, LatestComments, LatestReactions, REACTIONS_SHARED};
pub use less::Less;
use loads::LightLoads;
pub use notifications::{Acts, CommentJson, NoticeData, Notifications, Recipient, Stretch};
use outbox::OutboxSizes;
use parking_lot::RwLock;
pub use past::Past;
pub use reacted::Reacted;
pub use reading::Reading;
pub use recent::Recent;
pub use relations::{EdgeExists, Friends, Link, Relations};
pub use reposts::{Reposted, Reposts, RepostsWithin};
pub use revisions::{Dated, InHistory};
pub use seen::{Seen, SeenVersion};
pub use shared::{ADVANCE_EVERY, LEFT_TO_OTHERS, SharedCache};
use state::State;
use tokio::sync::{Semaphore, broadcast};
pub use users::{Affinities, Profile, TokensEnded};
pub use view::{Attempt, Missing, Trace, View, try_all, try_filter};
pub use words::{MutedWords, SearchableText};

use crate::{options::Options, push_gate::PushGate};

/// Requests that may hold posts which they loaded. That is enough to keep the default pool busy, and bounds the
/// memory of loads however many requests are waiting.
const POST_LOADS_AT_ONCE: usize = 16;

pub struct Node {
    pub store: Arc<Store>,
    pub push_gate: Arc<PushGate>,
    /// Set once Redis is connected, which needs the store.
    pub shared_cache: OnceLock<SharedCache>,
    state: Arc<RwLock<State>>,
    follower: Follower,
    outbox_sizes: OutboxSizes,
    light_loads: LightLoads,
    post_loads: Semaphore,
}

/// The node's part in its own commits.
struct OwnCommits {
    state: Arc<RwLock<State>>,
    push_gate: Arc<PushGate>,
    is_alone: bool,
}

impl Observer for OwnCommits {
    fn may_push(&self, author: UserId, standing: Standing, now: Time) -> bool {
        self.push_gate.admits(author, standing, now)
    }

    fn committed(&self, committed: Committed) {
        self.state.write().committed_here(committed, self.is_alone);
    }
}

impl Node {
    /// Blocks while it migrates the database.
    pub fn open(backend: Arc<dyn Backend>, options: &Options) -> anyhow::Result<Node> {
        let state = Arc::new(RwLock::new(State::new(options.budget(), options.shares_cache())));
        let push_gate = Arc::new(PushGate::new(options.store.tiers.strategy, options.push_rates));
        let is_alone = backend.dialect() == Dialect::Sqlite;
        let observer = OwnCommits { state: state.clone(), push_gate: push_gate.clone(), is_alone };
        let store = Arc::new(Store::open(backend, &options.store, Arc::new(observer))?);
        let follower = Follower::start(state.clone(), store.link(), store.is_shared())?;
        let outbox_sizes = OutboxSizes { first: options.tuning.outbox_window };
        let post_loads = Semaphore::new(POST_LOADS_AT_ONCE.max(2 * options.store.pool_size.unwrap_or(0)));
        Ok(Node {
            store,
            push_gate,
            shared_cache: OnceLock::new(),
            state,
            follower,
            outbox_sizes,
            light_loads: LightLoads::new(),
            post_loads,
        })
    }

    /// Begins a read that sees every write acknowledged so far, on any node.
    pub async fn reading(self: &Arc<Self>) -> Result<Reading<'_>> {
        self.catch_up().await?;
        Ok(Reading::new(self))
    }

    /// Begins a read of the node as it stands, for work that no acknowledged write is waiting to be seen by.
    pub fn reading_as_is(self: &Arc<Self>) -> Reading<'_> {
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

    pub fn last_erasure_finished(&self) -> Position {
        self.state.read().last_erasure_finished
    }

    /// Whether no other node has written for so long.
    pub async fn others_have_been_quiet_for(&self, span: Duration) -> Result<bool> {
        if !self.store.is_shared() {
            return Ok(true);
        }
        self.catch_up().await?;
        Ok(Time::now().since(self.state.read().last_commit_of_others().time()) >= span)
    }

    pub fn own_commits(&self) -> u64 {
        self.state.read().own_commits
    }

    pub fn users(&self) -> usize {
        self.state.read().authors.last_user.0 as usize
    }

    pub fn engagement_bytes(&self) -> u64 {
        self.state.read().engagements.bytes()
    }

    pub fn cache_bytes(&self) -> u64 {
        self.state.read().cache_bytes()
    }
}
