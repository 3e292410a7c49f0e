//! What ranking asks of the store. Each query reads a bounded stretch of an index before it filters or joins.

use fanline_model::{Position, Result, Time, UserId};

use super::{each_with, edges::FOLLOW};
use crate::sql::{Connection, Integer, params};

/// A reaction, which is worth one point, or a comment, which is worth two.
pub struct Engaged {
    pub post: Position,
    pub user: UserId,
    pub at: Time,
    pub points: i64,
}

/// For each reader, the points that their latest `limit` reactions and `limit` comments gave to each other
/// author, sorted.
pub fn affinities(
    db: &mut dyn Connection,
    readers: &[UserId],
    limit: usize,
) -> Result<Vec<Vec<(UserId, u32)>>> {
    let sql = "SELECT author, CAST(sum(points) AS BIGINT) FROM (
                   SELECT (SELECT author FROM posts WHERE position = post) AS author, 1 AS points
                   FROM (SELECT post FROM reactions WHERE reactor BETWEEN $1 AND $1
                         ORDER BY reactor DESC, post DESC LIMIT $2) AS reacted
                   UNION ALL SELECT (SELECT author FROM posts WHERE position = post), 2
                   FROM (SELECT post FROM comments WHERE author BETWEEN $1 AND $1
                         ORDER BY author DESC, post DESC LIMIT $2) AS commented
               ) AS engaged WHERE author <> $1 GROUP BY author";
    let mut runs = db.all_each(sql, 2, &each_with(readers, limit), |row| (row.user(0), row.int(1) as u32))?;
    runs.iter_mut().for_each(|authors| authors.sort_unstable());
    Ok(runs)
}

/// Of the network's latest reactions and comments, those made after `from` by others than the post's author.
pub fn latest_engagement(
    db: &mut dyn Connection,
    from: Time,
    reactions: usize,
    comments: usize,
) -> Result<Vec<Engaged>> {
    let sql = "SELECT post, actor, engaged.created_at, CAST(points AS BIGINT) FROM (
                   SELECT post, reactor AS actor, created_at, 1 AS points FROM (
                       SELECT post, reactor, created_at FROM reactions WHERE created_at > $1
                       ORDER BY created_at DESC LIMIT $2) AS reacted
                   UNION ALL SELECT post, author, created_at, 2 FROM (
                       SELECT post, author, created_at FROM comments ORDER BY position DESC LIMIT $3) AS commented
                   WHERE created_at > $1 AND author > 0
               ) AS engaged WHERE actor <> (SELECT author FROM posts WHERE position = post)";
    db.all(sql, &params![from, reactions, comments], |row| Engaged {
        post: row.position(0),
        user: row.user(1),
        at: row.time(2),
        points: row.int(3),
    })
}

/// The author of each of the last `limit` posts committed, if it is outside groups.
pub fn latest_authors(db: &mut dyn Connection, limit: usize) -> Result<Vec<UserId>> {
    let sql = "SELECT author FROM (SELECT author, group_number FROM posts ORDER BY position DESC LIMIT $1) AS latest
               WHERE group_number IS NULL";
    db.all(sql, &params![limit], |row| row.user(0))
}

/// For each user, the distinct posts among their `limit` reactions to the latest posts.
pub fn reacted_to(db: &mut dyn Connection, users: &[UserId], limit: usize) -> Result<Vec<Vec<Position>>> {
    let sql = "SELECT DISTINCT post
               FROM (SELECT post FROM reactions WHERE reactor BETWEEN $1 AND $1
                     ORDER BY reactor DESC, post DESC LIMIT $2) AS reacted";
    db.all_each(sql, 2, &each_with(users, limit), |row| row.position(0))
}

/// The reposts and quotes among each user's newest `limit` posts.
pub fn reposts_by(db: &mut dyn Connection, users: &[UserId], limit: usize) -> Result<Vec<Position>> {
    let sql = "SELECT position FROM (
                   SELECT position, repost_of FROM posts WHERE author = $1 AND group_number IS NULL
                   ORDER BY created_at DESC, position DESC LIMIT $2
               ) AS newest WHERE repost_of IS NOT NULL";
    Ok(db.all_each(sql, 2, &each_with(users, limit), |row| row.position(0))?.concat())
}

/// Some of those whom each user follows: up to `limit` on either side of the user number `around`.
pub fn followed_by(
    db: &mut dyn Connection,
    users: &[UserId],
    around: usize,
    limit: usize,
) -> Result<Vec<UserId>> {
    let follows = format!("SELECT other FROM edges WHERE kind = {FOLLOW} AND owner BETWEEN $1 AND $1");
    let sql = format!(
        "SELECT other FROM ({follows} AND other >= $2 ORDER BY owner, other LIMIT $3) AS later
         UNION ALL SELECT other FROM ({follows} AND other < $2 ORDER BY owner DESC, other DESC LIMIT $3) AS earlier"
    );
    let params: Vec<i64> =
        users.iter().flat_map(|user| [user.integer(), around as i64, limit as i64]).collect();
    Ok(db.all_each(&sql, 3, &params, |row| row.user(0))?.concat())
}
