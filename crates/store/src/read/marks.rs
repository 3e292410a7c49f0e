//! Seen marks and read markers.

use fanline_model::{Position, Result, UserId};

use super::integers;
use crate::{
    sql::{Connection, params},
    tables::MarkerRow,
};

/// For each reader, a number that is different after every change to their seen marks.
pub fn seen_versions(db: &mut dyn Connection, readers: &[UserId]) -> Result<Vec<i64>> {
    let sql = "SELECT max(position) FROM seen WHERE reader = $1";
    Ok(db.all_each(sql, 1, &integers(readers), |row| row.int(0))?.into_iter().flatten().collect())
}

/// Each reader's version, and the posts that they have marked as seen, sorted.
pub fn seen(db: &mut dyn Connection, readers: &[UserId]) -> Result<Vec<(i64, Vec<Position>)>> {
    let sql = "SELECT post, position FROM seen WHERE reader = $1";
    let mut all = vec![(0, Vec::new()); readers.len()];
    db.query_each(sql, 1, &integers(readers), &mut |run, row| {
        let (version, posts) = &mut all[run];
        *version = row.int(1).max(*version);
        posts.push(row.position(0));
    })?;
    all.iter_mut().for_each(|(_, posts)| posts.sort_unstable());
    Ok(all)
}

pub fn marker(db: &mut dyn Connection, reader: UserId) -> Result<Option<MarkerRow>> {
    Ok(db.records("WHERE reader = $1", &params![reader])?.pop())
}
