use std::{path::PathBuf, time::Duration};

use fanline_model::{PushRates, Strategy};
pub use fanline_store::Options as StoreOptions;

/// Percentages of the memory budget. Together they leave a tenth for the allocator's free space.
pub const CACHE_SHARE: u64 = 57;
pub const INBOX_SHARE: u64 = 16;
const AUTHOR_SHARE: u64 = 7;
const ENGAGEMENT_SHARE: u64 = 6;
pub const SNAPSHOT_SHARE: u64 = 4;
/// What the authors table gets of the inboxes' share when they are not in the process. The caches get the rest.
const AUTHOR_SHARE_OF_INBOXES: u64 = 7;

/// A node's parts of the memory budget, in bytes.
#[derive(Clone, Copy)]
pub struct Budget {
    pub caches: u64,
    pub authors: u64,
    pub engagements: u64,
}

/// Does not derive `Debug`: it holds credentials.
#[derive(Clone)]
pub struct Options {
    /// The folder of the SQLite database, unless `database` is the URL of a PostgreSQL one.
    pub data: PathBuf,
    pub database: Option<String>,
    pub redis: Option<String>,
    pub store: StoreOptions,
    /// In bytes.
    pub memory: u64,
    pub inbox_size: usize,
    pub active_for: Duration,
    pub push_rates: PushRates,
    pub max_streams: usize,
    pub keep_changes: Duration,
    /// Whether tokens may list the followers and follows of users who have no setting of their own.
    pub public_follows: bool,
    pub tuning: Tuning,
}

impl Options {
    pub fn budget(&self) -> Budget {
        let holds_inboxes = self.redis.is_none() && self.store.tiers.strategy != Strategy::Pull;
        let (spare, spare_for_authors) =
            if holds_inboxes { (0, 0) } else { (INBOX_SHARE, AUTHOR_SHARE_OF_INBOXES) };
        let percent = self.memory / 100;
        Budget {
            caches: percent * (CACHE_SHARE + spare - spare_for_authors),
            authors: percent * (AUTHOR_SHARE + spare_for_authors),
            engagements: percent * ENGAGEMENT_SHARE,
        }
    }

    /// A load from SQLite costs less than a trip to Redis.
    pub fn shares_cache(&self) -> bool {
        self.redis.is_some() && self.database.is_some()
    }
}

/// Sizes and intervals that users have no reason to change. Tests shrink them to reach the edges.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// Whether delivery, builds and erasure run by themselves. If not, a test steps them.
    pub background: bool,
    /// How long delivery gathers posts for one round; by default, as suits the inbox store.
    pub gather: Option<Duration>,
    /// A round of delivery takes no further post once it has this many references to append.
    pub round_deliveries: usize,
    /// New posts are not pushed while delivery is further behind than this.
    pub shed_after: Duration,
    /// By default, as suits the inbox store.
    pub push_rates: Option<PushRates>,
    pub builds_per_second: u32,
    /// The references that a build pulls. Deliveries fill the rest of the inbox.
    pub build_entries: usize,
    /// The keys that the first load of an outbox takes.
    pub outbox_window: usize,
    /// The rows that one step of an erasure removes.
    pub erasure_step: usize,
    pub log_retention: Duration,
    pub keep_notifications: Duration,
    /// Added to the database's clock.
    pub clock_error: Duration,
    /// How long a client may take to send a request's headers, and how long it may pause in a body.
    pub read_timeout: Duration,
    /// How long a live stream may be silent before it is sent a comment.
    pub keep_alive: Duration,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            background: true,
            gather: None,
            round_deliveries: 100_000,
            shed_after: Duration::from_secs(30),
            push_rates: None,
            builds_per_second: 500,
            build_entries: 128,
            outbox_window: 32,
            erasure_step: 1_000,
            log_retention: Duration::from_secs(3600),
            keep_notifications: Duration::from_hours(90 * 24),
            clock_error: Duration::ZERO,
            read_timeout: Duration::from_secs(10),
            keep_alive: Duration::from_secs(15),
        }
    }
}
