//! What suggestions of whom to follow ask of the store. Each query reads a bounded stretch of an index.

use fanline_model::{EdgeKind, Result, UserId};

use super::edges::FOLLOW;
use crate::sql::{Connection, Integer, params};

/// A user's follows or followers, before any are read.
#[derive(Clone, Copy)]
pub struct ListSize {
    pub user: UserId,
    pub following: usize,
    pub followers: usize,
    /// `None` leaves it to the server's setting.
    pub public_follows: Option<bool>,
}

#[derive(Clone, Copy)]
pub enum Side {
    Following,
    Followers,
}

/// In any order, and none for a number that nobody has.
pub fn list_sizes(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<ListSize>> {
    let sql = "SELECT id, following, followers, (SELECT public_follows FROM profiles WHERE owner = id)
               FROM users WHERE id = ANY($1)";
    db.all(sql, &params![users], |row| ListSize {
        user: row.user(0),
        following: row.int(1) as usize,
        followers: row.int(2) as usize,
        public_follows: row.optional_int(3).map(|flag| flag != 0),
    })
}

/// Each list whole if it has at most `limit` users, and otherwise up to that many near the user number `around`.
pub fn samples(
    db: &mut dyn Connection,
    side: Side,
    lists: &[ListSize],
    around: usize,
    limit: usize,
) -> Result<Vec<Vec<UserId>>> {
    let (near, far, size): (_, _, fn(&ListSize) -> usize) = match side {
        Side::Following => ("owner", "other", |list| list.following),
        Side::Followers => ("other", "owner", |list| list.followers),
    };
    let all = format!("SELECT {far} FROM edges WHERE kind = {FOLLOW} AND {near} BETWEEN $1 AND $1");
    let sql = format!(
        "SELECT {far} FROM ({all} AND {far} >= $2 ORDER BY {near}, {far} LIMIT $3) AS later
         UNION ALL SELECT {far} FROM ({all} AND {far} < $2 ORDER BY {near} DESC, {far} DESC LIMIT $3) AS earlier"
    );
    let run = |list: &ListSize| {
        let (from, each_way) = if size(list) <= limit { (0, limit) } else { (around, limit / 2) };
        [list.user.integer(), from.integer(), each_way.integer()]
    };
    db.all_each(&sql, 3, &Vec::from_iter(lists.iter().flat_map(run)), |row| row.user(0))
}

/// Those whom the user has asked to follow, sorted.
pub fn requested_by(db: &mut dyn Connection, user: UserId) -> Result<Vec<UserId>> {
    let kind = EdgeKind::FollowRequest as i64;
    let sql = format!(
        "SELECT other FROM edges WHERE kind = {kind} AND owner BETWEEN $1 AND $1 ORDER BY owner, other"
    );
    db.all(&sql, &params![user], |row| row.user(0))
}

/// The public users with the most followers among those numbered `first` to `last`, each with that count.
pub fn most_followed(
    db: &mut dyn Connection,
    [first, last]: [usize; 2],
    limit: usize,
) -> Result<Vec<(UserId, i64)>> {
    let sql = "SELECT id, followers - withheld_followers AS shown FROM users
               WHERE id BETWEEN $1 AND $2 AND followers > withheld_followers AND private + erased + suspended = 0
               ORDER BY shown DESC, id LIMIT $3";
    db.all(sql, &params![first, last, limit], |row| (row.user(0), row.int(1)))
}
