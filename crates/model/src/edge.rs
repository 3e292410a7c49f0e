//! Edges: follows, blocks, memberships, bookmarks and the like. Each kind is one declaration here, and the same code
//! writes, lists, caches, dumps and erases them all.

use serde::{Deserialize, Serialize};

use crate::{GroupId, ListId, Position, TopicId, UserId, limits};

/// Stored as these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EdgeKind {
    Follow = 0,
    Block = 1,
    Mute = 2,
    FollowRequest = 3,
    Member = 4,
    GroupRequest = 5,
    Topic = 6,
    List = 7,
    ListUser = 8,
    ListTopic = 9,
    ListGroup = 10,
    Bookmark = 11,
    Less = 12,
    MutedWord = 13,
}

/// What one end of an edge is. No two things of any sort have the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    User,
    Group,
    Topic,
    List,
    Post,
}

pub struct EdgeRule {
    /// What a dump and an error call edges of this kind.
    pub plural: &'static str,
    /// What a request calls the maker of the edge, and its other end.
    pub fields: [&'static str; 2],
    pub ends: [End; 2],
    /// How many of them one owner may have. `None` stands for `--max-follows`.
    pub limit: Option<u64>,
}

impl EdgeKind {
    pub const ALL: [EdgeKind; 14] = {
        use EdgeKind::*;
        [
            Follow,
            Block,
            Mute,
            FollowRequest,
            Member,
            GroupRequest,
            Topic,
            List,
            ListUser,
            ListTopic,
            ListGroup,
            Bookmark,
            Less,
            MutedWord,
        ]
    };

    pub const fn rule(self) -> EdgeRule {
        use End::{Group, List, Post, Topic, User};
        use limits::*;
        let (plural, fields, ends, limit) = match self {
            EdgeKind::Follow => ("follows", ["follower", "followee"], [User, User], None),
            EdgeKind::Block => ("blocks", ["blocker", "blocked"], [User, User], Some(BLOCKS)),
            EdgeKind::Mute => ("mutes", ["muter", "muted"], [User, User], Some(BLOCKS)),
            EdgeKind::FollowRequest => {
                ("follow_requests", ["follower", "followee"], [User, User], Some(REQUESTS))
            }
            EdgeKind::Member => ("memberships", ["user", "group"], [User, Group], Some(MEMBERSHIPS)),
            EdgeKind::GroupRequest => ("group_requests", ["user", "group"], [User, Group], Some(REQUESTS)),
            EdgeKind::Topic => ("followed_topics", ["user", "topic"], [User, Topic], Some(FOLLOWED_TOPICS)),
            EdgeKind::List => ("own_lists", ["owner", "list"], [User, List], Some(LISTS)),
            EdgeKind::ListUser => ("listed_users", ["list", "user"], [List, User], Some(LISTED_USERS)),
            EdgeKind::ListTopic => ("listed_topics", ["list", "topic"], [List, Topic], Some(LISTED_TOPICS)),
            EdgeKind::ListGroup => ("listed_groups", ["list", "group"], [List, Group], Some(LISTED_GROUPS)),
            EdgeKind::Bookmark => ("bookmarks", ["user", "post"], [User, Post], Some(BOOKMARKS)),
            EdgeKind::Less => ("less_marks", ["user", "post"], [User, Post], Some(LESS_MARKS)),
            EdgeKind::MutedWord => ("muted_words", ["user", "word"], [User, Topic], Some(MUTED_WORDS)),
        };
        EdgeRule { plural, fields, ends, limit }
    }

    /// Whether it stays when its other end is erased.
    pub fn outlives_other(self) -> bool {
        matches!(self, EdgeKind::Block | EdgeKind::Mute)
    }

    /// Whether it has a say in what is in its owner's feeds, and so is kept by nodes.
    pub fn shapes_feeds(self) -> bool {
        !matches!(
            self,
            EdgeKind::FollowRequest | EdgeKind::GroupRequest | EdgeKind::Bookmark | EdgeKind::Less
        )
    }

    pub fn between(self, owner: impl Into<i64>, other: impl Into<i64>) -> Edge {
        Edge { kind: self, owner: owner.into(), other: other.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    pub kind: EdgeKind,
    pub owner: i64,
    pub other: i64,
}

impl Edge {
    pub fn reversed(self) -> Edge {
        Edge { owner: self.other, other: self.owner, ..self }
    }

    pub fn of_kind(self, kind: EdgeKind) -> Edge {
        Edge { kind, ..self }
    }

    /// For a kind whose owner is a user.
    pub fn owning_user(self) -> UserId {
        UserId(self.owner as u32)
    }

    /// For a kind whose other end is a user.
    pub fn other_user(self) -> UserId {
        UserId(self.other as u32)
    }
}

macro_rules! ends {
    ($($type:ty),*) => {$(
        impl From<$type> for i64 {
            fn from(end: $type) -> i64 {
                end.0.into()
            }
        }
    )*};
}

ends!(UserId, GroupId, TopicId, ListId, Position);
