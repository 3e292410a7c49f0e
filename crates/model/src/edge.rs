//! Edges: follows, blocks and mutes. Each kind is one declaration here, and the same code writes, lists, caches, dumps
//! and erases them all.

use serde::{Deserialize, Serialize};

use crate::{UserId, limits};

/// Stored as these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EdgeKind {
    Follow = 0,
    Block = 1,
    Mute = 2,
}

pub struct EdgeRule {
    /// What a batch, a dump and an error call edges of this kind.
    pub plural: &'static str,
    /// What a request calls the user who makes the edge, and its other end.
    pub owner: &'static str,
    pub other: &'static str,
    pub limit: EdgeLimit,
    /// Whether it stays when its other end is erased.
    pub outlives_other: bool,
}

/// How many edges of a kind one owner may have.
pub enum EdgeLimit {
    MaxFollows,
    Fixed(u64),
}

impl EdgeKind {
    pub const ALL: [EdgeKind; 3] = [EdgeKind::Follow, EdgeKind::Block, EdgeKind::Mute];

    pub const fn rule(self) -> EdgeRule {
        match self {
            EdgeKind::Follow => EdgeRule {
                plural: "follows",
                owner: "follower",
                other: "followee",
                limit: EdgeLimit::MaxFollows,
                outlives_other: false,
            },
            EdgeKind::Block => EdgeRule {
                plural: "blocks",
                owner: "blocker",
                other: "blocked",
                limit: EdgeLimit::Fixed(limits::BLOCKS),
                outlives_other: true,
            },
            EdgeKind::Mute => EdgeRule {
                plural: "mutes",
                owner: "muter",
                other: "muted",
                limit: EdgeLimit::Fixed(limits::BLOCKS),
                outlives_other: true,
            },
        }
    }

    pub fn between(self, owner: UserId, other: UserId) -> Edge {
        Edge { kind: self, owner, other }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    pub kind: EdgeKind,
    pub owner: UserId,
    pub other: UserId,
}

impl Edge {
    pub fn reversed(self) -> Edge {
        Edge { owner: self.other, other: self.owner, ..self }
    }
}

/// Bits whose meaning is up to the edge's kind. Most edges have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(pub u32);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// Of a follow.
    pub const WITHOUT_REPOSTS: Flags = Flags(1);

    pub fn of_follow(reposts: Option<bool>) -> Flags {
        if reposts == Some(false) { Flags::WITHOUT_REPOSTS } else { Flags::NONE }
    }

    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }
}
