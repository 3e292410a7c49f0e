//! Posts in the order in which they arrived, oldest first: the one read that goes forwards.

use fanline_model::{Position, Result, Source};

use crate::sql::{Connection, Integer};

/// The first `most` posts that were filed under these sources after a position; fewer only if there are no more.
///
/// Each round shares twice `most` rows among the sources that may still have one of them, and so settles at
/// least half of those. The cost does not depend on how many posts come later.
pub fn after(
    db: &mut dyn Connection,
    sources: &[Source],
    position: Position,
    most: usize,
) -> Result<Vec<Position>> {
    let sql = "SELECT position FROM posts WHERE author BETWEEN $1 AND $1 AND position > $2
               ORDER BY author, position LIMIT $3";
    let mut open: Vec<_> = sources.iter().map(|source| (*source, position)).collect();
    let mut found = Vec::new();
    while !open.is_empty() {
        let limit = (2 * most).div_ceil(open.len());
        let params =
            open.iter().flat_map(|(Source::Author(author), from)| [author.integer(), from.0, limit as i64]);
        let runs = db.all_each(sql, 3, &params.collect::<Vec<_>>(), |row| row.position(0))?;
        found.extend(runs.iter().flatten());
        found.sort_unstable();
        found.truncate(most);
        let ceiling = found.get(most - 1).copied().unwrap_or(Position::MAX);
        let go_on = |((source, _), run): ((Source, Position), Vec<Position>)| {
            let last = *run.iter().max()?;
            (run.len() == limit && last < ceiling).then_some((source, last))
        };
        open = open.into_iter().zip(runs).filter_map(go_on).collect();
    }
    found.shrink_to_fit();
    Ok(found)
}
