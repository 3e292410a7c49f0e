//! Reads a follow file: a table, Matrix Market or JSON Lines.

mod layout;
mod matrix;
mod names;
mod separator;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::Path};

use anyhow::Context;
use fanline_model::Id;
use layout::Layout;
use matrix::Matrix;
use names::Columns;
use separator::arrow;
use serde_json::value::RawValue;

use super::{
    BadLine, Separator, Source, excerpt, ids, json,
    lines::{Line, Lines},
    table,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct FollowOptions {
    /// Each row also means the follow back.
    pub mutual: bool,
    /// Swaps follower and followee.
    pub reverse: bool,
    /// Whether the first row is a header; by default the file decides.
    pub header: Option<bool>,
    pub separator: Option<Separator>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Follow {
    pub line: u64,
    pub follower: Id,
    pub followee: Id,
}

/// The follows of a file, in its order. A mutual row gives two and a self-follow none; repeats are kept.
pub struct FollowFile {
    lines: Lines,
    format: Format,
    matrix: Option<Matrix>,
    options: FollowOptions,
    follow_back: Option<Follow>,
    last_line: u64,
    rows: u64,
    self_follows: u64,
    comments: u64,
}

enum Format {
    Table(Layout),
    /// The keys of the follower and the followee.
    JsonObjects([String; 2]),
    JsonPairs,
}

type JsonObject<'a> = BTreeMap<String, &'a RawValue>;

impl FollowFile {
    /// `-` is standard input.
    pub fn open(path: &Path, options: FollowOptions) -> anyhow::Result<FollowFile> {
        FollowFile::new(Source::open(path)?, options).with_context(|| path.display().to_string())
    }

    pub fn new(source: Source, mut options: FollowOptions) -> anyhow::Result<FollowFile> {
        let mut lines = Lines::new(source);
        let head = lines.head()?;
        let matrix = matrix::find(&head)?;
        let format = if let Some(matrix) = &matrix {
            options.mutual |= matrix.symmetric;
            let (separator, columns, preamble) = (Separator::Spaces, Columns::FIRST_TWO, matrix.size_line);
            Format::Table(Layout { separator, columns, preamble, header: Vec::new(), titles: Vec::new() })
        } else if let Some(row) = json::first_row(&head)? {
            json_format(&row.text).map_err(|cause| row.bad(cause))?
        } else {
            let layout = layout::find(&head, &options)?.context("the file has no rows")?;
            let ids = [layout.columns.follower, layout.columns.followee];
            table::check_ids(&head, layout.separator, layout.preamble, &ids)?;
            Format::Table(layout)
        };
        let last_line = if let Format::Table(layout) = &format { layout.preamble } else { 0 };
        lines.skip_through(last_line);
        let (rows, self_follows, comments) = (0, 0, 0);
        Ok(FollowFile {
            lines,
            format,
            matrix,
            options,
            follow_back: None,
            last_line,
            rows,
            self_follows,
            comments,
        })
    }

    /// How the file is being read, in a line.
    pub fn describe(&self) -> String {
        let mut parts = Vec::from_iter(self.lines.is_gzip().then(|| "gzip".to_owned()));
        let mut sides = match &self.format {
            Format::Table(layout) => {
                parts.push(match (&self.matrix, layout.header.is_empty()) {
                    (Some(_), _) => "Matrix Market".into(),
                    (None, true) => format!("separated by {}, no header", layout.separator),
                    (None, false) => {
                        format!("separated by {}, header on line {}", layout.separator, layout.preamble)
                    }
                });
                parts.extend(layout.titles.iter().map(|line| format!("title on line {line}")));
                [layout.columns.follower, layout.columns.followee].map(|at| match layout.header.get(at) {
                    Some(name) => format!("column {} ({})", at + 1, excerpt(name.value())),
                    None => format!("column {}", at + 1),
                })
            }
            Format::JsonObjects(keys) => {
                parts.push("JSON Lines".into());
                keys.each_ref().map(|key| excerpt(key))
            }
            Format::JsonPairs => {
                parts.push("JSON Lines".into());
                ["the first id".into(), "the second id".into()]
            }
        };
        if self.options.reverse {
            sides.reverse();
        }
        let ([follower, followee], parts) = (sides, parts.join(", "));
        match self.options.mutual {
            true => format!("{parts}; {follower} and {followee} follow each other"),
            false => format!("{parts}; {follower} follows {followee}"),
        }
    }

    /// The self-follows that were left out so far.
    pub fn self_follows(&self) -> u64 {
        self.self_follows
    }

    /// The comment lines met among the rows so far. One may be a row whose first id begins with `#`.
    pub fn comments(&self) -> u64 {
        self.comments
    }

    /// `None` for a line that is no row.
    fn read(&mut self, line: &Line) -> Result<Option<[Id; 2]>, BadLine> {
        if line.is_comment() {
            self.comments += u64::from(self.rows > 0);
            return Ok(None);
        }
        let pair = match &self.format {
            Format::Table(layout) => {
                let cells = layout.separator.split(line, &mut self.lines)?;
                if table::is_filler(&cells, &layout.header) || table::is_decoration(line) {
                    return Ok(None);
                }
                from_cells(layout, &cells)
            }
            _ if json::is_filler(line) => return Ok(None),
            Format::JsonObjects(keys) => json::parse(&line.text).and_then(|row: JsonObject| {
                from_json(keys.each_ref().map(|key| (key.as_str(), row.get(key))))
            }),
            Format::JsonPairs => json::parse(&line.text)
                .and_then(|row: Vec<_>| from_json([("follower", row.first()), ("followee", row.get(1))])),
        };
        self.rows += 1;
        pair.map(Some).map_err(|cause| line.bad(cause))
    }

    fn next_follow(&mut self) -> Result<Option<Follow>, BadLine> {
        while let Some(line) = self.lines.next().transpose()? {
            self.last_line = line.number;
            let Some(mut pair) = self.read(&line)? else { continue };
            if self.options.reverse {
                pair.reverse();
            }
            let ([follower, followee], line) = (pair, line.number);
            if follower == followee {
                self.self_follows += 1;
                continue;
            }
            if self.options.mutual {
                self.follow_back =
                    Some(Follow { line, follower: followee.clone(), followee: follower.clone() });
            }
            return Ok(Some(Follow { line, follower, followee }));
        }
        let whole = self.matrix.take().map_or(Ok(()), |matrix| matrix.check_count(self.rows));
        whole.map(|()| None).map_err(|cause| BadLine::new(self.last_line + 1, cause))
    }
}

impl Iterator for FollowFile {
    type Item = Result<Follow, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        self.follow_back.take().map(Ok).or_else(|| self.next_follow().transpose())
    }
}

fn json_format(first_row: &str) -> Result<Format, String> {
    if first_row.trim_start().starts_with('[') {
        return Ok(Format::JsonPairs);
    }
    let keys: Vec<String> = json::parse::<JsonObject>(first_row)?.into_keys().collect();
    let columns = names::known(keys.iter().map(String::as_str)).ok_or_else(|| {
        format!("expected the keys follower and followee, not {}", excerpt(&keys.join(", ")))
    })?;
    Ok(Format::JsonObjects([columns.follower, columns.followee].map(|at| keys[at].clone())))
}

fn from_cells(layout: &Layout, cells: &[table::Cell]) -> Result<[Id; 2], String> {
    let Layout { columns, separator, .. } = layout;
    let (width, found) = (columns.width(), cells.len());
    if found < width {
        return Err(format!("expected {width} columns separated by {separator}, and found {found}"));
    }
    if let Some(arrow) = [columns.follower, columns.followee].iter().find_map(|&at| arrow(cells, at)) {
        return Err(format!(
            "{} joins two ids and is not one; replace it with a space, leaving the follower first",
            excerpt(arrow)
        ));
    }
    let id = |field, at: usize| ids::from_cell(field, &cells[at]);
    Ok([id("follower", columns.follower)?, id("followee", columns.followee)?])
}

fn from_json(fields: [(&str, Option<&&RawValue>); 2]) -> Result<[Id; 2], String> {
    let [follower, followee] = fields.map(|(key, value)| {
        value.map_or_else(|| Err(format!("{key}: missing")), |it| ids::from_json(key, it))
    });
    Ok([follower?, followee?])
}
