//! Comments, and the threads that they form.

use fanline_model::{Id, Key, Position, Result, limits::PAGE_BYTES};

use super::{
    each_with,
    sight::{Sight, sees_comment},
    sources::Direction,
};
use crate::{
    record::Record,
    sql::{Connection, Row, Value, params},
    tables::CommentRow,
};

/// Which comments a list has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thread {
    All(Position),
    TopLevel(Position),
    Replies(Position),
}

#[derive(Clone)]
pub struct FoundComment {
    pub row: CommentRow,
    /// `None` for a placeholder.
    pub author: Option<Id>,
    pub reply_to: Option<Id>,
    /// `None` if the post has been deleted.
    pub post: Option<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Showing {
    Hidden,
    /// It is deleted or hidden, and a reply below it is seen.
    Placeholder,
    Whole,
}

impl FoundComment {
    pub fn key(&self) -> Key {
        Key { created_at: self.row.created_at, position: self.row.position }
    }

    pub fn bytes(&self) -> usize {
        let CommentRow { text_json, data_json, mentions_json, .. } = &self.row;
        text_json.len() + data_json.iter().chain(mentions_json).map(String::len).sum::<usize>()
    }

    fn read(row: &dyn Row) -> Result<FoundComment> {
        let [author, reply_to, post] =
            [0, 1, 2].map(|more| row.optional_text(CommentRow::TABLE.columns.len() + more).map(Id::trusted));
        Ok(FoundComment { row: CommentRow::read(row)?, author, reply_to, post })
    }
}

/// The columns of a [`FoundComment`], of the table called `c`.
fn columns() -> String {
    format!(
        "{}, (SELECT name FROM users WHERE id = c.author) AS name,
         (SELECT id FROM comments WHERE position = c.reply_to) AS parent, (SELECT id FROM posts WHERE position = c.post) AS post_id",
        CommentRow::COLUMNS
    )
}

/// How the comment `c` shows in a thread: 2, 1 or 0, for the variants of [`Showing`] from last to first.
fn showing() -> String {
    format!(
        "CASE WHEN {} THEN 2 WHEN c.had_replies = 0 THEN 0 ELSE coalesce((
             WITH RECURSIVE below(position, author, hidden, withheld) AS (
                 SELECT position, author, hidden, withheld FROM comments WHERE reply_to = c.position
                 UNION ALL SELECT reply.position, reply.author, reply.hidden, reply.withheld FROM below CROSS JOIN comments AS reply
                           WHERE reply.reply_to = below.position)
             SELECT 1 FROM below WHERE {} LIMIT 1), 0) END",
        sees_comment("c"),
        sees_comment("below"),
    )
}

impl Thread {
    /// A condition on `c`, with the parameter `$4`; and how `c` shows.
    fn parts(self) -> (&'static str, Position, String) {
        match self {
            Thread::All(post) => {
                ("c.post = $4", post, format!("CASE WHEN {} THEN 2 ELSE 0 END", sees_comment("c")))
            }
            Thread::TopLevel(post) => ("c.post = $4 AND c.reply_to IS NULL", post, showing()),
            Thread::Replies(parent) => ("c.reply_to = $4", parent, showing()),
        }
    }
}

fn with_sight<'a>(sight: Sight, rest: impl IntoIterator<Item = Value<'a>>) -> Vec<Value<'a>> {
    sight.params().into_iter().map(Value::from).chain(rest).collect()
}

/// Whoever may see them.
pub fn numbered(db: &mut dyn Connection, positions: &[Position]) -> Result<Vec<Option<FoundComment>>> {
    let sql = format!("SELECT {} FROM comments AS c WHERE position = ANY($1)", columns());
    let found =
        db.all(&sql, &params![positions], FoundComment::read)?.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(super::in_order(positions, found.into_iter().map(|comment| (comment.row.position, comment)).collect()))
}

/// The positions of a comment's post and of the comment, even if it is a placeholder.
pub fn place_of(db: &mut dyn Connection, id: &Id) -> Result<Option<(Position, Position)>> {
    db.one("SELECT post, position FROM comments WHERE id = $1", &params![id], |row| {
        (row.position(0), row.position(1))
    })
}

/// The next comments of a list, and whether they are all that is left. They stop early once they would fill a page.
pub fn next(
    db: &mut dyn Connection,
    sight: Sight,
    thread: Thread,
    (direction, beyond): (Direction, Key),
    limit: usize,
) -> Result<(Vec<(FoundComment, Showing)>, bool)> {
    let (condition, owner, showing) = thread.parts();
    let (comparison, sort) = if direction == Direction::Older { ("<", "DESC") } else { (">", "ASC") };
    let sql = format!(
        "SELECT {}, {showing} FROM comments AS c WHERE {condition} AND (created_at, position) {comparison} ($5, $6)
         ORDER BY created_at {sort}, position {sort} LIMIT $7",
        columns()
    );
    let (found, rows) =
        page_of(db, &sql, &with_sight(sight, params![owner, beyond.created_at, beyond.position, limit]))?;
    let at_end = rows < limit && rows == found.len();
    Ok((found, at_end))
}

