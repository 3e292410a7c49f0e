//! A post is filed under sources, and a feed merges a set of sources.

use crate::UserId;

/// Each has an outbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    Author(UserId),
}
