//! The rows of a file as cells under a header, whether it is separated text or JSON.

mod doubts;
mod profile;
mod quoting;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
pub use doubts::WITHHOLDS;
pub use profile::{OBJECT, Profile};
use serde_json::value::RawValue;

use crate::{
    BadLine,
    cell::{Cell, Spelling},
    excerpt, json,
    lines::{Line, Lines},
    names::column_named,
    options::{Filter, Options},
    rejects,
    split::{Quoting, Separator, is_decoration},
    time::DateOrder,
};

/// Bounds the memory that a JSON file's keys can take.
const MOST_KEYS: usize = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Separated(Separator, Comments),
    /// The header is every key that the rows have.
    JsonObjects,
    JsonLists,
}

/// Which of the lines that begin with `#` or `%` are comments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    /// All, since the rows begin with numbers.
    All,
    /// Those with a space after the mark, or not this many cells. Others may be rows, and are refused.
    UnlikeRows(usize),
    /// Those of one cell. Others are rows, since a text may begin with a hashtag.
    OneCell,
}

pub struct Row {
    pub line: u64,
    pub cells: Vec<Cell>,
    /// The JSON object that they came from.
    object: Option<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &Cell {
        static MISSING: Cell = Cell { text: String::new(), spelling: Spelling::Missing };
        self.cells.get(column).unwrap_or(&MISSING)
    }

    /// As a file of rejects holds it.
    pub fn text(&self) -> String {
        self.object.clone().unwrap_or_else(|| rejects::csv(&self.cells))
    }

    pub fn bad(&self, cause: String) -> BadLine {
        BadLine::new(self.line, cause).with_row(self.text())
    }
}

pub struct Table {
    lines: Lines,
    pub format: Format,
    quoting: Quoting,
    /// Empty if there is none.
    pub header: Vec<String>,
    /// Each row begins with the cause of its rejection.
    pub is_of_rejects: bool,
    options: Options,
    /// The column of each of the options' filters.
    filtered: Vec<Option<usize>>,
    /// What each column holds in the rows that are kept, after [`Table::survey`].
    pub profiles: Vec<Profile>,
    /// The first line that may be the rest of the row above it, after [`Table::survey`].
    pub first_fragment: Option<u64>,
    pub counts: Counts,
    first_comment: Option<u64>,
}

/// Of what has been read so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub rows: u64,
    /// Rows that `--where` left out.
    pub left_out: u64,
    /// Comment lines below the first row.
    pub comments: u64,
}

impl Table {
    /// `lines` begin below the header.
    pub fn new(lines: Lines, format: Format, header: Vec<String>, options: &Options) -> Table {
        let mut table = Table {
            lines,
            format,
            quoting: options.quoting.unwrap_or(Quoting::Csv),
            header,
            is_of_rejects: false,
            options: options.clone(),
            filtered: Vec::new(),
            profiles: Vec::new(),
            first_fragment: None,
            counts: Counts::default(),
            first_comment: None,
        };
        table.find_filtered();
        table
    }

