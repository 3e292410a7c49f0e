//! What it takes to be something that a read can ask a [`View`](super::View) for.

use std::hash::Hash;

use fanline_model::{Position, Result};
use fanline_store::sql::Connection;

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
