//! Seen marks. They are not in the log, so a cached list counts only while its version is the stored one.

use fanline_model::{Position, Result, UserId};
use fanline_store::read::marks;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

#[derive(Clone, Copy)]
pub struct SeenVersion {
    pub number: i64,
    /// Then each request must ask the database.
    pub other_nodes_write: bool,
}

impl Fact for SeenVersion {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, readers: &[UserId]) -> Result<Vec<SeenVersion>> {
        let numbers = marks::seen_versions(snapshot.db, readers)?;
        Ok(numbers
            .into_iter()
            .map(|number| SeenVersion { number, other_nodes_write: snapshot.is_shared })
            .collect())
    }

    fn can_be_cached(&self) -> bool {
        !self.other_nodes_write
    }
}

impl HeapBytes for SeenVersion {}

#[derive(Clone)]
pub struct Seen {
    pub version: i64,
    /// Sorted.
    posts: Box<[Position]>,
}

impl Seen {
    pub fn has(&self, post: Position) -> bool {
        self.posts.binary_search(&post).is_ok()
    }
}

impl Fact for Seen {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, readers: &[UserId]) -> Result<Vec<Seen>> {
        Ok(marks::seen(snapshot.db, readers)?
            .into_iter()
            .map(|(version, posts)| Seen { version, posts: posts.into() })
            .collect())
    }
}

impl HeapBytes for Seen {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.posts)
    }
}
