//! Queries that change nothing. Those that take many keys answer in the keys' order.

pub mod arrivals;
pub mod engagement;
pub mod posts;
pub mod relations;
pub mod signals;
pub mod users;

use std::hash::Hash;

/// Puts rows that came in any order, or not at all, in the order of the distinct keys that asked for them.
fn in_order<K: Hash + Eq, V>(keys: &[K], rows: Vec<(K, V)>) -> Vec<Option<V>> {
    let mut rows: foldhash::HashMap<K, V> = rows.into_iter().collect();
    keys.iter().map(|key| rows.remove(key)).collect()
}
