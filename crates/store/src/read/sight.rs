//! Whose reactions and comments one viewer sees on one post, as a condition in SQL.

use fanline_model::UserId;

use super::edges::{BLOCK, FOLLOW};
use crate::sql::Integer;

/// How much of a post's conversation a viewer sees. Nobody sees users who are erased, suspended or across a block.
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

/// A query for the users who are hidden, and may still have rows that are counted: those who are being erased, and
/// those whose suspension is being counted.
pub(super) const LEAVING: &str =
    "SELECT owner FROM erasures UNION SELECT owner FROM suspension_jobs WHERE suspended = 1";

/// Whether the user in this column is not among [`LEAVING`].
pub(super) fn stays(user: &str) -> String {
    format!(
        "(SELECT 1 FROM erasures WHERE erasures.owner = {user}) IS NULL
         AND (SELECT 1 FROM suspension_jobs AS job WHERE job.owner = {user} AND job.suspended = 1) IS NULL"
    )
}

/// Whether the comment in the table of this name is seen.
pub(super) fn sees_comment(table: &str) -> String {
    format!("({table}.hidden + {table}.withheld = 0 AND {})", sees(&format!("{table}.author")))
}

pub(super) fn sees_reaction() -> String {
    format!("(reactions.withheld = 0 AND {})", sees("reactor"))
}

/// Whether the user in this column is seen.
fn sees(user: &str) -> String {
    let (whole, circle) = (Extent::Whole as i64, Extent::Circle as i64);
    let are_friends = format!("{} AND {}", has_edge(FOLLOW, "$1", user), has_edge(FOLLOW, user, "$1"));
    format!(
        "({user} > 0 AND {}
          AND ({user} = $1 OR $2 = {whole} AND NOT {} OR $2 = {circle} AND ({user} = $3 OR {are_friends})))",
        stays(user),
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
