use std::ops::Range;

use fanline_model::{Id, Key, Order, Position, Post, Ref, Result, Time, UserId};

use super::{Among, in_order};
use crate::sql::{Connection, Integer, Row, Value, params};

/// Asks for the newest `limit` sort keys of an author that are less than `below`.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub author: UserId,
    pub below: Key,
    pub limit: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RepostWindow {
    pub original: Position,
    pub authors: Among,
    pub span: Range<Time>,
    pub head: Position,
    pub latest_first: bool,
    pub limit: usize,
}

pub fn positions(db: &mut dyn Connection, ids: &[Id]) -> Result<Vec<Option<Position>>> {
    let sql = "SELECT id, position FROM posts WHERE id = ANY($1)";
    Ok(in_order(ids, db.all(sql, &[Value::ids(ids)], |row| (row.id(0), row.position(1)))?))
}

pub fn deleted_among(db: &mut dyn Connection, ids: &[Id]) -> Result<Vec<Id>> {
    db.all("SELECT id FROM deleted_posts WHERE id = ANY($1)", &[Value::ids(ids)], |row| row.id(0))
}

pub fn at(db: &mut dyn Connection, positions: &[Position]) -> Result<Vec<Option<Post>>> {
    let sql = "SELECT created_at, position, author, posts.id, name, kind, text_json, data_json, edited_at,
                      audience_json, repost_of
               FROM posts CROSS JOIN users WHERE users.id = author AND position = ANY($1)";
    let post = |row: &dyn Row| Post {
        key: reference(row).key,
        author: row.user(2),
        id: row.id(3),
        author_name: row.id(4),
        kind: row.text(5).to_owned(),
        text_json: row.text(6).to_owned(),
        data_json: row.text(7).to_owned(),
        edited_at: row.optional_int(8).map(Time),
        audience: row.optional_text(9).map_or_else(Default::default, |json| {
            serde_json::from_str(json).expect("a stored audience is JSON")
        }),
        repost_of: row.optional_int(10).map(Position),
    };
    Ok(in_order(positions, db.all(sql, &params![positions], |row| (row.position(1), post(row)))?))
}

/// Each stretch's sort keys, oldest first, from an index alone.
pub fn stretches(db: &mut dyn Connection, order: Order, stretches: &[Stretch]) -> Result<Vec<Vec<Key>>> {
    let (sql, width) = match order {
        // Two ranges, since SQLite would seek a row comparison by time alone and then walk through every tie.
        Order::Created => (
            "SELECT * FROM (SELECT created_at, position FROM posts
                            WHERE author = $1 AND created_at = $4 AND position < $3
                            ORDER BY position DESC LIMIT $2) AS ties
             UNION ALL
             SELECT * FROM (SELECT created_at, position FROM posts WHERE author = $1 AND created_at < $4
                            ORDER BY created_at DESC, position DESC LIMIT $2) AS older",
            4,
        ),
        Order::Committed => (
            "SELECT position AS created_at, position FROM posts WHERE author BETWEEN $1 AND $1 AND position < $3
             ORDER BY author DESC, position DESC LIMIT $2",
            3,
        ),
    };
    let params =
        |it: &Stretch| [it.author.integer(), it.limit as i64, it.below.position.0, it.below.created_at.0];
    let params: Vec<i64> = stretches.iter().flat_map(|it| params(it).into_iter().take(width)).collect();
    let key = |row: &dyn Row| Key { created_at: row.time(0), position: row.position(1) };
    let mut runs = db.all_each(sql, width, &params, key)?;
    for (keys, stretch) in runs.iter_mut().zip(stretches) {
        keys.sort_unstable();
        keys.drain(..keys.len().saturating_sub(stretch.limit));
    }
    Ok(runs)
}

/// Up to `limit` of each post's reposts and quotes, in no order.
pub fn reposts(db: &mut dyn Connection, originals: &[Position], limit: usize) -> Result<Vec<Vec<Ref>>> {
    let sql = "SELECT created_at, position, author FROM posts WHERE repost_of = $1 LIMIT $2";
    let params: Vec<i64> = originals.iter().flat_map(|original| [original.0, limit as i64]).collect();
    db.all_each(sql, 2, &params, reference)
}

/// The first or last `limit` reposts of one post by these authors within a span of time, in that order.
pub fn reposts_among(db: &mut dyn Connection, window: &RepostWindow) -> Result<Vec<Ref>> {
    let RepostWindow { original, authors, span, head, latest_first, limit } = window;
    let direction = if *latest_first { "DESC" } else { "ASC" };
    let sql = format!(
        r#"SELECT created_at, position, author FROM posts
           WHERE repost_of = $1 AND author = ANY($2) AND created_at >= $3 AND created_at < $4
           AND position + 0 <= $5 AND text_json = '""'
           ORDER BY created_at {direction}, position {direction} LIMIT $6"#
    );
    db.all(&sql, &params![*original, &*authors.0, span.start, span.end, *head, *limit], reference)
}

/// The posts that each reader has marked as seen, sorted.
pub fn seen(db: &mut dyn Connection, readers: &[UserId]) -> Result<Vec<Vec<Position>>> {
    let params: Vec<i64> = readers.iter().map(|reader| reader.integer()).collect();
    let mut runs =
        db.all_each("SELECT post FROM seen WHERE reader = $1", 1, &params, |row| row.position(0))?;
    runs.iter_mut().for_each(|posts| posts.sort_unstable());
    Ok(runs)
}

/// The key of the post that the reader has read up to, and when they said so.
pub fn marker(db: &mut dyn Connection, reader: UserId) -> Result<Option<(Key, Time)>> {
    let sql = "SELECT created_at, post, reader, updated_at FROM markers WHERE reader = $1";
    db.one(sql, &params![reader], |row| (reference(row).key, row.time(3)))
}

/// From the columns `created_at, position, author`.
pub fn reference(row: &dyn Row) -> Ref {
    Ref { key: Key { created_at: row.time(0), position: row.position(1) }, author: row.user(2) }
}
