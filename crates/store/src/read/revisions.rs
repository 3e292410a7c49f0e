//! What things were before their recent changes.

use fanline_model::{Code, Position, Result, Revision, Subject};

use crate::sql::{Connection, params};

const MOST_ROWS: usize = 8_192;
/// A post's audience can be long.
const MOST_BYTES: usize = 16 << 20;

/// The revisions of these subjects after a position, in any order. `None` if they are too many.
pub fn after(
    db: &mut dyn Connection,
    subjects: &[i64],
    since: Position,
) -> Result<Option<Vec<(Subject, Position, Revision)>>> {
    // The order keeps either database from walking everyone's revisions by their age.
    let sql = "SELECT subject, position, was FROM revisions WHERE subject = ANY($1) AND position > $2
               ORDER BY subject, position LIMIT $3";
    let (mut rows, mut bytes) = (Vec::new(), 0);
    db.query(sql, &params![subjects, since, MOST_ROWS], &mut |row| {
        bytes += row.bytes(2).len();
        if bytes <= MOST_BYTES {
            rows.push(
                postcard::from_bytes(row.bytes(2)).map(|was| (Subject(row.int(0)), row.position(1), was)),
            );
        }
    })?;
    let rows = rows.into_iter().collect::<Result<Vec<_>, _>>();
    let rows = rows.map_err(|_| Code::Unavailable.because("the stored revisions are damaged"))?;
    Ok((rows.len() < MOST_ROWS && bytes <= MOST_BYTES).then_some(rows))
}
