//! The change log: the delivery queue and the invalidation channel in one. Nothing else touches its table.

use std::time::Duration;

use fanline_model::{Change, Code, Commit, Mark, Position, Ref, Result, Time};

use super::{
    events, expiry,
    sql::{Connection, Row, Table, Value, params},
};

/// The format of the database, which each entry carries. Any change to the tables or to [`Change`] needs a new one.
pub const FORMAT: usize = 4;

/// A commit can hold a whole batch, so they are read a few at a time.
pub const COMMITS_IN_A_READ: usize = 64;

/// Replaces the log with one entry in this release's format. Nodes and inboxes lose their places, so none reads an
/// entry of an older format, and a node of an older release finds one that it does not know.
pub fn restart(db: &mut dyn Connection) -> Result<()> {
    let last = db.one("SELECT max(position) FROM log", &[], |row| row.int(0))?.unwrap_or_default();
    let at = Time::now();
    let position = Position(at.0.max(last + 1));
    let mark = Mark { position, tag: rand::random() };
    let commit = Commit { mark, at, changes: vec![(position, Change::Reloaded)] };
    events::append(db, &commit, position, &[])?;
    append(db, &commit)
}

pub fn append(db: &mut dyn Connection, commit: &Commit) -> Result<()> {
    if commit.reloads() {
        // No mark survives, which is how nodes and watermarks learn that they are void.
        db.execute("DELETE FROM log", &[])?;
    }
    // Positions are stored as distances from the commit's own, which take a byte or two.
    let end = commit.mark.position;
    let entries: Vec<_> =
        commit.changes.iter().map(|(position, change)| (end.0 - position.0, change)).collect();
    let changes = Value::Bytes(postcard::to_stdvec(&entries).expect("changes are plain data").into());
    let row = params![end, commit.mark.tag, pushed_posts(commit).count(), changes, FORMAT, commit.at];
    let columns = &["position", "tag", "pushes", "changes", "format", "committed_at"];
    db.insert(&Table { name: "log", columns }, &row)
}

pub fn end(db: &mut dyn Connection) -> Result<Mark> {
    Ok(end_and_time(db)?.0)
}

pub fn end_and_time(db: &mut dyn Connection) -> Result<(Mark, Time)> {
    last_entry(db, "committed_at", &[], |row| row.time(3))
}

/// The log's end, if `known` is in the log.
pub fn end_after(db: &mut dyn Connection, known: Mark) -> Result<Option<Mark>> {
    let tag = "(SELECT tag FROM log WHERE position = $1)";
    let (end, tag) = last_entry(db, tag, &params![known.position], |row| row.optional_int(3))?;
    Ok((tag == Some(known.tag)).then_some(end))
}

/// Its mark, and one more column. Every write and every load asks for this, so a node stops serving once a newer release
/// has migrated.
fn last_entry<T>(
    db: &mut dyn Connection,
    column: &str,
    params: &[Value],
    read: impl Fn(&dyn Row) -> T,
) -> Result<(Mark, T)> {
    let sql = format!("SELECT position, tag, format, {column} FROM log ORDER BY position DESC LIMIT 1");
    let end = db.one(&sql, params, |row| ((mark(row), read(row)), row.int(2)))?;
    match end.ok_or_else(|| Code::Unavailable.because("the change log is empty"))? {
        (end, format) if format <= FORMAT as i64 => Ok(end),
        (_, format) => Err(Code::Unavailable.because(format!(
            "a newer release has migrated the database to format {format}, and this node knows only format {FORMAT}: upgrade it"
        ))),
    }
}

pub fn holds(db: &mut dyn Connection, known: Mark) -> Result<bool> {
    let sql = "SELECT position, tag FROM log WHERE position = $1";
    Ok(db.one(sql, &params![known.position], mark)? == Some(known))
}

/// Every change after this position is still in the log.
pub fn start(db: &mut dyn Connection) -> Result<Position> {
    Ok(db.one("SELECT min(position) FROM log", &[], |row| row.position(0))?.unwrap_or_default())
}

pub fn first_after(db: &mut dyn Connection, position: Position) -> Result<Option<Position>> {
    let sql = "SELECT position FROM log WHERE position > $1 ORDER BY position LIMIT 1";
    db.one(sql, &params![position], |row| row.position(0))
}

/// The next commits, or `None` if `known` is no longer in the log. One query, and so one snapshot.
/// Each is decoded only when it is taken, since it is then many times its stored size.
pub fn after(
    db: &mut dyn Connection,
    known: Mark,
) -> Result<Option<impl ExactSizeIterator<Item = Result<Commit>> + use<>>> {
    let sql = "SELECT position, tag, committed_at, CASE WHEN position > $1 THEN changes END FROM log
               WHERE position >= $1 ORDER BY position LIMIT $2";
    let rows = db.all(sql, &params![known.position, COMMITS_IN_A_READ + 1], |row| match mark(row) {
        mark if mark.position == known.position => (mark, row.time(2), Vec::new()),
        mark => (mark, row.time(2), row.bytes(3).to_vec()),
    })?;
    let mut rows = rows.into_iter();
    Ok(rows
        .next()
        .filter(|(first, ..)| *first == known)
        .map(|_| rows.map(|(mark, at, bytes)| decode(mark, at, &bytes))))
}

/// The pushed posts after `from`, in order of commit: all of them, or at least `enough`.
pub fn pushed_after(db: &mut dyn Connection, from: Position, enough: usize) -> Result<Vec<Ref>> {
    let sql = "SELECT position, tag, committed_at, changes FROM log WHERE position > $1 AND pushes > 0 ORDER BY position LIMIT $2";
    let (mut posts, mut read_to) = (Vec::new(), from);
    loop {
        let commits = db.all(sql, &params![read_to, COMMITS_IN_A_READ], |row| {
            decode(mark(row), row.time(2), row.bytes(3))
        })?;
        let at_end = commits.len() < COMMITS_IN_A_READ;
        for commit in commits {
            let commit = commit?;
            posts.extend(pushed_posts(&commit).filter(|post| post.key.position > from));
            read_to = commit.mark.position;
        }
        if at_end || posts.len() >= enough {
            return Ok(posts);
        }
    }
}

/// Of the oldest `most` commits, how many can go, and the position of the first that must stay.
pub fn expired(db: &mut dyn Connection, keep: Duration, most: usize) -> Result<(usize, Position)> {
    expiry::expired(db, "log", keep, most)
}

pub fn trim(db: &mut dyn Connection, before: Position) -> Result<()> {
    db.execute("DELETE FROM log WHERE position < $1", &params![before]).map(drop)
}

fn pushed_posts(commit: &Commit) -> impl Iterator<Item = Ref> {
    commit.changes.iter().filter_map(|(_, change)| match *change {
        Change::Posted { key, author, pushed: true, .. } => Some(Ref { key, author }),
        _ => None,
    })
}

fn mark(row: &dyn Row) -> Mark {
    Mark { position: row.position(0), tag: row.int(1) }
}

fn decode(mark: Mark, at: Time, bytes: &[u8]) -> Result<Commit> {
    let entries: Vec<(i64, Change)> =
        postcard::from_bytes(bytes).map_err(|_| Code::Unavailable.because("the change log is damaged"))?;
    let changes = entries.into_iter().map(|(back, change)| (Position(mark.position.0 - back), change));
    Ok(Commit { mark, at, changes: changes.collect() })
}
