//! Reports, as moderators list them.

use fanline_model::{Id, Position, ReportState, Result, UserId};

use super::integers;
use crate::{
    sql::{Connection, params},
    tables::ReportRow,
};

pub fn named(db: &mut dyn Connection, id: &Id) -> Result<Option<ReportRow>> {
    Ok(db.records("WHERE id = $1", &params![id])?.pop())
}

/// Oldest first.
pub fn after(
    db: &mut dyn Connection,
    state: ReportState,
    after: Position,
    limit: usize,
) -> Result<Vec<ReportRow>> {
    let rest = "WHERE state BETWEEN $1 AND $1 AND number > $2 ORDER BY state, number LIMIT $3";
    db.records(rest, &params![state as i64, after, limit])
}

/// How many of each user's reports are open.
pub fn open_by(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<u64>> {
    let sql =
        format!("SELECT count(*) FROM reports WHERE reporter = $1 AND state = {}", ReportState::Open as i64);
    Ok(db.all_each(&sql, 1, &integers(users), |row| row.int(0) as u64)?.concat())
}
