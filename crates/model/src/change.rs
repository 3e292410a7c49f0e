//! The entries of the change log. They are stored with postcard, by index, so any change here needs a new format.

use serde::{Deserialize, Serialize};

use crate::{Edge, Filing, Flags, GroupId, Id, Key, Mark, Position, Time, UserId};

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
        private: bool,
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
        /// It is then not in its author's own source.
        in_group: bool,
        filings: Vec<Filing>,
    },
    /// The post was edited, or one of its comments or reposts changed with no effect on its counts.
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
    /// Something that [`Tallies`](super::Tallies) count came or went. A reaction may be to a comment.
    Engaged {
        post: Position,
        user: UserId,
        kind: String,
        added: bool,
    },
    /// The tables were filled from outside the log: every cache and inbox is void.
    Reloaded,
    /// An earlier post left some sources, and then joined some.
    Refiled {
        key: Key,
        removed: Vec<Filing>,
        added: Vec<Filing>,
    },
    /// The group was made, changed or deleted.
    GroupChanged {
        group: GroupId,
        id: Id,
        /// Whether the filing of its posts under open topics has begun or ended.
        refiling: bool,
    },
    /// Something changed among the user's notifications, their marks or their settings.
    Notified {
        user: UserId,
    },
    /// An act was undone, or done again.
    ActRevised {
        notification: Position,
    },
    /// A suspension began or ended.
    SuspensionChanged {
        user: UserId,
        name: Id,
        suspended: bool,
    },
    /// All that the user has left is now out of the stored counts, or back in them.
    SuspensionCounted {
        user: UserId,
        suspended: bool,
    },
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::EdgeKind;

    /// If this fails, nodes of the last release would misread the log: raise the store's `FORMAT`.
    #[test]
    fn every_change_is_stored_as_this_format_stores_it() {
        let (user, post, name) = (UserId(1), Position(2), Id::trusted("a"));
        let (key, edge) = (post.key(), EdgeKind::Mute.between(user, UserId(3)));
        let changes = [
            (Change::UserAdded { user, name: name.clone() }, &[0, 1, 1, b'a'][..]),
            (Change::UserChanged { user, history_days: 7, erased: true, private: false }, &[1, 1, 7, 1, 0]),
            (Change::ErasureFinished { user }, &[2, 1]),
            (Change::TokensEnded { name }, &[3, 1, b'a']),
            (Change::EdgeSet { edge, flags: Flags(5) }, &[4, 2, 2, 6, 5]),
            (Change::EdgeRemoved { edge }, &[5, 2, 2, 6]),
            (
                Change::Posted {
                    key,
                    author: user,
                    pushed: true,
                    repost_of: None,
                    in_group: false,
                    filings: vec![Filing(3)],
                },
                &[6, 4, 4, 1, 1, 0, 0, 1, 6],
            ),
            (Change::Edited { post }, &[7, 4]),
            (Change::Redated { from: key, to: key, author: user, repost_of: None }, &[8, 4, 4, 4, 4, 1, 0]),
            (Change::Deleted { key, author: user, repost_of: Some(post) }, &[9, 4, 4, 1, 1, 4]),
            (Change::Engaged { post, user, kind: "k".into(), added: true }, &[10, 4, 1, 1, b'k', 1]),
            (Change::Reloaded, &[11]),
            (Change::Refiled { key, removed: vec![], added: vec![Filing(3)] }, &[12, 4, 4, 0, 1, 6]),
            (
                Change::GroupChanged { group: GroupId(3), id: Id::trusted("a"), refiling: true },
                &[13, 6, 1, b'a', 1],
            ),
            (Change::Notified { user }, &[14, 1]),
            (Change::ActRevised { notification: Position(1) }, &[15, 2]),
            (
                Change::SuspensionChanged { user, name: Id::trusted("a"), suspended: true },
                &[16, 1, 1, b'a', 1],
            ),
            (Change::SuspensionCounted { user, suspended: true }, &[17, 1, 1]),
        ];
        for (change, bytes) in changes {
            assert_eq!(postcard::to_stdvec(&change).unwrap(), bytes, "{change:?}");
        }
    }
}
