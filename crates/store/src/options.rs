use std::time::Duration;

use fanline_model::{Reach, TierRules};

/// Does not derive `Debug`: it holds credentials.
#[derive(Clone)]
pub struct Options {
    /// The API keys that this node accepts, the current one first.
    pub api_keys: Vec<String>,
    /// Whether this node's key takes the place of the one that the database expects.
    pub replace_key: bool,
    /// The most connections for reading; by default, as suits the database.
    pub pool_size: Option<usize>,
    /// The URLs of PostgreSQL standbys.
    pub replicas: Vec<String>,
    pub tiers: TierRules,
    pub max_follows: u64,
    pub default_audience: Reach,
    pub reactions: Vec<String>,
    /// The rows that one step of an erasure removes.
    pub erasure_step: usize,
    /// Added to the database's clock, so that tests can set it wrong.
    pub clock_error: Duration,
}
