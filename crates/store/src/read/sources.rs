//! The sort keys of sources, each from an index alone.

use std::collections::BTreeMap;

use fanline_model::{EdgeKind, Key, Order, Result, Source};

use crate::sql::{Connection, Row};

/// Asks for the `limit` sort keys of a source that come next beyond a key.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub source: Source,
    pub beyond: Key,
    pub limit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Older,
    Newer,
}

/// Where one sort of source is stored.
struct Shelf {
    table: &'static str,
    condition: String,
    /// The columns of the source's number and of a post's position.
    owner: &'static str,
    position: &'static str,
}

/// The source's place in [`shelves`], and its number.
fn locate(source: Source) -> (usize, i64) {
    match source {
        Source::Author(author) => (0, author.into()),
        Source::Filed(filing) => (1, filing.0),
        Source::Bookmarks(user) => (2, user.into()),
    }
}

fn shelves() -> [Shelf; 3] {
    let bookmarks = format!("kind = {}", EdgeKind::Bookmark as i64);
    [
        Shelf {
            table: "posts",
            condition: "group_number IS NULL".into(),
            owner: "author",
            position: "position",
        },
        Shelf { table: "filings", condition: "1 = 1".into(), owner: "source", position: "position" },
        Shelf { table: "edges", condition: bookmarks, owner: "owner", position: "other" },
    ]
}

impl Shelf {
    /// Its parameters are the source, the limit, and the position and then the time to go beyond. `is_top` says that
    /// every stretch starts at its source's newest key.
    fn query(&self, order: Order, direction: Direction, is_top: bool) -> (String, usize) {
        let Shelf { table, condition, owner, position } = self;
        let (beyond, sort) = if direction == Direction::Older { ("<", "DESC") } else { (">", "ASC") };
        let select = format!("SELECT created_at, {position} FROM {table} WHERE {condition} AND {owner} = $1");
        match order {
            Order::Created if is_top => {
                (format!("{select} ORDER BY created_at DESC, {position} DESC LIMIT $2"), 2)
            }
            // Two ranges, since SQLite would seek a row comparison by time alone and then walk through every tie.
            Order::Created => {
                let ties = format!("{select} AND created_at = $4 AND {position} {beyond} $3");
                let rest = format!("{select} AND created_at {beyond} $4");
                let first = format!("ORDER BY created_at {sort}, {position} {sort} LIMIT $2");
                (
                    format!(
                        "SELECT * FROM ({ties} {first}) AS ties UNION ALL SELECT * FROM ({rest} {first}) AS rest"
                    ),
                    4,
                )
            }
            Order::Committed => (
                format!(
                    "SELECT {position} AS created_at, {position} FROM {table}
                     WHERE {condition} AND {owner} BETWEEN $1 AND $1 AND {position} {beyond} $3
                     ORDER BY {owner} {sort}, {position} {sort} LIMIT $2"
                ),
                3,
            ),
        }
    }
}

/// Each stretch's sort keys, oldest first.
pub fn stretches(
    db: &mut dyn Connection,
    order: Order,
    direction: Direction,
    stretches: &[Stretch],
) -> Result<Vec<Vec<Key>>> {
    let mut all = vec![Vec::new(); stretches.len()];
    let mut by_query: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, stretch) in stretches.iter().enumerate() {
        let is_top = direction == Direction::Older && stretch.beyond == Key::MAX;
        by_query.entry((locate(stretch.source).0, is_top)).or_default().push(index);
    }
    for ((place, is_top), chosen) in by_query {
        let (sql, width) = shelves()[place].query(order, direction, is_top);
        let params = |index: &usize| {
            let Stretch { source, beyond, limit } = stretches[*index];
            [locate(source).1, limit as i64, beyond.position.0, beyond.created_at.0].into_iter().take(width)
        };
        let key = |row: &dyn Row| Key { created_at: row.time(0), position: row.position(1) };
        let runs = db.all_each(&sql, width, &chosen.iter().flat_map(params).collect::<Vec<_>>(), key)?;
        for (index, mut keys) in chosen.into_iter().zip(runs) {
            keys.sort_unstable();
            match direction {
                Direction::Older => drop(keys.drain(..keys.len().saturating_sub(stretches[index].limit))),
                Direction::Newer => keys.truncate(stretches[index].limit),
            }
            all[index] = keys;
        }
    }
    Ok(all)
}

/// The first `most` distinct sort keys of these sources above a key, oldest first; fewer only if there are no more.
///
/// Each round shares twice `most` rows among the sources that may still have one of them. The cost does not depend on
/// how many posts come later.
pub fn next_above(
    db: &mut dyn Connection,
    sources: &[Source],
    order: Order,
    key: Key,
    most: usize,
) -> Result<Vec<Key>> {
    let mut open: Vec<_> = sources.iter().map(|source| (*source, key)).collect();
    let mut found = Vec::new();
    while !open.is_empty() {
        let limit = (2 * most).div_ceil(open.len());
        let wanted: Vec<_> = open.iter().map(|&(source, beyond)| Stretch { source, beyond, limit }).collect();
        let runs = stretches(db, order, Direction::Newer, &wanted)?;
        found.extend(runs.iter().flatten());
        found.sort_unstable();
        found.dedup();
        found.truncate(most);
        let ceiling = found.get(most - 1).copied().unwrap_or(Key::MAX);
        let go_on = |((source, _), run): ((Source, Key), Vec<Key>)| {
            run.last().filter(|last| run.len() == limit && **last < ceiling).map(|last| (source, *last))
        };
        open = open.into_iter().zip(runs).filter_map(go_on).collect();
    }
    found.shrink_to_fit();
    Ok(found)
}
