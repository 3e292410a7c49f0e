//! The steps that the sources of recommendations share. Each does bounded work.

use std::{collections::BinaryHeap, hash::Hash};

use fanline_model::{Key, Order, Position, Result, Source, UserId, limits::SCAN_BUDGET};
use foldhash::{HashMap, HashSet};

use super::{
    Recall,
    judge::{is_recommendable, is_stranger_with_posts},
};
use crate::{feed::viewer::Viewer, node::Attempt, rank::signals::Signals};

/// An author's newest posts that are looked at, and those that are taken while there are authors to spare.
const POSTS_LOOKED_AT: usize = 32;
const POSTS_TAKEN: usize = 3;

/// What every source is given.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub recall: Recall<'a>,
    pub signals: &'a Signals,
    /// What the walk has had already.
    pub taken: &'a HashSet<Position>,
}

impl Search<'_> {
    /// The posts that `choose` puts in a basket.
    pub async fn gather(&self, choose: impl Fn(&mut Basket) -> Attempt<()>) -> Result<Vec<Position>> {
        let attempt = |viewer: &Viewer| {
            let mut basket = Basket::new(self, viewer);
            choose(&mut basket).and(basket.into_posts())
        };
        self.recall.look(attempt).await
    }

    /// The first `quota` of these posts that may be recommended.
    pub async fn first_fit<I: Iterator<Item = Position>>(
        &self,
        posts: impl Fn() -> I,
        quota: usize,
    ) -> Result<Vec<Position>> {
        self.gather(|basket| {
            basket.take(posts(), quota);
            Ok(())
        })
        .await
    }
}

/// Those with the most weight first, and among equals the greatest. It sorts only as far as it is read.
pub fn heaviest_first<T: Ord>(things: impl Iterator<Item = (T, f32)>) -> impl Iterator<Item = T> {
    // Numbers that are not negative are in the order of their bits.
    let mut heap: BinaryHeap<_> = things.map(|(thing, weight)| (weight.to_bits(), thing)).collect();
    std::iter::from_fn(move || heap.pop().map(|(_, thing)| thing))
}

pub fn count_votes<T: Eq + Hash>(votes: impl Iterator<Item = T>) -> HashMap<T, f32> {
    let mut counts = HashMap::with_capacity_and_hasher(512, Default::default());
    votes.for_each(|vote| *counts.entry(vote).or_default() += 1.0);
    counts
}

/// One attempt to find posts. What is missing counts as found, so that one load fetches about what is needed.
pub struct Basket<'s> {
    search: &'s Search<'s>,
    pub viewer: &'s Viewer<'s, 's>,
    outcome: Attempt<Vec<Position>>,
    pub found: usize,
    pub rejected: usize,
}

impl<'s> Basket<'s> {
    pub fn new(search: &'s Search<'s>, viewer: &'s Viewer<'s, 's>) -> Basket<'s> {
        Basket { search, viewer, outcome: Ok(Vec::new()), found: 0, rejected: 0 }
    }

    pub fn into_posts(self) -> Attempt<Vec<Position>> {
        self.outcome
    }

    /// Takes the first `wanted` of these posts that may be recommended. Unless something is missing, it reads none that it
    /// does not deal with.
    pub fn take(&mut self, posts: impl Iterator<Item = Position>, wanted: usize) {
        let (enough, taken) = (self.found + wanted, self.search.taken);
        let mut posts = posts.filter(|post| !taken.contains(post));
        while self.found < enough
            && self.rejected < SCAN_BUDGET
            && let Some(post) = posts.next()
        {
            match self.fits(post) {
                Ok(false) => {
                    self.rejected += 1;
                    continue;
                }
                Ok(true) => self.outcome.iter_mut().for_each(|posts| posts.push(post)),
                Err(lack) => self.outcome = Err(lack),
            }
            self.found += 1;
        }
        // The more that have been rejected, the more of those that are missing will be too.
        if self.outcome.is_err() {
            posts.take(self.rejected.min(SCAN_BUDGET)).for_each(|post| _ = self.fits(post));
        }
    }

    /// Takes a few of each author's newest posts, until the basket has `quota`. `count` is about how many authors there are.
    pub fn take_newest_by(&mut self, authors: impl Iterator<Item = UserId>, count: usize, quota: usize) {
        let each = quota.div_ceil(count.max(1)).max(POSTS_TAKEN);
        for author in authors {
            let wanted = each.min(quota - self.found);
            if wanted == 0 || self.rejected >= SCAN_BUDGET {
                break;
            }
            match is_stranger_with_posts(self.viewer, author) {
                Ok(true) => self.take_newest(Source::Author(author), wanted, POSTS_LOOKED_AT),
                Ok(false) => {}
                Err(lack) => (self.outcome, self.found) = (Err(lack), self.found + wanted),
            }
        }
    }

    /// Takes `wanted` of a source's newest `depth` posts.
    pub fn take_newest(&mut self, source: Source, wanted: usize, depth: usize) {
        let (mut below, mut room) = (Key::MAX, depth.max(wanted));
        let enough = self.found + wanted;
        // The cache may hold fewer keys than there is room for.
        while room > 0 && self.found < enough {
            let (keys, whole) = match self.viewer.view.outbox(source, Order::Created, below, room) {
                Ok(found) => found,
                Err(lack) => return (self.outcome, self.found) = (Err(lack), enough),
            };
            self.take(keys.iter().rev().take(room).map(|key| key.position), enough - self.found);
            match keys.first() {
                Some(oldest) if !whole => (below, room) = (*oldest, room.saturating_sub(keys.len())),
                _ => return,
            }
        }
    }

    fn fits(&self, post: Position) -> Attempt<bool> {
        let (Recall { head, since, filters, .. }, viewer) = (self.search.recall, self.viewer);
        if post > head || since.is_some_and(|since| post <= since) {
            return Ok(false);
        }
        let Some(item) = viewer.item(post)? else { return Ok(false) };
        Ok(is_recommendable(viewer, item)? && filters.pass(viewer, item)?)
    }
}
