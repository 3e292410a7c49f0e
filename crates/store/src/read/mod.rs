//! Queries that change nothing. Those that take many keys answer in the keys' order.

pub mod comments;
pub mod counts;
pub mod edges;
pub mod engagement;
pub mod export;
pub mod groups;
pub mod marks;
pub mod muted_words;
pub mod notifications;
pub mod posts;
pub mod reports;
pub mod revisions;
pub mod sight;
pub mod signals;
pub mod sources;
pub mod suggestions;
pub mod topics;
pub mod users;
pub mod webhooks;

use std::hash::Hash;

use crate::sql::Integer;

/// Puts rows that came in any order, or not at all, in the order of the distinct keys that asked for them.
fn in_order<K: Hash + Eq, V>(keys: &[K], rows: Vec<(K, V)>) -> Vec<Option<V>> {
    let mut rows: foldhash::HashMap<K, V> = rows.into_iter().collect();
    keys.iter().map(|key| rows.remove(key)).collect()
}

fn integers(keys: &[impl Integer]) -> Vec<i64> {
    keys.iter().map(|key| key.integer()).collect()
}

/// The parameters of a query that is run for each key with the same limit.
fn each_with(keys: &[impl Integer], limit: usize) -> Vec<i64> {
    keys.iter().flat_map(|key| [key.integer(), limit as i64]).collect()
}
