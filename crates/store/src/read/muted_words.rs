//! Muted words, and the texts in which they are looked for.

use fanline_model::{EdgeKind, Position, Result, Time, UserId};

use super::in_order;
use crate::{
    sql::{Connection, Integer, params},
    tables::{EdgeRow, read_text},
};

/// Each user's words that have not expired, in any order.
pub fn of(db: &mut dyn Connection, users: &[UserId], now: Time) -> Result<Vec<Vec<EdgeRow>>> {
    let rest = format!("WHERE kind = {} AND owner = $1", EdgeKind::MutedWord as i64);
    let rows: Vec<EdgeRow> = db.records_each(&rest, 1, &super::integers(users))?;
    let is_due = |row: &EdgeRow, user: &UserId| {
        row.owner == user.integer() && row.expires_at.is_none_or(|until| until > now)
    };
    Ok(users.iter().map(|user| rows.iter().filter(|row| is_due(row, user)).cloned().collect()).collect())
}

/// Of each post or comment. One that was deleted has an empty text.
pub fn texts(db: &mut dyn Connection, positions: &[Position]) -> Result<Vec<String>> {
    let sql = "SELECT position, text_json FROM posts WHERE position = ANY($1)
               UNION ALL SELECT position, text_json FROM comments WHERE position = ANY($1)";
    let rows = db.all(sql, &params![positions], |row| (row.position(0), read_text::<String>(row.text(1))))?;
    Ok(in_order(positions, rows).into_iter().map(Option::unwrap_or_default).collect())
}
