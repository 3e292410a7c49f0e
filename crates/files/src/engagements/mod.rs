//! Reads a file of who engaged with which post: JSON, or a table with a header.

mod names;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use fanline_model::{Id, Time};
use names::Columns;

use crate::{
    BadLine,
    cell::Cell,
    excerpt, ids, json,
    lines::{Line, Lines},
    source::Source,
    split::{Separator, TITLE_LINES, is_decoration},
    table::{Comments, Format, Row, Table, TableOptions},
    time::{self, DateOrder},
};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct EngagementOptions {
    /// The column that names the user [default: user, user_id or the like]
    #[arg(long, value_name = "COLUMN")]
    pub user_column: Option<String>,

    /// The column that names the post [default: post, item_id or the like]
    #[arg(long, value_name = "COLUMN")]
    pub post_column: Option<String>,

    #[command(flatten)]
    pub table: TableOptions,

    /// How to read a date such as 01/02/2026 [default: as days above 12 show]
    #[arg(long, value_name = "ORDER")]
    pub dates: Option<DateOrder>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Engagement {
    pub line: u64,
    pub user: Id,
    pub post: Id,
    pub kind: Option<String>,
    /// Every row of a file has one, or none has.
    pub time: Option<Time>,
}

/// The engagements of a file, in its order.
pub struct EngagementFile {
    table: Table,
    columns: Columns,
    dates: Option<DateOrder>,
    /// `None` for JSON.
    header_line: Option<u64>,
}

struct Header {
    separator: Separator,
    line: u64,
    names: Vec<String>,
}

impl EngagementFile {
    pub fn new(source: Source, options: &EngagementOptions) -> Result<EngagementFile> {
        let mut lines = Lines::new(source)?;
        let head = lines.head()?;
        let (mut table, header) = if lines.is_array() || json::first_row(&head)?.is_some() {
            (Table::new(lines, Format::JsonObjects, Vec::new(), &options.table), None)
        } else {
            let header = Header::find(&head, options)?.context("the file has no rows")?;
            lines.skip_through(header.line);
            let format = Format::Separated(header.separator, Comments::OneCell);
            (Table::new(lines, format, header.names.clone(), &options.table), Some(header))
        };
        table.survey()?;
        let columns = Columns::assign(&table, options)?;
        if let Some(Header { separator, line, .. }) = header {
            ids::check_not_floats(&head, separator, line, &[columns.user, columns.post])?;
        }
        table.check_doubts(&Vec::from_iter(columns.named().map(|(_, at)| at)))?;
        let dates = match (options.dates, columns.time) {
            (None, Some(at)) => table.date_order(at)?,
            (given, _) => given,
        };
        Ok(EngagementFile { table, columns, dates, header_line: header.map(|header| header.line) })
    }

    /// How the file is being read, in a line.
    pub fn describe(&self) -> String {
        let (header, mut said) = (&self.table.header, self.table.describe());
        said.extend(self.header_line.map(|line| format!(", header on line {line}")));
        let used = self.columns.named().map(|(part, at)| format!("{} is the {part}", excerpt(&header[at])));
        said += &format!("; {}", Vec::from_iter(used).join(", "));
        let is_unused =
            |at: &usize| !header[*at].is_empty() && self.columns.named().all(|used| used.1 != *at);
        let unused = Vec::from_iter((0..header.len()).filter(is_unused).map(|at| excerpt(&header[at])));
        if unused.is_empty() { said } else { format!("{said}; not using {}", unused.join(", ")) }
    }

    fn read(&self, row: &Row) -> Result<Engagement, String> {
        self.table.check_width(row)?;
        let read_time = |at| time::parse(row.cell(at).filled().ok_or("the cell is empty")?, self.dates);
        Ok(Engagement {
            line: row.line,
            user: ids::from_cell("user", row.cell(self.columns.user))?,
            post: ids::from_cell("post", row.cell(self.columns.post))?,
            kind: self.columns.kind.and_then(|at| row.cell(at).filled()).map(str::to_owned),
            time: self.columns.time.map(read_time).transpose().map_err(|cause| format!("time: {cause}"))?,
        })
    }
}

impl Iterator for EngagementFile {
    type Item = Result<Engagement, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(
            self.table.next()?.and_then(|row| self.read(&row).map_err(|cause| BadLine::new(row.line, cause))),
        )
    }
}

impl Header {
    /// `None` if the file has no rows.
    fn find(head: &[Line], options: &EngagementOptions) -> Result<Option<Header>, BadLine> {
        let lines = head.iter().filter(|line| !line.is_comment() && !is_decoration(line));
        let top: Vec<&Line> = lines.take(TITLE_LINES + 2).collect();
        let Some(first) = top.first() else { return Ok(None) };
        let given = options.table.separator;
        for separator in Separator::ALL.into_iter().filter(|it| given.is_none_or(|given| given == *it)) {
            let rows: Vec<Vec<Cell>> = top.iter().map(|line| separator.sample(line)).collect();
            let filled = |at: usize| rows[at].iter().filter(|cell| !cell.is_empty()).count();
            let is_header = |at: &usize| {
                // Split at its spaces, the title "Likes by user and post" has the names too.
                let fits =
                    separator != Separator::Spaces || *at + 1 == rows.len() || filled(*at) == filled(at + 1);
                fits && names::is_header(&Vec::from_iter(rows[*at].iter().map(Cell::value)), options)
            };
            let Some(at) = (0..rows.len()).find(is_header) else { continue };
            // `Exported,2026-01-31` has two cells too, and only a gap tells it from a row.
            let has_no_gap = |above: usize| top[at].number - top[above].number == (at - above) as u64;
            if let Some(above) = (0..at).find(|above| filled(*above) == filled(at) && has_no_gap(*above)) {
                return Err(top[above].bad(format!(
                    "this looks like a row, but the header is below it, on line {}; \
                     move the header to the top, or put # before this line if it is a title",
                    top[at].number
                )));
            }
            let names = rows[at].iter().map(|cell| cell.value().to_owned()).collect();
            return Ok(Some(Header { separator, line: top[at].number, names }));
        }
        Err(first.bad(names::expected(&first.text)))
    }
}
