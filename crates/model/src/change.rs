//! The entries of the change log. They are stored with postcard, by index, so any change here needs a new format.

use serde::{Deserialize, Serialize};

use crate::{Edge, Flags, Id, Key, Mark, Position, Time, UserId};

/// Says what became stale, and holds no text of a post.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    UserAdded {
        user: UserId,
        name: Id,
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
    /// The user's earlier tokens no longer count.
    TokensEnded {
        name: Id,
    },
    /// An edge was made, or its flags changed.
    EdgeSet {
        edge: Edge,
        flags: Flags,
    },
    EdgeRemoved {
        edge: Edge,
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
    /// The post was given another `created_at`, and is not pushed at its new place.
    Redated {
        from: Key,
        to: Key,
        author: UserId,
        repost_of: Option<Position>,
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
    /// The tables were filled from outside the log: every cache and inbox is void.
    Reloaded,
}

/// One transaction, and one row of the log.
#[derive(Clone, Debug)]
pub struct Commit {
    pub mark: Mark,
    /// By the database's clock.
    pub at: Time,
    pub changes: Vec<(Position, Change)>,
}

impl Commit {
    pub fn reloads(&self) -> bool {
        self.changes.iter().any(|(_, change)| *change == Change::Reloaded)
    }
}
