//! What a plain feed was made from, which tells whether a write could have changed it.

use std::collections::HashSet;

use fanline_model::{Change, Key, Position, Result};

use super::Entry;
use crate::sql::{Connection, params};

pub struct Consulted {
    reader: i64,
    lists: Vec<i64>,
    /// Those that were looked up, even if they were hidden or gone.
    posts: HashSet<i64>,
    authors: HashSet<i64>,
}

impl Consulted {
    pub(super) fn new(db: &mut dyn Connection, reader: i64) -> Result<Consulted> {
        let lists =
            db.all("SELECT number FROM lists WHERE owner = $1", &params![reader], |row| row.int(0))?;
        Ok(Consulted { reader, lists, posts: HashSet::new(), authors: HashSet::new() })
    }

    pub(super) fn note(&mut self, post: i64, author: Option<i64>) {
        self.posts.insert(post);
        self.authors.extend(author);
    }

    pub fn is_notified_by(&self, change: &Change) -> bool {
        matches!(change, Change::Notified { user } if i64::from(*user) == self.reader)
    }

    /// Whether a change could be why the plain feed differs from `live`, which was read earlier. New posts are past
    /// the head, and so cannot be.
    pub fn is_touched_by(&self, change: &Change, live: &[Entry]) -> bool {
        let was_read = |post: Position| self.posts.contains(&post.0);
        // A post that has left the feed's sources was not looked up, but the live feed may have shown it.
        let bears =
            |key: &Key| was_read(key.position) || live.iter().any(|it| it.created_at == key.created_at);
        match change {
            Change::EdgeSet { edge, .. } | Change::EdgeRemoved { edge } => {
                edge.owner == self.reader || edge.other == self.reader || self.lists.contains(&edge.owner)
            }
            // A repost also decides whether later ones of the same original are repeats.
            Change::Deleted { key, repost_of, .. } | Change::Redated { from: key, repost_of, .. } => {
                bears(key) || repost_of.is_some_and(was_read)
            }
            Change::Refiled { key, .. } => bears(key),
            Change::Edited { post } => was_read(*post),
            // The posts of an erased user or a deleted group may be gone, with no trace of where they were.
            Change::UserChanged { erased: true, .. }
            | Change::SuspensionChanged { .. }
            | Change::GroupChanged { .. }
            | Change::Reloaded => true,
            Change::UserChanged { user, .. } => {
                i64::from(*user) == self.reader || self.authors.contains(&i64::from(*user))
            }
            _ => false,
        }
    }
}