    /// Reads to the end and back, so that what a late row shows is known before the first is stored.
    pub fn survey(&mut self) -> Result<()> {
        if let (Format::Separated(separator, _), None) = (self.format, self.options.quoting) {
            self.quoting = quoting::find(self.lines.fork()?, separator)?;
        }
        let mut ahead = Table::new(self.lines.fork()?, self.format, self.header.clone(), &self.options);
        (ahead.quoting, ahead.is_of_rejects) = (self.quoting, self.is_of_rejects);
        let (mut kept, mut first_error, mut wraps) = (0, None, false);
        while let Some(row) = ahead.next() {
            // A bad row is reported in its turn, once the rows before it are stored.
            let Ok(row) = row.map_err(|error| first_error.get_or_insert(error)) else { continue };
            let is_short = ahead.counts.rows > 1 && row.cells.len() < self.named_columns();
            if is_short || (wraps && row.cell(0).is_empty()) {
                self.first_fragment.get_or_insert(row.line);
            }
            // psql's aligned form marks a text that goes on in the next line.
            wraps = row.cells.iter().any(|cell| cell.is_bare() && cell.text.ends_with('+'));
            while self.profiles.len() < row.cells.len().min(MOST_KEYS) {
                self.profiles.push(Profile::missing_from(kept));
            }
            self.profiles.iter_mut().enumerate().for_each(|(at, profile)| profile.add(row.cell(at)));
            kept += 1;
        }
        if matches!(self.format, Format::Separated(Separator::Tab | Separator::Pipe, _)) {
            self.first_fragment = self.first_fragment.or(ahead.first_comment);
        }
        self.header = ahead.header;
        self.profiles.resize_with(self.profiles.len().max(self.header.len()), || Profile::missing_from(kept));
        self.find_filtered();
        if let Some(error) = first_error.filter(|_| kept == 0) {
            bail!(error);
        }
        for name in self.options.filters.iter().map(|filter| &filter.column).chain(&self.options.ignore) {
            ensure!(self.column(name).is_some(), "there is no column {}", excerpt(name));
        }
        let rows = ahead.counts.rows;
        ensure!(kept > 0 || rows == 0, "--where keeps none of the {rows} rows; values must match exactly");
        Ok(())
    }

    /// A column by its name, or by its number from 1.
    pub fn column(&self, name: &str) -> Option<usize> {
        column_named(&self.header, name)
    }

    fn find_filtered(&mut self) {
        self.filtered = self.options.filters.iter().map(|filter| self.column(&filter.column)).collect();
    }

    fn is_ignored(&self, column: usize) -> bool {
        self.options.ignore.iter().any(|name| self.column(name) == Some(column))
    }

    /// Whether a flag says what to do with this column.
    pub fn is_settled(&self, column: usize) -> bool {
        self.is_ignored(column) || self.filtered.contains(&Some(column))
    }

    /// The header, with no name for the columns that `--ignore` names.
    pub fn names(&self) -> Vec<&str> {
        let names = self.header.iter().enumerate();
        names.map(|(at, name)| if self.is_ignored(at) { "" } else { name.as_str() }).collect()
    }

    fn named_columns(&self) -> usize {
        self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }

    /// Refuses a row that has lost columns, or gained some from a separator outside quotes.
    pub fn check_width(&self, row: &Row) -> Result<(), String> {
        let Format::Separated(separator, _) = self.format else { return Ok(()) };
        let (found, wanted) = (row.cells.len(), self.header.len());
        if found >= self.named_columns() && row.cells.iter().skip(wanted).all(Cell::is_empty) {
            return Ok(());
        }
        Err(format!(
            "the header has {wanted} columns and this row {found}; a text with {separator} or line breaks needs quotes"
        ))
    }

    /// The order of day and month that a column of times shows, if it needs one.
    pub fn date_order(&self, at: usize) -> Result<Option<DateOrder>> {
        let (profile, name) = (&self.profiles[at], self.flag(at, ""));
        match (&profile.date_orders[..], &profile.open_date) {
            ([order], _) => Ok(Some(*order)),
            ([], None) => Ok(None),
            ([], Some(date)) => bail!(
                "the date {} in the column {name} is ambiguous; pass --dates day-first or --dates month-first",
                excerpt(date)
            ),
            _ => bail!(
                "some dates in the column {name} have the day first and others the month; write them as 2026-01-31"
            ),
        }
    }

    /// The format, in a few words.
    pub fn describe(&self) -> String {
        let packing = if self.lines.is_gzip() { "gzip, " } else { "" };
        let Format::Separated(separator, _) = self.format else {
            return format!("{packing}{}", if self.lines.is_array() { "a JSON array" } else { "JSON Lines" });
        };
        let quoting = match self.quoting {
            Quoting::Csv => "",
            Quoting::Backslash => " with backslash escapes",
            Quoting::None => " with no quoting",
        };
        format!("{packing}separated by {separator}{quoting}")
    }

