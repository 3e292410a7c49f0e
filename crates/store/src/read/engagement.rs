//! Reactions and comments.

use fanline_model::{Comment, Id, Key, Position, Result, Time, UserId, limits::PAGE_BYTES};

use super::each_with;
use crate::sql::{Connection, Row, params};

/// A post, and a kind of reaction to it.
pub type OwnReaction = (Position, Box<str>);

pub struct ListedReaction {
    pub user: UserId,
    pub name: Id,
    pub kind: String,
    pub created_at: Time,
}

pub struct ListedComment {
    pub key: Key,
    pub author: UserId,
    pub post: Position,
    pub comment: Comment,
}

/// Up to `limit` of each post's reactions and comments, as a user and a kind. A comment's kind is
/// [`Tallies::COMMENT`](fanline_model::Tallies::COMMENT).
pub fn on(
    db: &mut dyn Connection,
    posts: &[Position],
    limit: usize,
    each: &mut dyn FnMut(usize, UserId, &str),
) -> Result<()> {
    let sql = "SELECT reactor, kind FROM reactions WHERE post = $1
               UNION ALL SELECT author, '' FROM comments WHERE post = $1 LIMIT $2";
    db.query_each(sql, 2, &each_with(posts, limit), &mut |run, row| each(run, row.user(0), row.text(1)))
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

pub fn reactions(
    db: &mut dyn Connection,
    post: Position,
    after: &(UserId, String),
    limit: usize,
) -> Result<Vec<ListedReaction>> {
    let sql = "SELECT reactor, name, kind, created_at FROM reactions CROSS JOIN users
               WHERE id = reactor AND post = $1 AND (reactor, kind) > ($2, $3) ORDER BY reactor, kind LIMIT $4";
    db.all(sql, &params![post, after.0, after.1.as_str(), limit], |row| ListedReaction {
        user: row.user(0),
        name: row.id(1),
        kind: row.text(2).to_owned(),
        created_at: row.time(3),
    })
}

const COMMENTS: &str = "SELECT c.created_at, c.position, c.author, c.post, c.id, posts.id, name, c.text_json
                        FROM comments AS c CROSS JOIN posts CROSS JOIN users
                        WHERE posts.position = c.post AND users.id = c.author";

/// Oldest first. Also says whether they are all that is left: they stop early once they would fill a page.
pub fn comments(
    db: &mut dyn Connection,
    post: Position,
    after: Key,
    limit: usize,
) -> Result<(Vec<ListedComment>, bool)> {
    let sql = format!(
        "{COMMENTS} AND c.post = $1 AND (c.created_at, c.position) > ($2, $3)
         ORDER BY c.created_at, c.position LIMIT $4"
    );
    let (mut comments, mut rows, mut bytes) = (Vec::new(), 0, 0);
    db.query(&sql, &params![post, after.created_at, after.position, limit], &mut |row| {
        rows += 1;
        if bytes < PAGE_BYTES {
            bytes += row.text(7).len();
            comments.push(comment_row(row));
        }
    })?;
    let at_end = rows < limit && rows == comments.len();
    Ok((comments, at_end))
}

/// `None` also if its post is gone.
pub fn comment(db: &mut dyn Connection, id: &Id) -> Result<Option<ListedComment>> {
    db.one(&format!("{COMMENTS} AND c.id = $1"), &params![id], comment_row)
}

fn comment_row(row: &dyn Row) -> ListedComment {
    let text = serde_json::from_str(row.text(7)).expect("stored text is JSON");
    ListedComment {
        key: super::posts::reference(row).key,
        author: row.user(2),
        post: row.position(3),
        comment: Comment { id: row.id(4), post: row.id(5), author: row.id(6), text, created_at: row.time(0) },
    }
}
