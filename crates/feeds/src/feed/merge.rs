//! The k-way merge of an inbox and outboxes. An outbox is opened only when the page gets down to the
//! source's newest key, so a page of 20 opens about 20 however many the reader follows.

use std::{
    cmp::Ordering,
    collections::{BinaryHeap, binary_heap::PeekMut},
};

use fanline_model::{AuthorRow, Key, Order, Position, Ref, Source};

use super::{coverage::Coverage, sources::Outboxes};
use crate::node::{Attempt, Missing, View};

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// In a `since` walk, the key is the post's place in the order of commit.
    pub key: Key,
    pub source: Source,
    pub from_inbox: bool,
}

/// The newest `count` posts from `floor` up to, but not including, `below`; fewer only if there are no more. With `since`, only those committed
/// after it, in order of commit.
#[derive(Clone, Copy)]
pub struct Range {
    pub since: Option<Position>,
    pub floor: Key,
    pub below: Key,
    pub count: usize,
}

pub fn merge(
    view: &View,
    sources: &Outboxes,
    inbox: Option<&Coverage>,
    range: Range,
) -> Attempt<Vec<Candidate>> {
    let mut merge = Merge {
        view,
        sources,
        order: if range.since.is_some() { Order::Committed } else { Order::Created },
        below: range.below,
        room: range.count,
        found: Vec::with_capacity(range.count),
        missing: None,
    };
    match (range.since, inbox) {
        (Some(since), _) => merge.down_to(Position(since.0 + 1).key(), &[], |row| Some(row.last_post.key())),
        (None, None) => merge.down_to(range.floor, &[], |row| Some(row.newest)),
        (None, Some(inbox)) => {
            merge.down_to(inbox.floor.max(range.floor), &inbox.entries, |row| inbox.lacks(row));
            merge.down_to(range.floor, &[], |row| Some(row.newest));
        }
    }
    merge.missing.map_or(Ok(merge.found), Err)
}

struct Merge<'a, 'v> {
    view: &'a View<'v>,
    sources: &'a Outboxes<'a>,
    order: Order,
    /// Everything from here up has been dealt with, which is also how duplicates are dropped.
    below: Key,
    room: usize,
    found: Vec<Candidate>,
    missing: Option<Missing>,
}

/// One source's place in the merge.
struct Stream<'v> {
    /// Its next key if it is open; if not, a key that none of its remaining posts is above.
    bound: Key,
    /// Its index among the sources, which keeps the heap small.
    source: u32,
    /// Its next keys, oldest first. Empty while it is not open.
    keys: &'v [Key],
    whole: bool,
    was_opened: bool,
}

impl<'v> Merge<'_, 'v> {
    /// Merges the inbox's entries with the outbox of each author for whom `bound` gives a key, and of every other source.
    fn down_to(&mut self, floor: Key, entries: &[Ref], bound: impl Fn(&AuthorRow) -> Option<Key>) {
        if self.room == 0 || self.below <= floor {
            return;
        }
        let mut entries = &entries[..entries.partition_point(|entry| entry.key < self.below)];
        entries = &entries[entries.partition_point(|entry| entry.key < floor)..];
        let mut missing = None;
        let stream = |index: usize| {
            let bound = match self.sources.at(index) {
                Source::Author(author) if index <= self.sources.authors.len() => {
                    let row = self.view.author(author).map_err(|lack| missing = Some(lack)).ok()?;
                    bound(row).filter(|bound| *bound >= floor && row.last_post.0 > 0 && !row.is_gone())?
                }
                _ => Key::MAX,
            };
            Some(Stream { bound, source: index as u32, keys: &[], whole: false, was_opened: false })
        };
        let mut streams = Vec::with_capacity(self.sources.count());
        streams.extend((0..self.sources.count()).filter_map(stream));
        if missing.is_some() {
            // With some bounds unknown, the outboxes that going on would ask for might not be needed.
            (self.missing, self.room) = (missing, 0);
        }
        let mut streams = BinaryHeap::from(streams);
        while self.room > 0 {
            let stream = streams.peek_mut().filter(|stream| stream.bound >= floor);
            match (entries.split_last(), stream) {
                (Some((entry, older)), stream)
                    if stream.as_ref().is_none_or(|stream| entry.key >= stream.bound) =>
                {
                    entries = older;
                    let source = Source::Author(entry.author);
                    if self.sources.has_author(entry.author) && !self.sources.is_muted(source) {
                        self.take(Candidate { key: entry.key, source, from_inbox: true });
                    }
                }
                (_, Some(stream)) => self.advance(stream),
                (_, None) => {
                    self.below = floor;
                    return;
                }
            }
        }
    }

    fn advance(&mut self, mut stream: PeekMut<Stream<'v>>) {
        let source = self.sources.at(stream.source as usize);
        if let Some((key, older)) = stream.keys.split_last() {
            self.take(Candidate { key: *key, source, from_inbox: false });
            stream.keys = older;
        } else if self.sources.is_muted(source) {
            stream.whole = true;
        } else {
            // Most sources give a page little. One that has run through a window may fill the rest of it.
            let needed = if stream.was_opened { self.room } else { 0 };
            match self.view.outbox(source, self.order, self.below, needed) {
                Ok((keys, whole)) => (stream.keys, stream.whole, stream.was_opened) = (keys, whole, true),
                // Going on finds the other outboxes that the same load should fetch. A bound that lies within
                // the page is nearly always a post, and stands in for it.
                Err(missing) => {
                    self.room -= usize::from(stream.bound < self.below);
                    self.missing = Some(missing);
                    stream.whole = true;
                }
            }
        }
        match stream.keys.last() {
            Some(next) => stream.bound = *next,
            None if stream.whole => drop(PeekMut::pop(stream)),
            None => {}
        }
    }

    fn take(&mut self, candidate: Candidate) {
        if candidate.key < self.below {
            self.found.push(candidate);
            self.below = candidate.key;
            self.room -= 1;
        }
    }
}

impl Ord for Stream<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound.cmp(&other.bound)
    }
}

impl PartialOrd for Stream<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Stream<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bound == other.bound
    }
}

impl Eq for Stream<'_> {}
