//! Reads a follow file: a table, Matrix Market or JSON.

mod layout;
mod matrix;
mod names;
mod separator;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result};
use fanline_model::Id;
use layout::Layout;
use matrix::Matrix;
use names::Columns;
use separator::arrow;

use crate::{
    BadLine,
    cell::boolean,
    excerpt, ids, json,
    lines::{Line, Lines},
    names::plain_name,
    source::Source,
    split::Separator,
    table::{Comments, Counts, Format, Row, Table, TableOptions},
};

/// Names of the column that says whether the follower sees the followee's reposts.
const REPOSTS: [&str; 5] = ["reposts", "showreposts", "showreblogs", "showboosts", "wantretweets"];

#[derive(Clone, Debug, Default)]
pub struct FollowOptions {
    /// Each row also means the follow back.
    pub mutual: bool,
    /// Swaps follower and followee.
    pub reverse: bool,
    /// Whether the first row is a header; by default the file decides.
    pub header: Option<bool>,
    pub table: TableOptions,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Follow {
    pub line: u64,
    pub follower: Id,
    pub followee: Id,
    pub reposts: Option<bool>,
}

/// The follows of a file, in its order. A mutual row gives two and a self-follow none; repeats are kept.
pub struct FollowFile {
    table: Table,
    columns: Columns,
    reposts: Option<usize>,
    /// Where the header and titles are, in words.
    opening: String,
    matrix: Option<Matrix>,
    mutual: bool,
    follow_back: Option<Follow>,
    last_line: u64,
    self_follows: u64,
}

impl FollowFile {
    /// `-` is standard input.
    pub fn open(path: &Path, options: FollowOptions) -> Result<FollowFile> {
        FollowFile::new(Source::open(path)?, options).with_context(|| path.display().to_string())
    }

    pub fn new(source: Source, options: FollowOptions) -> Result<FollowFile> {
        let mut lines = Lines::new(source)?;
        let head = lines.head()?;
        let matrix = matrix::find(&head)?;
        let (table, mut columns, opening) = if let Some(matrix) = &matrix {
            lines.skip_through(matrix.size_line);
            let format = Format::Separated(Separator::Spaces, Comments::All);
            (
                Table::new(lines, format, Vec::new(), &options.table),
                Columns::FIRST_TWO,
                ", Matrix Market".into(),
            )
        } else if let Some(first) = json::first_row(&head)?.or(head.first().filter(|_| lines.is_array())) {
            let (table, columns) = json_table(lines, first, &options.table)?;
            (table, columns, String::new())
        } else {
            let layout = layout::find(&head, &options)?.context("the file has no rows")?;
            (separated_table(lines, &head, &layout, &options.table)?, layout.columns, layout.describe())
        };
        if options.reverse {
            columns = Columns { follower: columns.followee, followee: columns.follower };
        }
        let is_switch = |at: &usize| {
            table
                .profiles
                .get(*at)
                .is_some_and(|column| column.all(|value| value.is_empty() || boolean(value).is_some()))
        };
        let reposts = table
            .names()
            .iter()
            .position(|name| REPOSTS.contains(&plain_name(name).as_str()))
            .filter(is_switch);
        table
            .check_doubts(&Vec::from_iter([columns.follower, columns.followee].into_iter().chain(reposts)))?;
        Ok(FollowFile {
            table,
            columns,
            reposts,
            opening,
            mutual: options.mutual || matrix.as_ref().is_some_and(|matrix| matrix.symmetric),
            last_line: matrix.as_ref().map_or(0, |matrix| matrix.size_line),
            matrix,
            follow_back: None,
            self_follows: 0,
        })
    }

    /// How the file is being read, in a line.
    pub fn describe(&self) -> String {
        let column = |at: usize| match self.table.header.get(at) {
            Some(key) if self.table.format == Format::JsonObjects => excerpt(key),
            Some(name) => format!("column {} ({})", at + 1, excerpt(name)),
            None => format!("column {}", at + 1),
        };
        let (follower, followee) = (column(self.columns.follower), column(self.columns.followee));
        let sides = match self.mutual {
            true => format!("{follower} and {followee} follow each other"),
            false => format!("{follower} follows {followee}"),
        };
        let reposts = self.reposts.map(|at| format!("; {} says whether reposts are shown", column(at)));
        format!("{}{}; {sides}{}", self.table.describe(), self.opening, reposts.unwrap_or_default())
    }

