//! What a node keeps to count a post's reactions and comments among some users only.

use fanline_model::{Position, Result, Tallies, UserId};
use fanline_store::read::{counts, engagement};
use serde::{Deserialize, Serialize};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// A post with more reactions and comments than this is asked about by viewer, and not kept whole.
const FEW: usize = 1_024;

/// Every reaction and comment on a post, for all viewers to share. It is empty if there are not few.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Engagers {
    /// A user and an index into `kinds`, sorted.
    all: Vec<(UserId, u16)>,
    kinds: Vec<Box<str>>,
    are_many: bool,
}

impl Engagers {
    pub fn would_be_few(tallies: &Tallies) -> bool {
        tallies.total() <= FEW as i64
    }

    /// `None` if there are too many.
    pub fn count(&self) -> Option<usize> {
        (!self.are_many).then_some(self.all.len())
    }

    pub fn all(&self) -> impl Iterator<Item = (UserId, &str)> {
        self.all.iter().map(|(user, kind)| (*user, &*self.kinds[usize::from(*kind)]))
    }

    pub fn has(&self, user: UserId) -> bool {
        self.all.binary_search_by_key(&user, |(engager, _)| *engager).is_ok()
    }

    pub(super) fn record(&mut self, user: UserId, kind: &str, added: bool) {
        if self.are_many {
            return;
        }
        let entry = (user, self.number_of(kind));
        match (self.all.binary_search(&entry), added) {
            (Ok(index) | Err(index), true) => self.all.insert(index, entry),
            (Ok(index), false) => _ = self.all.remove(index),
            (Err(_), false) => {}
        }
        self.give_up_if_many();
    }

    fn number_of(&mut self, kind: &str) -> u16 {
        let known = self.kinds.iter().position(|known| **known == *kind);
        known.unwrap_or_else(|| {
            self.kinds.push(kind.into());
            self.kinds.len() - 1
        }) as u16
    }

    fn give_up_if_many(&mut self) {
        if self.all.len() > FEW {
            *self = Engagers { are_many: true, ..Engagers::default() };
        }
    }
}

impl Fact for Engagers {
    type Key = Position;

    fn load(snapshot: &mut Snapshot, posts: &[Position]) -> Result<Vec<Engagers>> {
        let mut all = vec![Engagers::default(); posts.len()];
        engagement::on(snapshot.db, posts, FEW + 1, |post, kind, users| {
            let kind = all[post].number_of(kind);
            all[post].all.extend(users.map(|user| (user, kind)));
        })?;
        for engagers in &mut all {
            engagers.all.sort_unstable();
            engagers.give_up_if_many();
        }
        Ok(all)
    }
}

impl HeapBytes for Engagers {
    fn heap_bytes(&self) -> usize {
        self.all.capacity() * size_of::<(UserId, u16)>() + self.kinds.capacity() * 32
    }
}

/// Whose reactions and comments are counted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Among {
    One(UserId),
    /// This viewer, their friends and the post's author, less users who are leaving.
    Circle(UserId),
    /// Those across a block from this viewer, less users who are leaving.
    Blocked(UserId),
    /// Those who are being erased, or whose suspension is being counted.
    Leaving,
}

/// A post's counts among some users, and among everyone, from one snapshot. The log does not keep them current:
/// whoever uses them checks what has happened since.
#[derive(Clone)]
pub struct CountsAmong {
    pub these: Tallies,
    pub everyone: Tallies,
    pub read_at: Position,
}

impl Fact for CountsAmong {
    type Key = (Position, Among);

    fn load(snapshot: &mut Snapshot, keys: &[Self::Key]) -> Result<Vec<Self>> {
        let db = &mut *snapshot.db;
        let everyone = counts::tallies(db, &keys.iter().map(|(post, _)| *post).collect::<Vec<_>>())?;
        let (mut ones, mut circles, mut blocked, mut totals, mut erased) =
            (vec![], vec![], vec![], vec![], vec![]);
        for (&(post, among), everyone) in keys.iter().zip(&everyone) {
            match among {
                Among::One(user) => ones.push((user, post)),
                Among::Circle(viewer) => circles.push((viewer, post)),
                Among::Blocked(viewer) => {
                    blocked.push((viewer, post));
                    totals.push(everyone.total() as u64);
                }
                Among::Leaving => erased.push(post),
            }
        }
        let (mut ones, mut circles) =
            (counts::by_one(db, &ones)?.into_iter(), counts::by_circle(db, &circles)?.into_iter());
        let mut blocked = counts::by_blocked(db, &blocked, &totals)?.into_iter();
        let mut erased = counts::by_leaving(db, &erased)?.into_iter();
        let answer = |((_, among), everyone): (&Self::Key, Tallies)| {
            let these = match among {
                Among::One(_) => ones.next(),
                Among::Circle(_) => circles.next(),
                Among::Blocked(_) => blocked.next(),
                Among::Leaving => erased.next(),
            };
            CountsAmong { these: these.expect("each key was answered"), everyone, read_at: snapshot.position }
        };
        Ok(keys.iter().zip(everyone).map(answer).collect())
    }
}

impl HeapBytes for (Position, Among) {}

impl HeapBytes for CountsAmong {
    fn heap_bytes(&self) -> usize {
        self.these.heap_bytes() + self.everyone.heap_bytes()
    }
}

impl HeapBytes for Tallies {
    fn heap_bytes(&self) -> usize {
        const MAP_NODE: usize = 384;
        if self.reactions.is_empty() { 0 } else { MAP_NODE + 16 * self.reactions.len() }
    }
}
