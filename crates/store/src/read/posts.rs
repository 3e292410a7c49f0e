use std::cmp::Reverse;

use fanline_model::{EdgeKind, Flags, Id, Key, ListId, Position, Post, Ref, Result, Time, UserId};

use super::{each_with, edges::FOLLOW, in_order};
use crate::{
    record::Record,
    sql::{Connection, Integer, Row, Value, params},
    tables::PostRow,
};

/// Asks for the first or the last `limit` reposts of one post, within a span of time, by a reader and by those whose
/// reposts they take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RepostWindow {
    pub original: Position,
    pub reader: UserId,
    /// Its users then stand in for those whom the reader follows.
    pub list: Option<ListId>,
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
    const BYTES: &str = "octet_length(text_json) + octet_length(data_json)
                         + coalesce(octet_length(mentions_json), 0) + coalesce(octet_length(server_data_json), 0)";
    // A repost is known by its empty text, so that is always read.
    let sql = format!(
        r#"SELECT position, posts.id, author, created_at, edited_at, repost_of, fingerprint, kind, audience_json,
                  CASE WHEN {BYTES} <= $2 OR octet_length(text_json) = 2 THEN text_json ELSE '' END,
                  CASE WHEN {BYTES} <= $2 THEN data_json ELSE '' END, group_number, counting, topics_json,
                  CASE WHEN {BYTES} <= $2 THEN mentions_json END, CASE WHEN {BYTES} <= $2 THEN server_data_json END, hidden,
                  name, (SELECT id FROM groups WHERE number = group_number), {BYTES}
           FROM posts CROSS JOIN users WHERE users.id = author AND position = ANY($1)"#
    );
    let read = |row: &dyn Row| {
        let [name, group, bytes] = [0, 1, 2].map(|more| PostRow::TABLE.columns.len() + more);
        let unread_bytes = Some(row.int(bytes) as usize).filter(|bytes| *bytes > most_bytes);
        let post = PostRow::read(row)?.into_post(row.id(name), row.optional_text(group).map(Id::trusted));
        Ok((post.key.position, FoundPost { post, unread_bytes }))
    };
    Ok(in_order(
        positions,
        db.all(&sql, &params![positions, most_bytes], read)?.into_iter().collect::<Result<_>>()?,
    ))
}

/// Up to `limit` of each post's reposts and quotes, in no order.
pub fn reposts(db: &mut dyn Connection, originals: &[Position], limit: usize) -> Result<Vec<Vec<Ref>>> {
    let sql = "SELECT created_at, position, author FROM posts WHERE repost_of = $1 LIMIT $2";
    db.all_each(sql, 2, &each_with(originals, limit), reference)
}

/// Each window's reposts, in the order that it asks for. The work follows the reader's follows, and not the post's fame.
pub fn reposts_within(db: &mut dyn Connection, windows: &[RepostWindow]) -> Result<Vec<Vec<Ref>>> {
    let (without_reposts, mute) = (Flags::WITHOUT_REPOSTS.0, EdgeKind::Mute as i64);
    // Not a join, which PostgreSQL could start from the reposts.
    let sql = format!(
        "SELECT created_at, position, author FROM posts WHERE repost_of = $1 AND created_at >= $3 AND created_at < $4
         AND author IN (SELECT other FROM edges AS taken WHERE kind = $7 AND owner = $8 AND flags & {without_reposts} = 0
                        AND (SELECT 1 FROM edges WHERE kind = {mute} AND owner = $2 AND other = taken.other) IS NULL
                        UNION SELECT $2)
         ORDER BY created_at * $5, position * $5 LIMIT $6"
    );
    let params = |window: &RepostWindow| {
        let (reader, direction) = (window.reader.integer(), if window.latest_first { -1 } else { 1 });
        let (kind, owner) = window.list.map_or((FOLLOW, reader), |list| (EdgeKind::ListUser as i64, list.0));
        [
            window.original.0,
            reader,
            window.from.0,
            window.until.0,
            direction,
            window.limit as i64,
            kind,
            owner,
        ]
    };
    let mut runs = db.all_each(&sql, 8, &windows.iter().flat_map(params).collect::<Vec<_>>(), reference)?;
    for (reposts, window) in runs.iter_mut().zip(windows) {
        reposts.sort_unstable_by(|a, b| if window.latest_first { b.cmp(a) } else { a.cmp(b) });
    }
    Ok(runs)
}

/// For each user and post, their plain reposts of it and of earlier ones: up to `limit`, as an original and the repost's
/// id, the latest original first.
pub fn reposts_by(
    db: &mut dyn Connection,
    keys: &[(UserId, Position, usize)],
) -> Result<Vec<Vec<(Position, Id)>>> {
    let sql = r#"SELECT repost_of, position, id FROM posts
                 WHERE author BETWEEN $1 AND $1 AND repost_of <= $2 AND repost_of IS NOT NULL AND text_json = '""'
                 ORDER BY author DESC, repost_of DESC LIMIT $3"#;
    let params: Vec<_> =
        keys.iter().flat_map(|(user, post, limit)| [user.integer(), post.0, *limit as i64]).collect();
    let sorted = |mut run: Vec<(Position, Position, Id)>| {
        run.sort_unstable_by_key(|(original, repost, _)| (Reverse(*original), *repost));
        run.into_iter().map(|(original, _, id)| (original, id)).collect()
    };
    let runs = db.all_each(sql, 3, &params, |row| (row.position(0), row.position(1), row.id(2)))?;
    Ok(runs.into_iter().map(sorted).collect())
}

/// From the columns `created_at, position, author`.
pub fn reference(row: &dyn Row) -> Ref {
    Ref { key: Key { created_at: row.time(0), position: row.position(1) }, author: row.user(2) }
}