    /// The self-follows that were left out so far.
    pub fn self_follows(&self) -> u64 {
        self.self_follows
    }

    pub fn counts(&self) -> Counts {
        self.table.counts
    }

    fn read(&self, row: &Row) -> Result<Follow, String> {
        let Columns { follower, followee } = self.columns;
        if let Format::Separated(separator, _) = self.table.format {
            let (width, found) = (self.columns.width(), row.cells.len());
            if found < width {
                return Err(format!("expected {width} columns separated by {separator}, and found {found}"));
            }
            if let Some(arrow) = [follower, followee].iter().find_map(|&at| arrow(&row.cells, at)) {
                return Err(format!(
                    "{} joins two ids and is not one; replace it with a space, leaving the follower first",
                    excerpt(arrow)
                ));
            }
            if !self.table.header.is_empty() && found > self.table.header.len() {
                self.table.check_width(row)?;
            }
        }
        Ok(Follow {
            line: row.line,
            follower: ids::from_cell("follower", row.cell(follower))?,
            followee: ids::from_cell("followee", row.cell(followee))?,
            reposts: self.reposts.and_then(|at| boolean(row.cell(at).value())),
        })
    }

    fn next_follow(&mut self) -> Result<Option<Follow>, BadLine> {
        while let Some(row) = self.table.next().transpose()? {
            self.last_line = row.line;
            let follow = self.read(&row).map_err(|cause| BadLine::new(row.line, cause))?;
            if follow.follower == follow.followee {
                self.self_follows += 1;
                continue;
            }
            if self.mutual {
                let (follower, followee) = (follow.followee.clone(), follow.follower.clone());
                self.follow_back = Some(Follow { follower, followee, ..follow });
            }
            return Ok(Some(follow));
        }
        let whole = self.matrix.take().map_or(Ok(()), |matrix| matrix.check_count(self.table.counts.rows));
        whole.map(|()| None).map_err(|cause| BadLine::new(self.last_line + 1, cause))
    }
}

impl Iterator for FollowFile {
    type Item = Result<Follow, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        self.follow_back.take().map(Ok).or_else(|| self.next_follow().transpose())
    }
}

fn json_table(lines: Lines, first: &Line, options: &TableOptions) -> Result<(Table, Columns)> {
    let format =
        if first.text.trim_start().starts_with('[') { Format::JsonLists } else { Format::JsonObjects };
    let mut table = Table::new(lines, format, Vec::new(), options);
    table.survey()?;
    let columns =
        if format == Format::JsonLists { Some(Columns::FIRST_TWO) } else { names::known(table.names()) };
    let keys = excerpt(&table.header.join(", "));
    Ok((
        table,
        columns.ok_or_else(|| first.bad(format!("expected the keys follower and followee, not {keys}")))?,
    ))
}

fn separated_table(
    mut lines: Lines,
    head: &[Line],
    layout: &Layout,
    options: &TableOptions,
) -> Result<Table> {
    let Layout { separator, columns, preamble, .. } = *layout;
    ids::check_not_floats(head, separator, preamble, &[columns.follower, columns.followee])?;
    let format = Format::Separated(separator, layout.check_rows(head)?);
    lines.skip_through(preamble);
    let header = layout.header.iter().map(|name| name.value().to_owned()).collect();
    let mut table = Table::new(lines, format, header, options);
    // A list of bare pairs has nothing to settle, and is read only once.
    let is_pair = |line: &Line| line.is_comment() || separator.sample(line).len() <= 2;
    let has_flags = !options.filters.is_empty() || !options.ignore.is_empty();
    if has_flags || matches!(separator, Separator::Tab | Separator::Pipe) || !head.iter().all(is_pair) {
        table.survey()?;
    }
    Ok(table)
}
