//! Queries that change nothing. Those that take many keys answer in the keys' order.

pub mod arrivals;
pub mod engagement;
pub mod posts;
pub mod relations;
pub mod signals;
pub mod users;

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use fanline_model::UserId;

/// The users that a query is confined to. Cheap to copy and to hash, however many they are.
#[derive(Clone, PartialEq, Eq)]
pub struct Among(pub Arc<[UserId]>);

impl Hash for Among {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.0.len(), self.0.last()).hash(hasher);
    }
}

impl FromIterator<UserId> for Among {
    fn from_iter<I: IntoIterator<Item = UserId>>(users: I) -> Among {
        Among(users.into_iter().collect())
    }
}

/// Puts rows that came in any order, or not at all, in the order of the distinct keys that asked for them.
fn in_order<K: Hash + Eq, V>(keys: &[K], rows: Vec<(K, V)>) -> Vec<Option<V>> {
    let mut rows: foldhash::HashMap<K, V> = rows.into_iter().collect();
    keys.iter().map(|key| rows.remove(key)).collect()
}
