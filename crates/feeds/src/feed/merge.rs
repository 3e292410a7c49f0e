//! The k-way merge of an inbox and outboxes. An outbox is opened only when the page gets down to the
//! author's newest key, so a page of 20 opens about 20 however many the reader follows.

use std::{
    cmp::Ordering,
    collections::{BinaryHeap, binary_heap::PeekMut},
};

use fanline_model::{AuthorRow, Key, Order, Position, Ref, UserId};

use super::coverage::Coverage;
use crate::node::{Attempt, Missing, View};

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// In a `since` walk, the key is the post's place in the order of commit.
    pub post: Ref,
    pub from_inbox: bool,
}

/// Whose posts to merge.
#[derive(Clone, Copy)]
pub struct Authors<'a> {
    pub own: UserId,
    pub followed: &'a [UserId],
}

impl Authors<'_> {
    pub fn contains(&self, author: UserId) -> bool {
        author == self.own || self.followed.binary_search(&author).is_ok()
    }
}

/// The newest `count` posts below `below`; fewer only if there are no more. With `since`, only those committed
/// after it, in order of commit.
#[derive(Clone, Copy)]
pub struct Range {
    pub since: Option<Position>,
    pub below: Key,
    pub count: usize,
}

pub fn merge(
    view: &View,
    authors: Authors,
    inbox: Option<&Coverage>,
    range: Range,
) -> Attempt<Vec<Candidate>> {
    let mut merge = Merge {
        view,
        authors,
        order: if range.since.is_some() { Order::Committed } else { Order::Created },
        below: range.below,
        room: range.count,
        found: Vec::with_capacity(range.count),
        missing: None,
    };
    match (range.since, inbox) {
        (Some(since), _) => merge.down_to(Position(since.0 + 1).key(), &[], |row| Some(row.last_post.key())),
        (None, None) => merge.down_to(Key::MIN, &[], |row| Some(row.newest)),
        (None, Some(inbox)) => {
            merge.down_to(inbox.floor, &inbox.entries, |row| inbox.lacks(row));
            merge.down_to(Key::MIN, &[], |row| Some(row.newest));
        }
    }
    merge.missing.map_or(Ok(merge.found), Err)
}

struct Merge<'a, 'v> {
    view: &'a View<'v>,
    authors: Authors<'a>,
    order: Order,
    /// Everything from here up has been dealt with, which is also how duplicates are dropped.
    below: Key,
    room: usize,
    found: Vec<Candidate>,
    missing: Option<Missing>,
}

struct Source<'v> {
    /// Its next key if it is open; if not, a key that none of its remaining posts is above.
    bound: Key,
    author: UserId,
    /// Its next keys, oldest first. Empty while it is not open.
    keys: &'v [Key],
    whole: bool,
    was_opened: bool,
}

impl<'v> Merge<'_, 'v> {
    /// Merges the inbox's entries with the outbox of each author for whom `bound` gives a key.
    fn down_to(&mut self, floor: Key, entries: &[Ref], bound: impl Fn(&AuthorRow) -> Option<Key>) {
        if self.room == 0 || self.below <= floor {
            return;
        }
        let mut entries = &entries[..entries.partition_point(|entry| entry.key < self.below)];
        let source = |&author: &UserId| {
            let row = self.view.author(author);
            let bound = bound(row).filter(|bound| *bound >= floor && row.last_post.0 > 0 && !row.erased)?;
            Some(Source { bound, author, keys: &[], whole: false, was_opened: false })
        };
        let mut sources: BinaryHeap<_> =
            self.authors.followed.iter().chain([&self.authors.own]).filter_map(source).collect();
        while self.room > 0 {
            let source = sources.peek_mut().filter(|source| source.bound >= floor);
            match (entries.split_last(), source) {
                (Some((entry, older)), source) if source.as_ref().is_none_or(|it| entry.key >= it.bound) => {
                    entries = older;
                    if self.authors.contains(entry.author) {
                        self.take(*entry, true);
                    }
                }
                (_, Some(source)) => self.advance(source),
                (_, None) => {
                    self.below = floor;
                    return;
                }
            }
        }
    }

    fn advance(&mut self, mut source: PeekMut<Source<'v>>) {
        if let Some((key, older)) = source.keys.split_last() {
            self.take(Ref { key: *key, author: source.author }, false);
            source.keys = older;
        } else {
            // Most authors give a page little. One who has run through a window may fill the rest of it.
            let needed = if source.was_opened { self.room } else { 0 };
            match self.view.outbox(source.author, self.order, self.below, needed) {
                Ok((keys, whole)) => (source.keys, source.whole, source.was_opened) = (keys, whole, true),
                // Going on finds the other outboxes that the same load should fetch. A bound that lies within
                // the page is nearly always a post, and stands in for it.
                Err(missing) => {
                    self.room -= usize::from(source.bound < self.below);
                    self.missing = Some(missing);
                    source.whole = true;
                }
            }
        }
        match source.keys.last() {
            Some(next) => source.bound = *next,
            None if source.whole => drop(PeekMut::pop(source)),
            None => {}
        }
    }

    fn take(&mut self, post: Ref, from_inbox: bool) {
        if post.key < self.below {
            self.found.push(Candidate { post, from_inbox });
            self.below = post.key;
            self.room -= 1;
        }
    }
}

impl Ord for Source<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound.cmp(&other.bound)
    }
}

impl PartialOrd for Source<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Source<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bound == other.bound
    }
}

impl Eq for Source<'_> {}
