//! The flags of an edge.

use serde::{Deserialize, Serialize};

/// Bits whose meaning is up to the edge's kind. Most edges have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(pub u32);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// Of a follow, or a request for one.
    pub const WITHOUT_REPOSTS: Flags = Flags(1);
    /// Of a membership.
    pub const MODERATOR: Flags = Flags(1);
    pub const OWNER: Flags = Flags(2);
    pub const NOT_AT_HOME: Flags = Flags(4);
    /// Of a list.
    pub const EXCLUSIVE: Flags = Flags(1);

    pub fn of_follow(reposts: Option<bool>) -> Flags {
        Flags::NONE.with(Flags::WITHOUT_REPOSTS, reposts == Some(false))
    }

    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }

    pub fn with(self, flag: Flags, is_set: bool) -> Flags {
        Flags(if is_set { self.0 | flag.0 } else { self.0 & !flag.0 })
    }
}
