//! Reactions, and all that has been left on a post.

use fanline_model::{Id, Position, Result, Tallies, Time, UserId};

use super::{
    each_with,
    edges::FOLLOW,
    sight::{Sight, sees_reaction},
};
use crate::sql::{Connection, Row, Value, joined};

/// A post or a comment, and a kind of reaction to it.
pub type OwnReaction = (Position, Box<str>);

#[derive(Clone)]
pub struct FoundReaction {
    pub user: UserId,
    pub name: Id,
    pub kind: String,
    pub created_at: Time,
}

const COLUMNS: &str =
    "reactor, (SELECT name FROM users WHERE id = reactor) AS name, reactions.kind, reactions.created_at";

fn reaction(row: &dyn Row) -> FoundReaction {
    FoundReaction {
        user: row.user(0),
        name: row.id(1),
        kind: row.text(2).to_owned(),
        created_at: row.time(3),
    }
}

/// A query for all that is counted on the post in this parameter, as the columns `actor` and `kind`.
pub(super) fn all_on(post: &str) -> String {
    let (comment, repost) = (Tallies::COMMENT, Tallies::REPOST);
    format!(
        "SELECT reactor AS actor, kind FROM reactions WHERE post = {post} AND withheld = 0
         UNION ALL SELECT author, '{comment}' FROM comments WHERE post = {post} AND author > 0 AND hidden + withheld = 0
         UNION ALL SELECT author, '{repost}' FROM posts WHERE repost_of = {post} AND counting = 1"
    )
}

/// Up to `limit` of what each post's tallies count, as a kind and its users.
pub fn on(
    db: &mut dyn Connection,
    posts: &[Position],
    limit: usize,
    mut each: impl FnMut(usize, &str, &mut dyn Iterator<Item = UserId>),
) -> Result<()> {
    let sql =
        format!("SELECT kind, {} FROM ({} LIMIT $2) AS engaged GROUP BY kind", joined("actor"), all_on("$1"));
    db.query_each(&sql, 2, &each_with(posts, limit), &mut |run, row| {
        each(run, row.text(0), &mut row.ints(1).map(|user| UserId(user as u32)))
    })
}

/// Each user's reactions to the latest posts that they reacted to: up to `limit`, sorted.
pub fn by(db: &mut dyn Connection, users: &[UserId], limit: usize) -> Result<Vec<Vec<OwnReaction>>> {
    let sql = "SELECT post, kind FROM reactions WHERE reactor BETWEEN $1 AND $1
               ORDER BY reactor DESC, post DESC LIMIT $2";
    let mut runs =
        db.all_each(sql, 2, &each_with(users, limit), |row| (row.position(0), row.text(1).into()))?;
    runs.iter_mut().for_each(|reactions| reactions.sort_unstable());
    Ok(runs)
}

/// The next reactions to a post or a comment, by user and kind, each with whether it is seen.
pub fn reactions(
    db: &mut dyn Connection,
    sight: Sight,
    target: Position,
    (user, kind): &(UserId, String),
    limit: usize,
) -> Result<Vec<(FoundReaction, bool)>> {
    let sql = format!(
        "SELECT {COLUMNS}, CASE WHEN {} THEN 1 END FROM reactions
         WHERE post = $4 AND (reactor, kind) > ($5, $6) ORDER BY reactor, kind LIMIT $7",
        sees_reaction()
    );
    let mut params = Vec::from(sight.params().map(Value::from));
    params.extend([target.into(), (*user).into(), kind.as_str().into(), limit.into()]);
    db.all(&sql, &params, |row| (reaction(row), row.flag(4)))
}

/// Each post's newest `limit` reactions, whoever may see them, in no order.
pub fn newest(db: &mut dyn Connection, posts: &[Position], limit: usize) -> Result<Vec<Vec<FoundReaction>>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM reactions WHERE post = $1 AND withheld = 0 ORDER BY created_at DESC, reactor DESC LIMIT $2"
    );
    db.all_each(&sql, 2, &each_with(posts, limit), reaction)
}

/// The newest `limit` that are seen, and the newest `limit` by those whom the viewer follows, in no order.
pub fn newest_seen(
    db: &mut dyn Connection,
    keys: &[(Position, Sight)],
    limit: usize,
) -> Result<Vec<Vec<FoundReaction>>> {
    let (seen, first) = (sees_reaction(), "ORDER BY reactions.created_at DESC, reactor DESC LIMIT $5");
    let sql = format!(
        "SELECT * FROM (SELECT {COLUMNS} FROM reactions WHERE post = $4 AND {seen} {first}) AS anyone
         UNION SELECT * FROM (
             SELECT {COLUMNS} FROM (SELECT other FROM edges WHERE kind = {FOLLOW} AND owner = $1) AS followed
             CROSS JOIN reactions WHERE post = $4 AND reactor = followed.other AND {seen}
             ORDER BY reactions.created_at + 0 DESC, reactor DESC LIMIT $5) AS followed"
    );
    let params =
        keys.iter().flat_map(|(post, sight)| sight.params().into_iter().chain([post.0, limit as i64]));
    db.all_each(&sql, 5, &params.collect::<Vec<_>>(), reaction)
}
