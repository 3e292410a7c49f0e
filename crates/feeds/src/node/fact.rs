//! What it takes to be something that a read can ask a [`View`](super::View) for.

use std::hash::Hash;

use bytes::Bytes;
use fanline_model::{Position, Result};
use fanline_store::{inbox::redis::SharedKey, sql::Connection};
use foldhash::HashMap;

pub struct Snapshot<'a> {
    pub db: &'a mut dyn Connection,
    /// The log's end in this snapshot.
    pub position: Position,
    /// Whether other nodes may be writing too.
    pub is_shared: bool,
}

pub trait Fact: Clone + Send + Sized + 'static {
    type Key: Hash + Eq + Clone + Send;

    /// For values that may be large. A request that lacks more takes further loads, unless its page fills first.
    const MOST_IN_A_LOAD: usize = usize::MAX;

    /// One value for each of these distinct keys, in their order.
    fn load(snapshot: &mut Snapshot, keys: &[Self::Key]) -> Result<Vec<Self>>;

    /// False for a value that could go out of date without the node's noticing.
    fn can_be_cached(&self) -> bool {
        true
    }
}

/// A fact can be shared only if the log tells its cache of every change to it, its coming into being included.
pub struct Sharing<K, V> {
    /// `None` for a key that is not shared.
    pub key: fn(&K) -> Option<SharedKey>,
    /// `None` for a value that is not shared.
    pub pack: fn(&K, &V) -> Option<Vec<u8>>,
    /// Is given a position since which the value has not changed.
    pub unpack: fn(&K, &[u8], Position) -> Option<V>,
}

/// Entries of the shared cache that are true now, each with a position since which it has been.
pub type Entries = HashMap<SharedKey, (Position, Bytes)>;

impl<K, V> Sharing<K, V> {
    pub fn entry(&self, key: &K, value: &V) -> Option<(SharedKey, Vec<u8>)> {
        Some(((self.key)(key)?, (self.pack)(key, value)?))
    }

    pub fn find(&self, key: &K, entries: &Entries) -> Option<V> {
        let (since, bytes) = entries.get(&(self.key)(key)?)?;
        (self.unpack)(key, bytes, *since)
    }
}

/// For `#[serde(with)]`. Without it, bytes are packed one at a time.
pub mod as_bytes {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Arc::from)
    }
}
