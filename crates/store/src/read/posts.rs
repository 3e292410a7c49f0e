use fanline_model::{EdgeKind, Flags, Id, Key, Order, Position, Post, Ref, Result, Source, Time, UserId};

use super::{each_with, edges::FOLLOW, in_order};
use crate::{
    record::Record,
    sql::{Connection, Integer, Row, Value, params},
    tables::PostRow,
};

/// Asks for the newest `limit` sort keys of a source that are less than `below`.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub source: Source,
    pub below: Key,
    pub limit: usize,
}

/// Asks for the first or the last `limit` reposts of one post, within a span of time, by a reader and by those whose
/// reposts they take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RepostWindow {
    pub original: Position,
    pub reader: UserId,
    pub from: Time,
    pub until: Time,
    pub latest_first: bool,
    pub limit: usize,
}

pub struct FoundPost {
    pub post: Post,
    /// The size of its text and data, if they were too large to be read. They are then empty.
    pub unread_bytes: Option<usize>,
}

pub fn positions(db: &mut dyn Connection, ids: &[Id]) -> Result<Vec<Option<Position>>> {
    let sql = "SELECT id, position FROM posts WHERE id = ANY($1)";
    Ok(in_order(ids, db.all(sql, &[Value::ids(ids)], |row| (row.id(0), row.position(1)))?))
}

pub fn deleted_among(db: &mut dyn Connection, ids: &[Id]) -> Result<Vec<Id>> {
    db.all("SELECT id FROM deleted_posts WHERE id = ANY($1)", &[Value::ids(ids)], |row| row.id(0))
}

/// Leaves the text and data of a post unread if together they are longer than `most_bytes`.
pub fn at(
    db: &mut dyn Connection,
    positions: &[Position],
    most_bytes: usize,
) -> Result<Vec<Option<FoundPost>>> {
    const BYTES: &str = "octet_length(text_json) + octet_length(data_json)";
    // A repost is known by its empty text, so that is always read.
    let sql = format!(
        r#"SELECT position, posts.id, author, created_at, edited_at, repost_of, fingerprint, kind, audience_json,
                  CASE WHEN {BYTES} <= $2 OR octet_length(text_json) = 2 THEN text_json ELSE '' END,
                  CASE WHEN {BYTES} <= $2 THEN data_json ELSE '' END, name, {BYTES}
           FROM posts CROSS JOIN users WHERE users.id = author AND position = ANY($1)"#
    );
    let read = |row: &dyn Row| {
        let (name, bytes) = (PostRow::TABLE.columns.len(), PostRow::TABLE.columns.len() + 1);
        let unread_bytes = Some(row.int(bytes) as usize).filter(|bytes| *bytes > most_bytes);
        let post = PostRow::read(row)?.into_post(row.id(name));
        Ok((post.key.position, FoundPost { post, unread_bytes }))
    };
    Ok(in_order(
        positions,
        db.all(&sql, &params![positions, most_bytes], read)?.into_iter().collect::<Result<_>>()?,
    ))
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
    let params = |Stretch { source, below, limit }: &Stretch| {
        let Source::Author(author) = source;
        [author.integer(), *limit as i64, below.position.0, below.created_at.0].into_iter().take(width)
    };
    let params: Vec<i64> = stretches.iter().flat_map(params).collect();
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
    db.all_each(sql, 2, &each_with(originals, limit), reference)
}

/// Each window's reposts, in the order that it asks for. The work follows the reader's follows, and not the post's fame.
pub fn reposts_within(db: &mut dyn Connection, windows: &[RepostWindow]) -> Result<Vec<Vec<Ref>>> {
    let (without_reposts, mute) = (Flags::WITHOUT_REPOSTS.0, EdgeKind::Mute as i64);
    let sql = format!(
        "SELECT created_at, position, author FROM (
             SELECT other FROM edges AS follow WHERE kind = {FOLLOW} AND owner = $2 AND flags & {without_reposts} = 0
             AND NOT EXISTS (SELECT 1 FROM edges WHERE kind = {mute} AND owner = $2 AND other = follow.other)
             UNION ALL SELECT $2
         ) AS reposter CROSS JOIN posts
         WHERE repost_of = $1 AND author = reposter.other AND created_at >= $3 AND created_at < $4
         ORDER BY created_at * $5, position * $5 LIMIT $6"
    );
    let params = |window: &RepostWindow| {
        let direction = if window.latest_first { -1 } else { 1 };
        [
            window.original.0,
            window.reader.integer(),
            window.from.0,
            window.until.0,
            direction,
            window.limit as i64,
        ]
    };
    let mut runs = db.all_each(&sql, 6, &windows.iter().flat_map(params).collect::<Vec<_>>(), reference)?;
    for (reposts, window) in runs.iter_mut().zip(windows) {
        reposts.sort_unstable_by(|a, b| if window.latest_first { b.cmp(a) } else { a.cmp(b) });
    }
    Ok(runs)
}

/// From the columns `created_at, position, author`.
pub fn reference(row: &dyn Row) -> Ref {
    Ref { key: Key { created_at: row.time(0), position: row.position(1) }, author: row.user(2) }
}
