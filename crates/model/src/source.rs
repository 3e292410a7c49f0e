//! A post is filed under sources, and a feed merges a set of sources.

use serde::{Deserialize, Serialize};

use crate::{GroupId, TopicId, UserId};

/// Each has an outbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// Their posts outside groups. Only these are ever pushed.
    Author(UserId),
    Filed(Filing),
    /// A key here is the position of saving, as a time, with the post's position.
    Bookmarks(UserId),
}

/// A source that has rows in the table `filings`. Its number is stored, so none of these rules can change.
///
/// A topic is split by who may read it, so that an outsider never has to pass over a private group's posts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Filing(pub i64);

impl Filing {
    pub fn group(group: GroupId) -> Filing {
        Filing(group.0)
    }

    /// An author's posts in any group.
    pub fn in_groups_by(author: UserId) -> Filing {
        Filing(author.into())
    }

    /// A topic's posts outside private groups.
    pub fn open_topic(topic: TopicId) -> Filing {
        Filing(topic.0)
    }

    pub fn topic_in_group(topic: TopicId, group: GroupId) -> Filing {
        Filing(topic.0 ^ group.0)
    }

    pub fn topic_in_any_group(topic: TopicId) -> Filing {
        Filing(topic.0 ^ 1)
    }
}
