//! A user's own reactions, kept by user and not by post, so that a post's fame costs its readers nothing.

use fanline_model::{Position, Result, UserId};
use fanline_store::read::engagement;
use serde::{Deserialize, Serialize};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

const KEPT: usize = 1024;

/// A user's reactions to every post after `floor`, by post and then by kind, at ten bytes each.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reacted {
    floor: Position,
    posts: Vec<Position>,
    /// For each of `posts`, an index into `names`.
    kinds: Vec<u16>,
    names: Vec<Box<str>>,
}

impl Reacted {
    /// `None` if the post is older than what is kept.
    pub fn to(&self, post: Position) -> Option<impl Iterator<Item = &str>> {
        let from = self.posts.partition_point(|it| *it < post);
        let places = (from..self.posts.len()).take_while(move |at| self.posts[*at] == post);
        (post > self.floor).then(|| places.map(|at| &*self.names[usize::from(self.kinds[at])]))
    }

    /// The latest posts first, each once for each kind.
    pub fn posts(&self) -> impl Iterator<Item = Position> {
        self.posts.iter().rev().copied()
    }

    pub(super) fn record(&mut self, post: Position, kind: &str, added: bool) {
        let Some(kinds) = self.to(post).map(Vec::from_iter) else { return };
        let (found, first) = (kinds.binary_search(&kind), self.posts.partition_point(|it| *it < post));
        match (found, added) {
            (Err(index), true) => self.insert(first + index, post, kind),
            (Ok(index), false) => self.remove(first + index),
            _ => {}
        }
        if self.posts.len() > KEPT {
            self.floor = self.floor.max(self.posts[0]);
            self.remove(0);
        }
    }

    fn insert(&mut self, at: usize, post: Position, kind: &str) {
        let index = self.names.iter().position(|name| **name == *kind).unwrap_or_else(|| {
            self.names.push(kind.into());
            self.names.len() - 1
        });
        self.posts.insert(at, post);
        self.kinds.insert(at, index as u16);
    }

    fn remove(&mut self, at: usize) {
        self.posts.remove(at);
        self.kinds.remove(at);
    }
}

impl Fact for Reacted {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, users: &[UserId]) -> Result<Vec<Reacted>> {
        let pack = |reactions: Vec<engagement::OwnReaction>| {
            let mut reacted = Reacted {
                floor: if reactions.len() == KEPT { reactions[0].0 } else { Position(0) },
                posts: Vec::with_capacity(reactions.len()),
                kinds: Vec::with_capacity(reactions.len()),
                names: Vec::new(),
            };
            reactions.iter().enumerate().for_each(|(at, (post, kind))| reacted.insert(at, *post, kind));
            reacted
        };
        Ok(engagement::by(snapshot.db, users, KEPT)?.into_iter().map(pack).collect())
    }
}

impl HeapBytes for Reacted {
    fn heap_bytes(&self) -> usize {
        self.posts.capacity() * (size_of::<Position>() + size_of::<u16>()) + self.names.capacity() * 32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_stay_in_order_and_a_post_that_was_pushed_out_is_unknown() {
        let mut reacted = Reacted::default();
        let kinds = |it: &Reacted, post| it.to(Position(post)).map(|kinds| Vec::from_iter(kinds).join(","));
        for (post, kind, added) in
            [(2, "wow", true), (1, "sad", true), (2, "like", true), (2, "sad", true), (2, "sad", false)]
        {
            reacted.record(Position(post), kind, added);
        }
        assert_eq!([1, 2, 3].map(|post| kinds(&reacted, post).unwrap()), ["sad", "like,wow", ""]);
        (0..KEPT as i64 - 1).for_each(|n| reacted.record(Position(10 + n), "like", true));
        assert_eq!([2, 10].map(|post| kinds(&reacted, post)), [None, Some("like".into())]);
    }
}
