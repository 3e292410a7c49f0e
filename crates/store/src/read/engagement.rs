//! Reactions and comments.

use fanline_model::{Comment, Id, Key, Position, Result, Tallies, Time, UserId};

use crate::sql::{Connection, Integer, Row, params};

/// One reaction, or one comment if the kind is [`Tallies::COMMENT`].
#[derive(Clone, Debug)]
pub struct Engagement {
    pub user: UserId,
    pub kind: Box<str>,
}

/// A post, and a kind of reaction to it.
pub type OwnReaction = (Position, Box<str>);

pub struct ReactionRow {
    pub user: UserId,
    pub name: Id,
    pub kind: String,
    pub created_at: Time,
}

pub struct CommentRow {
    pub key: Key,
    pub author: UserId,
    pub post: Position,
    pub comment: Comment,
}

pub fn tallies(db: &mut dyn Connection, posts: &[Position]) -> Result<Vec<Tallies>> {
    let mut all: foldhash::HashMap<Position, Tallies> = Default::default();
    db.query("SELECT post, kind, total FROM tallies WHERE post = ANY($1)", &params![posts], &mut |row| {
        all.entry(row.position(0)).or_default().add(row.text(1), row.int(2));
    })?;
    Ok(posts.iter().map(|post| all.remove(post).unwrap_or_default()).collect())
}

/// Up to `limit` of each post's reactions and comments.
pub fn on(db: &mut dyn Connection, posts: &[Position], limit: usize) -> Result<Vec<Vec<Engagement>>> {
    let sql = "SELECT reactor, kind FROM reactions WHERE post = $1
               UNION ALL SELECT author, '' FROM comments WHERE post = $1 LIMIT $2";
    let params: Vec<i64> = posts.iter().flat_map(|post| [post.0, limit as i64]).collect();
    db.all_each(sql, 2, &params, |row| Engagement { user: row.user(0), kind: row.text(1).into() })
}

/// Counts only these users' reactions and comments. The work follows their number, not the post's fame.
pub fn tallies_among(db: &mut dyn Connection, post: Position, users: &[UserId]) -> Result<Tallies> {
    let sql = "SELECT kind, count(*) FROM reactions WHERE post = $1 AND reactor = ANY($2) GROUP BY kind
               UNION ALL SELECT '', count(*) FROM comments WHERE author = ANY($2) AND post = $1";
    let mut tallies = Tallies::default();
    db.query(sql, &params![post, users], &mut |row| tallies.add(row.text(0), row.int(1)))?;
    Ok(tallies)
}

/// Each user's reactions to the latest posts that they reacted to: up to `limit`, sorted.
pub fn by(db: &mut dyn Connection, users: &[UserId], limit: usize) -> Result<Vec<Vec<OwnReaction>>> {
    let sql = "SELECT post, kind FROM reactions WHERE reactor BETWEEN $1 AND $1
               ORDER BY reactor DESC, post DESC LIMIT $2";
    let params: Vec<i64> = users.iter().flat_map(|user| [user.integer(), limit as i64]).collect();
    let mut runs = db.all_each(sql, 2, &params, |row| (row.position(0), row.text(1).into()))?;
    runs.iter_mut().for_each(|reactions| reactions.sort_unstable());
    Ok(runs)
}

pub fn reactions(
    db: &mut dyn Connection,
    post: Position,
    after: &(UserId, String),
    limit: usize,
) -> Result<Vec<ReactionRow>> {
    let sql = "SELECT reactor, name, kind, created_at FROM reactions CROSS JOIN users
               WHERE id = reactor AND post = $1 AND (reactor, kind) > ($2, $3) ORDER BY reactor, kind LIMIT $4";
    db.all(sql, &params![post, after.0, after.1.as_str(), limit], |row| ReactionRow {
        user: row.user(0),
        name: row.id(1),
        kind: row.text(2).to_owned(),
        created_at: row.time(3),
    })
}

const COMMENTS: &str = "SELECT c.created_at, c.position, c.author, c.post, c.id, posts.id, name, c.text_json
                        FROM comments AS c CROSS JOIN posts CROSS JOIN users
                        WHERE posts.position = c.post AND users.id = c.author";

/// Oldest first.
pub fn comments(
    db: &mut dyn Connection,
    post: Position,
    after: Key,
    limit: usize,
) -> Result<Vec<CommentRow>> {
    let sql = format!(
        "{COMMENTS} AND c.post = $1 AND (c.created_at, c.position) > ($2, $3)
         ORDER BY c.created_at, c.position LIMIT $4"
    );
    db.all(&sql, &params![post, after.created_at, after.position, limit], comment_row)
}

/// `None` also if its post is gone.
pub fn comment(db: &mut dyn Connection, id: &Id) -> Result<Option<CommentRow>> {
    db.one(&format!("{COMMENTS} AND c.id = $1"), &params![id], comment_row)
}

fn comment_row(row: &dyn Row) -> CommentRow {
    let text = serde_json::from_str(row.text(7)).expect("stored text is JSON");
    CommentRow {
        key: super::posts::reference(row).key,
        author: row.user(2),
        post: row.position(3),
        comment: Comment { id: row.id(4), post: row.id(5), author: row.id(6), text, created_at: row.time(0) },
    }
}