    /// `None` for a line that is no row.
    fn read(&mut self, line: &Line) -> Result<Option<Vec<Cell>>, BadLine> {
        let Format::Separated(separator, comments) = self.format else {
            let row = (!json::is_filler(line)).then(|| self.read_json(&line.text));
            let text = || match self.format {
                Format::JsonObjects => line.text.clone(),
                _ => rejects::csv(&[Cell::bare(&line.text)]),
            };
            return row.transpose().map_err(|cause| line.bad(cause).with_row(text()));
        };
        if line.is_comment() && comments.covers(line, separator)? {
            if self.counts.rows > 0 {
                self.counts.comments += 1;
                self.first_comment.get_or_insert(line.number);
            }
            return Ok(None);
        }
        let cells = separator.split(self.quoting, line, &mut self.lines)?;
        let cells = if self.is_of_rejects { rejects::restore(cells) } else { cells };
        // Files that were joined repeat their header.
        let is_filler = cells.iter().all(Cell::is_empty) || cells.iter().map(Cell::value).eq(&self.header);
        Ok((!is_filler && !is_decoration(line)).then_some(cells))
    }

    fn read_json(&mut self, text: &str) -> Result<Vec<Cell>, String> {
        let cell = |value| Cell::from_json(value).map_err(|error| format!("not JSON: {error}"));
        if self.format == Format::JsonLists {
            return json::parse::<Vec<&RawValue>>(text)?.into_iter().map(cell).collect();
        }
        let mut cells = vec![Cell::default(); self.header.len()];
        for (key, value) in json::parse::<BTreeMap<String, &RawValue>>(text)? {
            match self.header.iter().position(|name| *name == key) {
                Some(at) => cells[at] = cell(value)?,
                None if key == rejects::CAUSE => {}
                None if self.header.len() == MOST_KEYS => return Err(format!("over {MOST_KEYS} keys")),
                None => {
                    cells.push(cell(value)?);
                    self.header.push(key);
                    self.find_filtered();
                }
            }
        }
        Ok(cells)
    }

    fn keeps(&self, row: &Row) -> bool {
        let filters = || self.options.filters.iter().zip(&self.filtered);
        let holds = |filter: &Filter, column: &Option<usize>| {
            column.and_then(|at| row.cell(at).filled()).unwrap_or_default() == filter.value
        };
        filters().all(|(filter, column)| match filter.equal {
            true => filters().any(|(other, at)| other.equal && at == column && holds(other, at)),
            false => !holds(filter, column),
        })
    }
}

impl Comments {
    /// Whether a line that begins with a comment's mark is one.
    pub fn covers(self, line: &Line, separator: Separator) -> Result<bool, BadLine> {
        let cells = separator.sample(line).len();
        let is_prose = line.text.trim_start().trim_start_matches(['#', '%']).starts_with(' ');
        match self {
            Comments::OneCell => Ok(cells == 1),
            Comments::UnlikeRows(width) if cells == width && !is_prose => Err(line
                .bad(format!(
                    "{} could be a comment or a row; put its first id in quotes, or a space after the mark",
                    excerpt(&line.text)
                ))
                .with_row(rejects::csv(&separator.sample(line)))),
            _ => Ok(true),
        }
    }
}

impl Iterator for Table {
    type Item = Result<Row, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let read = self.lines.next()?.and_then(|line| Ok((self.read(&line)?, line)));
            let row = match read {
                Ok((Some(cells), Line { number, text, .. })) => {
                    Row { line: number, cells, object: (self.format == Format::JsonObjects).then_some(text) }
                }
                Ok((None, _)) => continue,
                Err(bad) => return Some(Err(bad)),
            };
            self.counts.rows += 1;
            if self.keeps(&row) {
                return Some(Ok(row));
            }
            // The cells of a damaged row are not under their names, so no filter may hide it.
            if let (false, Err(cause)) = (self.header.is_empty(), self.check_width(&row)) {
                return Some(Err(row.bad(cause)));
            }
            self.counts.left_out += 1;
        }
    }
}
