//! What has been kept long enough.

use std::time::Duration;

use fanline_model::{Position, Result, Time};

use crate::sql::{Connection, params};

/// Of the oldest `most` rows of a table of commits, how many can go, and the position of the first that must stay.
///
/// One can go if the next is older than `keep`, so a reader who was at the end at any time since keeps their place.
/// A commit that is dated that far ahead was made by a wrong clock, and counts as old.
pub fn expired(
    db: &mut dyn Connection,
    table: &str,
    keep: Duration,
    most: usize,
) -> Result<(usize, Position)> {
    let (sql, now) =
        (format!("SELECT position, committed_at FROM {table} ORDER BY position LIMIT $1"), Time::now());
    let commits = db.all(&sql, &params![most + 1], |row| (row.position(0), row.time(1)))?;
    let is_old = |at: Time| now.since(at).max(at.since(now)) >= keep;
    let count = commits.iter().skip(1).take_while(|(_, at)| is_old(*at)).count();
    Ok((count, commits.get(count).map_or(Position(0), |(position, _)| *position)))
}

/// The rows of a table that have less than `end` in an indexed column.
#[derive(Clone, Copy)]
pub struct OldRows {
    pub table: &'static str,
    pub column: &'static str,
    /// The columns of the table's key.
    pub key: &'static str,
    pub end: Position,
}

impl OldRows {
    pub fn exist(self, db: &mut dyn Connection) -> Result<bool> {
        let OldRows { table, column, end, .. } = self;
        let sql = format!("SELECT 1 FROM {table} WHERE {column} < $1 ORDER BY {column} LIMIT 1");
        Ok(db.one(&sql, &params![end], |_| ())?.is_some())
    }

    /// Removes the oldest of them, and gives how many that was.
    pub fn remove(self, db: &mut dyn Connection, most: usize) -> Result<usize> {
        let OldRows { table, column, key, end } = self;
        let oldest = format!("SELECT {key} FROM {table} WHERE {column} < $1 ORDER BY {column} LIMIT $2");
        db.execute(&format!("DELETE FROM {table} WHERE ({key}) IN ({oldest})"), &params![end, most])
            .map(|count| count as usize)
    }
}
