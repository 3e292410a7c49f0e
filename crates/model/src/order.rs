//! The two orders that everything rests on: of commit, and of a feed.

use serde::{Deserialize, Serialize};

use super::{Time, UserId};

/// A change's place in the log: `max(previous + 1, now in microseconds)`. So it is never before the change's time,
/// and is later only after the clock has been ahead. A post is known by the position that created it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position(pub i64);

impl Position {
    pub const MAX: Position = Position(i64::MAX);

    pub fn time(self) -> Time {
        Time(self.0)
    }

    /// No post committed at or before this position has a later key.
    pub fn key(self) -> Key {
        Key { created_at: self.time(), position: self }
    }
}

/// A commit's last position with its random tag: a restored database can reuse the first, never both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark {
    pub position: Position,
    pub tag: i64,
}

/// A post's place in a chronological feed. `created_at` is never after the position's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub created_at: Time,
    pub position: Position,
}

impl Key {
    pub const MIN: Key = Key { created_at: Time(i64::MIN), position: Position(i64::MIN) };
    pub const MAX: Key = Key { created_at: Time(i64::MAX), position: Position::MAX };
}

/// How a walk is sorted, latest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Created,
    /// The order of a `since` walk.
    Committed,
}

impl Order {
    pub fn sort_key(self, key: Key) -> Key {
        match self {
            Order::Created => key,
            Order::Committed => key.position.key(),
        }
    }
}

/// What an inbox holds of a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ref {
    pub key: Key,
    pub author: UserId,
}
