//! The events of each commit. Every commit has a row even if it has no events, so the table also says which positions
//! are part of this database's history. Nothing else touches it.

use std::time::Duration;

use fanline_model::{Code, Commit, Event, Position, Result, Time};
use serde::{Deserialize, Serialize};

use crate::{
    expiry,
    record::Column,
    sql::{Connection, Row, Table, Value, params},
};

const EVENTS_IN_A_ROW: usize = 64;
const ROWS_IN_A_READ: usize = 256;

/// A place between two events. The tag tells it from the same position in a restored database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub position: Position,
    tag: i64,
    /// How many of the row's events are before it.
    passed: u32,
}

impl Place {
    /// The public id of the event that ends here.
    pub fn id(self) -> String {
        format!("{:014x}{:02x}{:08x}", self.position.0, self.passed, self.tag as u32)
    }
}

/// As three numbers with spaces between.
impl Column for Place {
    fn read(row: &dyn Row, column: usize) -> Option<Place> {
        let mut numbers = row.optional_text(column)?.split(' ').map(|number| number.parse::<i64>().ok());
        let mut next = || numbers.next().flatten();
        Some(Place { position: Position(next()?), tag: next()?, passed: next()?.try_into().ok()? })
    }

    fn value(&self) -> Value<'_> {
        format!("{} {} {}", self.position.0, self.tag, self.passed).into()
    }
}

pub struct Stored {
    pub after: Place,
    pub at: Time,
    pub event: Event,
}

pub struct Stretch {
    pub events: Vec<Stored>,
    /// Where the next stretch begins.
    pub end: Place,
    pub is_last: bool,
}

/// Each row takes one of the commit's positions, so it must have this many.
pub(crate) fn rows_for(events: &[Event]) -> usize {
    events.len().div_ceil(EVENTS_IN_A_ROW).max(1)
}

pub(crate) fn append(
    db: &mut dyn Connection,
    commit: &Commit,
    first: Position,
    events: &[Event],
) -> Result<()> {
    const EVENTS: Table =
        Table { name: "events", columns: &["position", "first_position", "tag", "committed_at", "entries"] };
    let (rows, mut values) = (rows_for(events), Vec::new());
    let (start, mut parts) = (commit.mark.position.0 + 1 - rows as i64, events.chunks(EVENTS_IN_A_ROW));
    assert!(start >= first.0, "the commit has a position for each row");
    for position in start..=commit.mark.position.0 {
        let entries = postcard::to_stdvec(parts.next().unwrap_or_default()).expect("events are plain data");
        values.extend(params![position, first, commit.mark.tag, commit.at, Value::Bytes(entries.into())]);
    }
    db.insert(&EVENTS, &values)
}

/// Before the oldest event that is kept.
pub fn start(db: &mut dyn Connection) -> Result<Place> {
    let sql = "SELECT position, tag FROM events ORDER BY position LIMIT 1";
    let first = db.one(sql, &[], |row| Place { position: row.position(0), tag: row.int(1), passed: 0 })?;
    first.ok_or_else(|| Code::Unavailable.because("the table of events is empty"))
}

/// After the newest event.
pub fn end(db: &mut dyn Connection) -> Result<Place> {
    let sql = "SELECT position, tag, entries FROM events ORDER BY position DESC LIMIT 1";
    let last = db.one(sql, &[], |row| {
        Ok(Place { position: row.position(0), tag: row.int(1), passed: decode(row.bytes(2))?.len() as u32 })
    })?;
    last.ok_or_else(|| Code::Unavailable.because("the table of events is empty"))?
}

/// False if the place has been trimmed, or lost in a restore.
pub(crate) fn holds(db: &mut dyn Connection, place: Place) -> Result<bool> {
    let sql = "SELECT tag FROM events WHERE position = $1";
    Ok(db.one(sql, &params![place.position], |row| row.int(0))? == Some(place.tag))
}

/// Up to `limit` of the next events, or `None` if the place has been trimmed, or lost in a restore.
pub fn after(db: &mut dyn Connection, place: Place, limit: usize) -> Result<Option<Stretch>> {
    let sql = "SELECT position, tag, committed_at, entries FROM events WHERE position >= $1 ORDER BY position LIMIT $2";
    let rows = db.all(sql, &params![place.position, ROWS_IN_A_READ], |row| {
        (Place { position: row.position(0), tag: row.int(1), passed: 0 }, row.time(2), row.bytes(3).to_vec())
    })?;
    if rows.first().is_none_or(|(first, ..)| *first != Place { passed: 0, ..place }) {
        return Ok(None);
    }
    let mut stretch = Stretch { events: Vec::new(), end: place, is_last: rows.len() < ROWS_IN_A_READ };
    for (start, at, entries) in rows {
        let events = decode(&entries)?;
        if start.position != place.position {
            stretch.end = start;
        }
        for event in events.into_iter().skip(stretch.end.passed as usize) {
            if stretch.events.len() == limit {
                return Ok(Some(Stretch { is_last: false, ..stretch }));
            }
            stretch.end.passed += 1;
            stretch.events.push(Stored { after: stretch.end, at, event });
        }
    }
    Ok(Some(stretch))
}

/// Whether a commit that is kept has this position. One that a restore lost falls between two commits.
pub fn covers(db: &mut dyn Connection, position: Position) -> Result<bool> {
    let sql = "SELECT first_position FROM events WHERE position >= $1 ORDER BY position LIMIT 1";
    Ok(db.one(sql, &params![position], |row| row.position(0))?.is_some_and(|first| first <= position))
}

/// No earlier position is covered.
pub(crate) fn first_covered(db: &mut dyn Connection) -> Result<Position> {
    let sql = "SELECT first_position FROM events ORDER BY position LIMIT 1";
    Ok(db.one(sql, &[], |row| row.position(0))?.unwrap_or_default())
}

pub(crate) fn expired(db: &mut dyn Connection, keep: Duration, most: usize) -> Result<(usize, Position)> {
    expiry::expired(db, "events", keep, most)
}

pub(crate) fn trim(db: &mut dyn Connection, before: Position) -> Result<()> {
    db.execute("DELETE FROM events WHERE position < $1", &params![before]).map(drop)
}

fn decode(entries: &[u8]) -> Result<Vec<Event>> {
    postcard::from_bytes(entries).map_err(|_| Code::Unavailable.because("the stored events are damaged"))
}
