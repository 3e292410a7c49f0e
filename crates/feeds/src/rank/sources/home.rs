//! Recall from a chronological feed, window after window, until each post has been taken once.
//!
//! A window begins as the next stretch of the chronological feed. An author who fills too much of it is *held*:
//! recall goes on down without them, to reach the posts that they would bury. Later windows take up a held
//! author's posts from where they were left, until they have caught up with everyone else's. Posts in
//! groups are never held, since they are not in their author's own source.

use std::cmp::Reverse;

use fanline_model::{Key, Position, Result, UserId, limits::SCAN_BUDGET};
use serde::{Deserialize, Serialize};

use super::Recall;
use crate::{
    feed::{
        filter::belongs,
        scan::{Scan, Sink, Walk},
        sources::Scope,
        viewer::Viewer,
    },
    node::{Attempt, Item, Reading},
    rank::pool::Pool,
};

/// An author with more than one part in this many of a window is held. As many are taken up in one window.
const SHARE: usize = 8;
/// How many times one window goes further down, each time by a quarter of its size.
const EXTENSIONS: usize = 3;

/// Where recall stands.
#[derive(Serialize, Deserialize)]
pub struct Frontier {
    /// For every author who is not held.
    rest: Option<Walk>,
    held: Vec<Held>,
}

/// The author's posts below this key, down to where the rest stand, are still to be recalled.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Held {
    author: UserId,
    below: Key,
}

impl Frontier {
    pub fn at(walk: Walk) -> Frontier {
        Frontier { rest: Some(walk), held: Vec::new() }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_none() && self.held.is_empty()
    }

    /// A scan looks one post ahead, but an author may have been held with nothing left.
    pub fn surely_has_more(&self) -> bool {
        self.rest.is_some()
    }

    /// False if no post with this sort key can have been recalled yet.
    pub fn has_passed(&self, key: Key) -> bool {
        self.rest.is_none_or(|rest| key >= rest.below)
    }

    pub fn may_have_others(&self, author: UserId) -> bool {
        self.rest.is_some() || self.held.iter().any(|held| held.author != author)
    }

    /// Fills the pool with about `size` posts, none by `barred`. Says how many were looked at in vain.
    pub async fn recall(
        &mut self,
        recall: Recall<'_>,
        reading: &mut Reading<'_>,
        pool: &mut Pool<'_>,
        size: usize,
        barred: Option<UserId>,
    ) -> Result<usize> {
        self.held.sort_unstable_by_key(|held| Reverse(held.below));
        let due: Vec<_> =
            self.held.iter().filter(|it| Some(it.author) != barred).take(SHARE).copied().collect();
        let size_of_part = if due.is_empty() || self.rest.is_none() { size } else { size / 2 };
        self.hold(barred);

        let (mut rejected, mut limit) = (0, size_of_part);
        for extensions_left in (0..=EXTENSIONS).rev() {
            let Some(walk) = self.rest else { break };
            let mut held: Vec<_> = self.held.iter().map(|held| held.author).collect();
            held.sort_unstable();
            let scan = Scan { without: &held, ..recall.scan(recall.scope, walk, limit) };
            let scanned = recall.feeds.scan(reading, scan, pool).await?;
            (self.rest, limit) = (scanned.next, size / 4);
            rejected += scanned.rejected;
            if extensions_left == 0 || rejected >= SCAN_BUDGET || !self.hold(crowding(pool, size / SHARE)) {
                break;
            }
        }
        for held in &due {
            if rejected < SCAN_BUDGET {
                rejected +=
                    self.take_up(*held, recall, reading, pool, size_of_part.div_ceil(due.len())).await?;
            }
        }
        Ok(rejected)
    }

    /// Says whether any of them was not held already.
    fn hold(&mut self, authors: impl IntoIterator<Item = UserId>) -> bool {
        let (Some(Walk { below, .. }), before) = (self.rest, self.held.len()) else { return false };
        for author in authors {
            if self.held.iter().all(|held| held.author != author) {
                self.held.push(Held { author, below });
            }
        }
        self.held.len() > before
    }

    async fn take_up(
        &mut self,
        Held { author, below }: Held,
        recall: Recall<'_>,
        reading: &mut Reading<'_>,
        pool: &mut Pool<'_>,
        limit: usize,
    ) -> Result<usize> {
        self.held.retain(|held| held.author != author);
        let may_have_more = reading.resolve(|view| {
            let viewer = recall.viewer(view)?;
            let sources = recall.scope.sources(&viewer)?;
            Ok(sources.has_author(author) || !sources.topics.is_empty())
        });
        if !may_have_more.await? {
            return Ok(1);
        }
        let (floor, before) = (self.rest.map_or(Key::MIN, |rest| rest.below), pool.checkpoint());
        let walk = Walk { below, ..Walk::begin(recall.head, recall.since) };
        let mut sink = AboveFloor { pool, floor, scope: recall.scope, head: recall.head };
        let scanned =
            recall.feeds.scan(reading, recall.scan(Scope::Author(author), walk, limit), &mut sink).await?;
        let left = scanned.next.filter(|next| next.below > floor);
        self.held.extend(left.map(|next| Held { author, below: next.below }));
        // An author who had nothing left counts too, so that a request's work is bounded however many are held.
        let unwanted = if left.is_some() { limit - (pool.checkpoint() - before) } else { 1 };
        Ok(scanned.rejected + unwanted)
    }
}

/// The authors with more than `share` candidates.
fn crowding(pool: &Pool, share: usize) -> Vec<UserId> {
    let mut authors: Vec<_> = pool.authors().collect();
    authors.sort_unstable();
    authors.chunk_by(UserId::eq).filter(|posts| posts.len() > share).map(|posts| posts[0]).collect()
}

impl<'a> Recall<'a> {
    fn scan(self, scope: Scope, walk: Walk, limit: usize) -> Scan<'a> {
        Scan::new(Some(self.reader), scope, self.filters, walk, limit)
    }
}

/// Takes a held author's posts, but for those that recall will come to once the author is let go.
struct AboveFloor<'p, 'r> {
    pool: &'p mut Pool<'r>,
    floor: Key,
    scope: Scope,
    head: Position,
}

impl Sink for AboveFloor<'_, '_> {
    fn push(&mut self, viewer: &Viewer, item: &Item) -> Attempt<()> {
        match self.pool.sort_key(item) >= self.floor
            && belongs(viewer, &self.scope.sources(viewer)?, item, self.head)?
        {
            true => self.pool.push(viewer, item),
            false => Ok(()),
        }
    }

    fn touch(&self, item: &Item) -> u8 {
        self.pool.touch(item)
    }

    fn checkpoint(&self) -> usize {
        self.pool.checkpoint()
    }

    fn rewind(&mut self, checkpoint: usize) {
        self.pool.rewind(checkpoint);
    }
}
