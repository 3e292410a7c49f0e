//! A post's reposts, for the rule against repeats.

use fanline_model::{Position, Ref, Result};
use fanline_store::read::posts::{self, RepostWindow};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// A post with more reposts than this is asked about by reader, and not kept whole.
const FEW: usize = 256;

/// Every repost and quote of a post, if there are few.
#[derive(Clone)]
pub struct Reposts {
    pub few: Option<Box<[Ref]>>,
    /// None has come or gone since.
    pub read_at: Position,
}

impl Fact for Reposts {
    type Key = Position;

    fn load(snapshot: &mut Snapshot, originals: &[Position]) -> Result<Vec<Reposts>> {
        let if_few = |all: Vec<Ref>| Reposts {
            few: (all.len() <= FEW).then(|| all.into()),
            read_at: snapshot.position,
        };
        Ok(posts::reposts(snapshot.db, originals, FEW + 1)?.into_iter().map(if_few).collect())
    }
}

impl HeapBytes for Reposts {
    fn heap_bytes(&self) -> usize {
        self.few.as_deref().map_or(0, size_of_val)
    }
}

/// Some reposts of a much reposted post. The log does not keep this current: whoever uses it checks its age.
#[derive(Clone)]
pub struct RepostsWithin {
    pub reposts: Box<[Ref]>,
    pub read_at: Position,
}

impl Fact for RepostsWithin {
    type Key = RepostWindow;

    fn load(snapshot: &mut Snapshot, windows: &[RepostWindow]) -> Result<Vec<Self>> {
        let all = posts::reposts_within(snapshot.db, windows)?;
        Ok(all
            .into_iter()
            .map(|reposts| RepostsWithin { reposts: reposts.into(), read_at: snapshot.position })
            .collect())
    }
}

impl HeapBytes for RepostWindow {}

impl HeapBytes for RepostsWithin {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.reposts)
    }
}
