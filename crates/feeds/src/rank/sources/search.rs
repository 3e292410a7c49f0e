//! The steps that the sources of `discover` share. Each does bounded work.

use std::{cmp::Reverse, hash::Hash};

use fanline_model::{EdgeKind, Key, Order, Position, Result, Source, UserId, limits::SCAN_BUDGET};
use rand::seq::IteratorRandom;

use super::{Recall, discover::is_discoverable};
use crate::{
    feed::{sources::Sources, viewer::Viewer},
    node::{Attempt, View, try_all},
};

/// A reader who follows more has a different sample each time.
const FOLLOWS_ASKED: usize = 100;
/// An author's newest posts that are looked at, and those that are taken while there are authors to spare.
const POSTS_LOOKED_AT: usize = 32;
const POSTS_TAKEN: usize = 3;

impl Recall<'_> {
    pub fn viewer<'a, 'v>(&'a self, view: &'a View<'v>) -> Attempt<Viewer<'a, 'v>> {
        Viewer::new(view, Some(self.reader))
    }

    /// Each source reads by itself, so that its deadline cuts off no other.
    pub async fn look<T>(&self, mut attempt: impl FnMut(&Viewer) -> Attempt<T>) -> Result<T> {
        self.feeds.node.reading_as_is().resolve(|view| attempt(&self.viewer(view)?)).await
    }

    /// Some of those whom the reader follows and has not muted.
    pub async fn some_follows(&self) -> Result<Vec<UserId>> {
        self.look(|viewer| {
            Ok(heeded(viewer, viewer.following().iter().copied())?
                .into_iter()
                .sample(&mut rand::rng(), FOLLOWS_ASKED))
        })
        .await
    }

    /// The first `quota` of these posts that `discover` may show.
    pub async fn first_fit(&self, posts: &[Position], quota: usize) -> Result<Vec<Position>> {
        self.look(|viewer| {
            let mut search = Search::new(self, viewer);
            search.take(posts.iter().copied(), quota);
            search.outcome
        })
        .await
    }

    /// A few of each author's newest posts that `discover` may show, until there are `quota`.
    pub async fn newest_by(&self, authors: &[UserId], quota: usize) -> Result<Vec<Position>> {
        let each = quota.div_ceil(authors.len().max(1)).max(POSTS_TAKEN);
        self.look(|viewer| {
            let mut search = Search::new(self, viewer);
            for author in authors {
                let wanted = each.min(quota - search.found);
                if wanted == 0 || search.rejected >= SCAN_BUDGET {
                    break;
                }
                search.take_newest(*author, wanted);
            }
            search.outcome
        })
        .await
    }
}

/// Whether what this user does may shape the reader's `discover`.
pub fn is_heeded(viewer: &Viewer, user: UserId) -> Attempt<bool> {
    Ok(!viewer.has_edge(EdgeKind::Mute, user) && viewer.sees_user(user)?)
}

fn heeded(viewer: &Viewer, users: impl Iterator<Item = UserId>) -> Attempt<Vec<UserId>> {
    Ok(try_all(users.map(|user| Ok(is_heeded(viewer, user)?.then_some(user))))?
        .into_iter()
        .flatten()
        .collect())
}

/// Those of these authors of whom `discover` could show a post.
pub fn strangers_with_posts(viewer: &Viewer, authors: impl Iterator<Item = UserId>) -> Attempt<Vec<UserId>> {
    let (sources, view) = (Sources::home(viewer), viewer.view);
    heeded(
        viewer,
        authors.filter(|author| {
            view.author(*author).last_post.0 > 0
                && !view.author(*author).private
                && !sources.has_author(*author)
        }),
    )
}

/// Each thing once, those with the most votes first, and among equals those that are `latest`.
pub fn most_voted<T: Copy + Eq + Hash, L: Ord>(
    votes: impl IntoIterator<Item = T>,
    latest: impl Fn(T) -> L,
) -> Vec<T> {
    let mut counts = foldhash::HashMap::<T, usize>::default();
    votes.into_iter().for_each(|vote| *counts.entry(vote).or_default() += 1);
    let mut things: Vec<_> = counts.keys().copied().collect();
    things.sort_by_cached_key(|thing| Reverse((counts[thing], latest(*thing))));
    things
}

/// One attempt to find posts. What is missing counts as found, so that one load fetches about what is needed.
struct Search<'s> {
    recall: &'s Recall<'s>,
    viewer: &'s Viewer<'s, 's>,
    outcome: Attempt<Vec<Position>>,
    found: usize,
    rejected: usize,
}

impl<'s> Search<'s> {
    fn new(recall: &'s Recall<'s>, viewer: &'s Viewer<'s, 's>) -> Search<'s> {
        Search { recall, viewer, outcome: Ok(Vec::new()), found: 0, rejected: 0 }
    }

    fn take(&mut self, posts: impl Iterator<Item = Position>, wanted: usize) {
        let enough = self.found + wanted;
        for post in posts {
            if self.found == enough || self.rejected >= SCAN_BUDGET {
                return;
            }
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
    }

    fn take_newest(&mut self, author: UserId, wanted: usize) {
        let (mut below, mut room) = (Key::MAX, POSTS_LOOKED_AT.max(wanted));
        let enough = self.found + wanted;
        // The cache may hold fewer keys than there is room for.
        while room > 0 && self.found < enough {
            let (keys, whole) =
                match self.viewer.view.outbox(Source::Author(author), Order::Created, below, room) {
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
        let (Recall { head, since, filters, .. }, viewer) = (*self.recall, self.viewer);
        if post > head || since.is_some_and(|since| post <= since) {
            return Ok(false);
        }
        let Some(item) = viewer.item(post)? else { return Ok(false) };
        Ok(is_discoverable(viewer, item)? && filters.pass(viewer, item)?)
    }
}
