//! A post's reposts, for the rule against repeats, and a user's own.

use fanline_model::{Id, Position, Ref, Result, UserId};
use fanline_store::read::posts::{self, RepostWindow};
use serde::{Deserialize, Serialize};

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

/// A user's plain reposts of the latest posts that they have reposted. With a post in the key, it says only whether they
/// have reposted that one, and is as current as the other if it is no older.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reposted {
    /// The latest original first.
    reposts: Box<[(Position, Id)]>,
    /// Nothing is known of this post and earlier ones.
    pub floor: Position,
    #[serde(skip)]
    pub read_at: Position,
}

impl Reposted {
    /// Whether there is none, below the floor either.
    pub fn is_empty(&self) -> bool {
        self.reposts.is_empty()
    }

    const KEPT: usize = 256;

    pub(super) fn unchanged_since(self, read_at: Position) -> Reposted {
        Reposted { read_at, ..self }
    }

    pub fn of(&self, original: Position) -> Option<&Id> {
        let found = self.reposts.get(self.reposts.partition_point(|(other, _)| *other > original));
        found.filter(|(other, _)| *other == original).map(|(_, id)| id)
    }
}

impl Fact for Reposted {
    type Key = (UserId, Option<Position>);

    fn load(snapshot: &mut Snapshot, keys: &[Self::Key]) -> Result<Vec<Reposted>> {
        let ask = |&(user, post): &Self::Key| {
            post.map_or((user, Position::MAX, Reposted::KEPT), |post| (user, post, 1))
        };
        let pack = |reposts: Vec<(Position, Id)>| Reposted {
            floor: reposts.get(Reposted::KEPT - 1).map_or(Position(0), |(original, _)| *original),
            reposts: reposts.into(),
            read_at: snapshot.position,
        };
        Ok(posts::reposts_by(snapshot.db, &keys.iter().map(ask).collect::<Vec<_>>())?
            .into_iter()
            .map(pack)
            .collect())
    }
}

impl HeapBytes for (UserId, Option<Position>) {}

impl HeapBytes for Reposted {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.reposts) + self.reposts.iter().map(|(_, id)| id.heap_bytes()).sum::<usize>()
    }
}
