//! Whose reactions and comments one viewer sees on one post, as a condition in SQL.

use fanline_model::UserId;

use super::edges::{BLOCK, FOLLOW};
use crate::sql::Integer;

/// How much of a post's conversation a viewer sees. Nobody sees users who are erased or across a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extent {
    Whole,
    /// What the viewer, their friends and the post's author have left.
    Circle,
    /// Only what the viewer has left.
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sight {
    /// The key is [`UserId::STRANGER`], who has no blocks.
    pub viewer: UserId,
    pub extent: Extent,
    pub post_author: UserId,
}

impl Sight {
    /// The first three parameters of any query that has [`sees`].
    pub(super) fn params(self) -> [i64; 3] {
        [self.viewer.integer(), self.extent as i64, self.post_author.integer()]
    }
}

/// Whether the user in this column is seen.
pub(super) fn sees(user: &str) -> String {
    let (whole, circle) = (Extent::Whole as i64, Extent::Circle as i64);
    let are_friends = format!("{} AND {}", has_edge(FOLLOW, "$1", user), has_edge(FOLLOW, user, "$1"));
    format!(
        "({user} > 0 AND (SELECT 1 FROM erasures WHERE erasures.owner = {user}) IS NULL
          AND ({user} = $1 OR $2 = {whole} AND NOT {} OR $2 = {circle} AND ({user} = $3 OR {are_friends})))",
        is_blocked("$1", user)
    )
}

pub(super) fn is_blocked(one: &str, other: &str) -> String {
    format!("({} OR {})", has_edge(BLOCK, one, other), has_edge(BLOCK, other, one))
}

/// Not `EXISTS`, which PostgreSQL may answer by reading all of one user's edges.
pub(super) fn has_edge(kind: i64, owner: &str, other: &str) -> String {
    format!(
        "(SELECT 1 FROM edges AS e WHERE e.kind = {kind} AND e.owner = {owner} AND e.other = {other}) IS NOT NULL"
    )
}
