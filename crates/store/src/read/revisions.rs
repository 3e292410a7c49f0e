//! What things were before their recent changes.

use fanline_model::{Code, Position, Result, Revision, Subject};

use crate::sql::{Connection, Row, params};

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
    let rows = "FROM revisions WHERE subject = ANY($1) AND position > $2 ORDER BY subject, position LIMIT $3";
    let params = params![subjects, since, MOST_ROWS];
    let sql = format!(
        "SELECT count(*), CAST(sum(bytes) AS BIGINT) FROM (SELECT octet_length(was) AS bytes {rows}) AS found"
    );
    match db.one(&sql, &params, |row| (row.int(0) as usize, row.int(1) as usize))?.unwrap_or_default() {
        (0, _) => return Ok(Some(Vec::new())),
        (count, bytes) if count == MOST_ROWS || bytes > MOST_BYTES => return Ok(None),
        _ => {}
    }
    let read = |row: &dyn Row| {
        postcard::from_bytes(row.bytes(2)).map(|was| (Subject(row.int(0)), row.position(1), was))
    };
    let found = db
        .all(&format!("SELECT subject, position, was {rows}"), &params, read)?
        .into_iter()
        .collect::<Result<_, _>>();
    found.map(Some).map_err(|_| Code::Unavailable.because("the stored revisions are damaged"))
}
