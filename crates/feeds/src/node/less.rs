//! The posts that a reader wants less of.

use std::cmp::Reverse;

use fanline_model::{Position, Result, UserId};
use fanline_store::read::signals;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

const LATEST_KEPT: usize = 64;

#[derive(Clone)]
pub struct Less {
    /// Sorted.
    all: Box<[Position]>,
    /// Those whose authors and topics weigh less.
    pub latest: Box<[Position]>,
}

impl Less {
    pub fn has(&self, post: Position) -> bool {
        self.all.binary_search(&post).is_ok()
    }
}

impl Fact for Less {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, readers: &[UserId]) -> Result<Vec<Less>> {
        let pack = |mut marks: Vec<(Position, _)>| {
            marks.sort_unstable_by_key(|(post, at)| Reverse((*at, *post)));
            let mut all: Box<[_]> = marks.iter().map(|(post, _)| *post).collect();
            let latest = all.iter().copied().take(LATEST_KEPT).collect();
            all.sort_unstable();
            Less { all, latest }
        };
        Ok(signals::less(snapshot.db, readers)?.into_iter().map(pack).collect())
    }
}

impl HeapBytes for Less {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.all) + size_of_val(&*self.latest)
    }
}