/// These comments, if they still have rows, in this order. Also says how many of them were dealt with.
pub fn at(
    db: &mut dyn Connection,
    sight: Sight,
    positions: &[Position],
    in_thread: bool,
) -> Result<(Vec<(FoundComment, Showing)>, usize)> {
    let showing = if in_thread { showing() } else { Thread::All(Position(0)).parts().2 };
    let sql = format!("SELECT {}, {showing} FROM comments AS c WHERE position = ANY($4)", columns());
    let mut found = Vec::new();
    // A few at a time, since each may be long.
    let (mut done, mut bytes) = (0, 0);
    for chunk in positions.chunks(32) {
        let rows = db
            .all(&sql, &with_sight(sight, params![chunk]), shown)?
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        bytes += rows.iter().map(|(comment, _)| comment.bytes()).sum::<usize>();
        let rows = rows.into_iter().map(|row| (row.0.row.position, row)).collect();
        found.extend(super::in_order(chunk, rows).into_iter().flatten());
        done += chunk.len();
        if bytes >= PAGE_BYTES {
            break;
        }
    }
    Ok((found, done))
}

fn shown(row: &dyn Row) -> Result<(FoundComment, Showing)> {
    let showing = [Showing::Hidden, Showing::Placeholder, Showing::Whole]
        [row.int(CommentRow::TABLE.columns.len() + 3) as usize];
    Ok((FoundComment::read(row)?, showing))
}

/// The first rows of a query that fit in a page, and the number of all.
fn page_of(
    db: &mut dyn Connection,
    sql: &str,
    params: &[Value],
) -> Result<(Vec<(FoundComment, Showing)>, usize)> {
    let (mut found, mut rows, mut bytes) = (Vec::new(), 0, 0);
    db.query(sql, params, &mut |row| {
        rows += 1;
        if bytes < PAGE_BYTES {
            found.push(shown(row).inspect(|(comment, _)| bytes += comment.bytes()));
        }
    })?;
    Ok((found.into_iter().collect::<Result<_>>()?, rows))
}

/// The `limit` comments of a list that are seen and have the most reactions from anyone, if they have any.
pub fn most_reacted(db: &mut dyn Connection, sight: Sight, thread: Thread, limit: usize) -> Result<Vec<Key>> {
    let (condition, owner, _) = thread.parts();
    let sql = format!(
        "SELECT created_at, position FROM (
             SELECT created_at, position, author, hidden, withheld, (SELECT sum(total) FROM tallies WHERE post = c.position) AS total
             FROM comments AS c WHERE {condition}
         ) AS counted WHERE total > 0 AND {} ORDER BY total DESC, created_at, position LIMIT $5",
        sees_comment("counted")
    );
    db.all(&sql, &with_sight(sight, params![owner, limit]), |row| Key {
        created_at: row.time(0),
        position: row.position(1),
    })
}

/// The length of each comment's list of replies.
pub fn count_replies(db: &mut dyn Connection, sight: Sight, comments: &[Position]) -> Result<Vec<u64>> {
    let sql = format!("SELECT count(*) FROM comments AS c WHERE c.reply_to = $4 AND {} > 0", showing());
    let params: Vec<_> =
        comments.iter().flat_map(|comment| sight.params().into_iter().chain([comment.0])).collect();
    Ok(db.all_each(&sql, 4, &params, |row| row.int(0) as u64)?.concat())
}

/// Each post's newest `limit` comments, whoever may see them, in no order.
pub fn newest(db: &mut dyn Connection, posts: &[Position], limit: usize) -> Result<Vec<Vec<FoundComment>>> {
    let sql = format!(
        "SELECT {} FROM comments AS c WHERE post = $1 AND author > 0 AND hidden + withheld = 0 {NEWEST} LIMIT $2",
        columns()
    );
    db.all_each(&sql, 2, &each_with(posts, limit), FoundComment::read)?
        .into_iter()
        .map(Result::from_iter)
        .collect()
}

/// The same of those that are seen.
pub fn newest_seen(
    db: &mut dyn Connection,
    keys: &[(Position, Sight)],
    limit: usize,
) -> Result<Vec<Vec<FoundComment>>> {
    let sql = format!(
        "SELECT {} FROM comments AS c WHERE post = $4 AND {} {NEWEST} LIMIT $5",
        columns(),
        sees_comment("c")
    );
    let params =
        keys.iter().flat_map(|(post, sight)| sight.params().into_iter().chain([post.0, limit as i64]));
    db.all_each(&sql, 5, &params.collect::<Vec<_>>(), FoundComment::read)?
        .into_iter()
        .map(Result::from_iter)
        .collect()
}

const NEWEST: &str = "ORDER BY created_at DESC, position DESC";
