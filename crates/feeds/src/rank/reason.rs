//! Why a post is in a feed.

use serde::{Deserialize, Serialize};

/// The number of one of the built-in reasons, or of an external source after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason(u8);

const BUILT_IN: [&str; 8] = [
    "following",
    "reposted_by_following",
    "liked_by_following",
    "liked_by_similar",
    "interest",
    "trending",
    "friends_of_friends",
    "recent",
];

impl Reason {
    /// It is in the chronological feed. Every other reason is a source of recommendations.
    pub const FOLLOWING: Reason = Reason(0);
    pub const REPOSTED_BY_FOLLOWING: Reason = Reason(1);
    pub const LIKED_BY_FOLLOWING: Reason = Reason(2);
    pub const LIKED_BY_SIMILAR: Reason = Reason(3);
    pub const INTEREST: Reason = Reason(4);
    pub const TRENDING: Reason = Reason(5);
    pub const FRIENDS_OF_FRIENDS: Reason = Reason(6);
    pub const RECENT: Reason = Reason(7);

    pub fn external(index: usize) -> Reason {
        Reason((BUILT_IN.len() + index) as u8)
    }

    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.contains(&name)
    }
}

/// The name of every reason on this server. None needs escaping in JSON.
pub struct ReasonNames(Vec<String>);

impl ReasonNames {
    pub fn new<'a>(external: impl Iterator<Item = &'a String>) -> ReasonNames {
        ReasonNames(BUILT_IN.map(String::from).into_iter().chain(external.cloned()).collect())
    }

    /// A walk may outlast the source that it began with.
    pub fn of(&self, reason: Reason) -> &str {
        self.0.get(usize::from(reason.0)).unwrap_or(&self.0[usize::from(Reason::RECENT.0)])
    }

    pub fn find(&self, name: &str) -> Result<Reason, String> {
        let found = self.0.iter().position(|known| known == name).map(|index| Reason(index as u8));
        found.ok_or_else(|| format!("{name:.64?} is not one of {}", self.0.join(", ")))
    }
}
