//! The entries of the change log. They are stored with postcard, by index: add variants at the end only.

use serde::{Deserialize, Serialize};

use super::{Key, Mark, Position, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relation {
    Follow,
    Block,
    Mute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    /// A follow begins with reposts shown.
    Began,
    Ended,
    Changed,
}

/// Says what became stale, and holds no text of a post.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    UserAdded {
        user: UserId,
        name: String,
    },
    UserChanged {
        user: UserId,
        history_days: u32,
        erased: bool,
    },
    /// Nothing is left of an erased user.
    ErasureFinished {
        user: UserId,
    },
    /// A follow, block or mute of `other` by `user`.
    Related {
        relation: Relation,
        user: UserId,
        other: UserId,
        edit: Edit,
    },
    Posted {
        key: Key,
        author: UserId,
        pushed: bool,
        repost_of: Option<Position>,
    },
    Edited {
        post: Position,
    },
    Deleted {
        key: Key,
        author: UserId,
        repost_of: Option<Position>,
    },
    /// A reaction, or a comment if the kind is [`Tallies::COMMENT`](super::Tallies::COMMENT), came or went.
    Engaged {
        post: Position,
        user: UserId,
        kind: String,
        added: bool,
    },
    Seen {
        user: UserId,
    },
    /// The tables were filled from outside the log: every cache and inbox is void.
    Reloaded,
}

/// One transaction, and one row of the log.
#[derive(Clone, Debug)]
pub struct Commit {
    pub mark: Mark,
    pub changes: Vec<(Position, Change)>,
}

impl Commit {
    pub fn reloads(&self) -> bool {
        self.changes.iter().any(|(_, change)| *change == Change::Reloaded)
    }
}
