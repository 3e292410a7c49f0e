//! What ranking asks of the store. Each query reads a bounded stretch of an index before it filters or joins.

use fanline_model::{EdgeKind, Position, Result, Tallies, Time, UserId};

use super::{each_with, integers};
use crate::sql::{Connection, params};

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
                       SELECT post, author, created_at, hidden FROM comments ORDER BY position DESC LIMIT $3) AS commented
                WHERE created_at > $1 AND author > 0 AND hidden = 0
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

/// The highest number of a user who is known to have reacted before this time. Users are numbered as they come, so all
/// up to that one are older.
pub fn last_user_before(db: &mut dyn Connection, time: Time) -> Result<UserId> {
    let sql = "SELECT max(reactor) FROM (
                   SELECT reactor FROM (SELECT reactor FROM reactions WHERE created_at < $1
                                        ORDER BY created_at DESC LIMIT 1000) AS just_before
                   UNION ALL SELECT reactor FROM (SELECT reactor, created_at FROM reactions
                                                  ORDER BY reactor DESC, post DESC LIMIT 1000) AS of_last_users
                   WHERE created_at < $1
               ) AS earlier";
    Ok(db.one(sql, &params![time], |row| row.user(0))?.unwrap_or(UserId::STRANGER))
}

/// The last `limit` posts committed between two positions, latest first, each with its author.
pub fn posts_between(
    db: &mut dyn Connection,
    after: Position,
    below: Position,
    limit: usize,
) -> Result<Vec<(Position, UserId)>> {
    let sql = "SELECT position, author FROM posts WHERE position > $1 AND position < $2 ORDER BY position DESC LIMIT $3";
    db.all(sql, &params![after, below, limit], |row| (row.position(0), row.user(1)))
}

/// The posts that each reader wants less of, and since when.
pub fn less(db: &mut dyn Connection, readers: &[UserId]) -> Result<Vec<Vec<(Position, Time)>>> {
    let sql =
        format!("SELECT other, created_at FROM edges WHERE kind = {} AND owner = $1", EdgeKind::Less as i64);
    db.all_each(&sql, 1, &integers(readers), |row| (row.position(0), row.time(1)))
}

#[derive(Clone, Copy)]
pub enum EngagementTable {
    Reactions,
    Comments,
    Reposts,
}

impl EngagementTable {
    pub const ALL: [EngagementTable; 3] = [Self::Reactions, Self::Comments, Self::Reposts];
}

pub struct StoredEngagement {
    pub post: Position,
    pub user: UserId,
    /// As [`Tallies`] name it.
    pub kind: String,
    /// False for a row that tallies leave out, such as a quote or a deleted comment's place.
    pub counts: bool,
    /// Its place in its table's index, among those of the same post.
    pub place: [i64; 2],
}

impl StoredEngagement {
    /// Every row is below this.
    pub const END: StoredEngagement = StoredEngagement {
        post: Position::MAX,
        user: UserId::STRANGER,
        kind: String::new(),
        counts: false,
        place: [0; 2],
    };
}

/// A table's next rows, going back from those on the latest posts.
pub fn engagements_below(
    db: &mut dyn Connection,
    table: EngagementTable,
    below: &StoredEngagement,
    limit: usize,
) -> Result<Vec<StoredEngagement>> {
    let (comment, repost) = (Tallies::COMMENT, Tallies::REPOST);
    let ([post, first, second], rest) = match table {
        EngagementTable::Reactions => {
            (["post", "created_at", "reactor"], "reactor, kind, 1 - withheld FROM reactions WHERE".to_owned())
        }
        EngagementTable::Comments => (
            ["post", "created_at", "position"],
            format!("author, '{comment}', author > 0 AND hidden + withheld = 0 FROM comments WHERE"),
        ),
        EngagementTable::Reposts => (
            ["repost_of", "author", "created_at"],
            format!(
                "author, '{repost}', CASE WHEN counting = 1 THEN counting END FROM posts WHERE repost_of IS NOT NULL AND"
            ),
        ),
    };
    let sql = format!(
        "SELECT {post}, {first}, {second}, {rest} ({post}, {first}, {second}) < ($1, $2, $3)
         ORDER BY {post} DESC, {first} DESC, {second} DESC LIMIT $4"
    );
    db.all(&sql, &params![below.post, below.place[0], below.place[1], limit], |row| StoredEngagement {
        post: row.position(0),
        place: [row.int(1), row.int(2)],
        user: row.user(3),
        kind: row.text(4).to_owned(),
        counts: row.flag(5),
    })
}
