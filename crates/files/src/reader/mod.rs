//! Reads a file of any kind, row by row.

mod describe;
mod open;

use std::path::Path;

use anyhow::{Context, Result};
use fanline_model::BatchFollow;

use crate::{
    BadLine, Place,
    cell::{Cell, Spelling},
    columns::Columns,
    excerpt,
    item::{DerivedIds, Entry, Item},
    kind::Kind,
    layout::{Layout, arrow, matrix::Matrix},
    options::Options,
    source::Source,
    table::{Counts, Format, Row, Table},
    time::DateOrder,
    values::Values,
};

/// The items of a file, in its order. A mutual follow gives two and a self-follow none; repeats are kept.
pub struct Reader {
    kind: Kind,
    table: Table,
    /// `None` for JSON and Matrix Market.
    layout: Option<Layout>,
    matrix: Option<Matrix>,
    columns: Columns,
    habits: Habits,
    mutual: bool,
    with_rows: bool,
    ids: DerivedIds,
    follow_back: Option<Entry>,
    last_line: u64,
    self_follows: u64,
}

/// What the whole file shows of how its writer spells things.
struct Habits {
    dates: Option<DateOrder>,
    /// The header has spaces around its names, so those around a text are not part of that either.
    pads: bool,
    /// Other columns than the text have `NULL` for "no value".
    writes_null: bool,
    /// No comment has the id 0, so a `reply_to` of 0 is none, as in WordPress.
    zero_is_no_parent: bool,
}

impl Reader {
    /// `-` is standard input.
    pub fn open(path: &Path, kind: Kind, options: &Options) -> Result<Reader> {
        Reader::new(Source::open(path)?, kind, options).with_context(|| path.display().to_string())
    }

    /// For a reader of [`Kind::Follows`].
    pub fn follows(self) -> impl Iterator<Item = Result<BatchFollow, BadLine>> {
        self.map(|entry| match entry?.item {
            Item::Follow(follow) => Ok(follow),
            _ => unreachable!("a follow file has only follows"),
        })
    }

    pub fn has(&self, field: &str) -> bool {
        self.columns.of(field).is_some()
    }

    /// The self-follows that were left out so far.
    pub fn self_follows(&self) -> u64 {
        self.self_follows
    }

    pub fn counts(&self) -> Counts {
        self.table.counts
    }

    /// Applies what only the whole file shows, so that the row means the same in a file of rejects.
    fn respell(&self, row: &mut Row) {
        let null = || Cell::new("", Spelling::Null);
        if let Some(cell) = self.columns.column("text").and_then(|at| row.cells.get_mut(at)) {
            if self.habits.writes_null && cell.is_null_word() {
                *cell = null();
            } else if self.habits.pads {
                cell.text = cell.value().to_owned();
            }
        }
        if let Some(cell) = self.columns.column("reply_to").and_then(|at| row.cells.get_mut(at))
            && self.habits.zero_is_no_parent
            && cell.value() == "0"
        {
            *cell = null();
        }
    }

    fn check_shape(&self, row: &Row) -> Result<(), String> {
        let (Format::Separated(separator, _), Kind::Follows) = (self.table.format, self.kind) else {
            return self.table.check_width(row);
        };
        // Edge lists are often ragged, with a weight on only some rows.
        let ends = ["follower", "followee"].map(|field| self.columns.column(field));
        let (width, found) = (ends.into_iter().flatten().max().map_or(0, |last| last + 1), row.cells.len());
        if found < width {
            return Err(format!("expected {width} columns separated by {separator}, and found {found}"));
        }
        if let Some(arrow) = ends.into_iter().flatten().find_map(|at| arrow(&row.cells, at)) {
            let arrow = excerpt(arrow);
            return Err(format!(
                "{arrow} joins two ids and is not one; replace it with a space, leaving the follower first"
            ));
        }
        let is_too_wide = !self.table.header.is_empty() && found > self.table.header.len();
        if is_too_wide { self.table.check_width(row) } else { Ok(()) }
    }

    fn read(&mut self, mut row: Row) -> Result<Entry, BadLine> {
        self.respell(&mut row);
        let values = Values { columns: &self.columns, row: &row, dates: self.habits.dates };
        let item = self.check_shape(&row).and_then(|()| Item::read(self.kind, &values));
        let mut item = item.and_then(|item| item.check().map(|()| item)).map_err(|cause| row.bad(cause))?;
        self.ids.fill(&mut item);
        Ok(Entry {
            place: Place { file: None, line: row.line, row: self.with_rows.then(|| row.text()) },
            item,
        })
    }

    fn next_entry(&mut self) -> Result<Option<Entry>, BadLine> {
        while let Some(row) = self.table.next().transpose()? {
            self.last_line = row.line;
            let entry = self.read(row)?;
            match &entry.item {
                Item::Follow(follow) if follow.follower == follow.followee => {
                    self.self_follows += 1;
                    continue;
                }
                Item::Follow(follow) if self.mutual => {
                    let (follower, followee) = (follow.followee.clone(), follow.follower.clone());
                    let item = Item::Follow(BatchFollow { follower, followee, reposts: follow.reposts });
                    self.follow_back = Some(Entry { place: entry.place.clone(), item });
                }
                _ => {}
            }
            return Ok(Some(entry));
        }
        let whole = self.matrix.take().map_or(Ok(()), |matrix| matrix.check_count(self.table.counts.rows));
        whole.map(|()| None).map_err(|cause| BadLine::new(self.last_line + 1, cause))
    }
}

impl Iterator for Reader {
    type Item = Result<Entry, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        self.follow_back.take().map(Ok).or_else(|| self.next_entry().transpose())
    }
}
