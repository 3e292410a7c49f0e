//! Splits lines into cells.
//!
//! The usual CSV parsers forgive a quote that is never closed, by taking the rows after it as one cell.
//! An import must not lose rows quietly, so this one refuses.

use std::fmt;

use super::{
    BadLine, ids,
    lines::{LINE_BYTES, Line},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Separator {
    Tab,
    Semicolon,
    Comma,
    Pipe,
    /// Any run of spaces and tabs
    Spaces,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    text: String,
    quoted: bool,
}

impl Cell {
    /// Without the white space around it, unless that is inside quotes.
    pub fn value(&self) -> &str {
        // Files joined with `cat` have a byte-order mark where each one began.
        if self.quoted { &self.text } else { self.text.trim_start_matches('\u{feff}').trim() }
    }

    pub fn is_quoted(&self) -> bool {
        self.quoted
    }

    pub fn untrimmed(&self) -> &str {
        &self.text
    }

    /// How database tools show that there is no value. In quotes it is a word like any other.
    pub fn is_null(&self) -> bool {
        !self.quoted && self.value() == "NULL"
    }

    /// `\N` is how PostgreSQL and MySQL write NULL.
    pub fn is_empty(&self) -> bool {
        self.value().is_empty() || (!self.quoted && self.value() == "\\N")
    }
}

impl Separator {
    /// Those least likely to be part of a value come first.
    pub const ALL: [Separator; 5] =
        [Separator::Tab, Separator::Semicolon, Separator::Comma, Separator::Pipe, Separator::Spaces];

    fn matches(self, character: char) -> bool {
        match self {
            Separator::Tab => character == '\t',
            Separator::Semicolon => character == ';',
            Separator::Comma => character == ',',
            Separator::Pipe => character == '|',
            Separator::Spaces => character == ' ' || character == '\t',
        }
    }

    /// The cells of the row that begins on `first`. A quoted cell may take further lines from `more`.
    pub fn split(
        self,
        first: &Line,
        more: &mut impl Iterator<Item = Result<Line, BadLine>>,
    ) -> Result<Vec<Cell>, BadLine> {
        let spaces = self == Separator::Spaces;
        let padding = |it: char| (it == ' ' || it == '\t') && (spaces || !self.matches(it));
        let (mut cells, mut bytes) = (Vec::new(), first.text.len());
        let mut continued;
        let mut rest = first.text.as_str();
        loop {
            let start = rest.trim_start_matches(padding);
            if spaces {
                if start.is_empty() {
                    return Ok(cells);
                }
                // NetworkX ends a row with a dictionary.
                if cells.len() >= 2 && start.starts_with('{') {
                    cells.push(Cell { text: start.into(), quoted: false });
                    return Ok(cells);
                }
                rest = start;
            }
            if let Some(mut inside) = start.strip_prefix('"').filter(|it| !self.quote_is_text(it)) {
                let mut text = String::new();
                let mut on_last_line = 0;
                rest = loop {
                    if let Some(after) = unquote(inside, &mut text) {
                        break after;
                    }
                    let next = more.next().transpose()?.filter(|next| bytes + next.text.len() < LINE_BYTES);
                    let unclosed =
                        || first.bad(format!("the quote in column {} is never closed", cells.len() + 1));
                    continued = next.ok_or_else(unclosed)?;
                    bytes += continued.text.len() + 1;
                    text.push_str(continued.after);
                    inside = &continued.text;
                    on_last_line = self.count(inside);
                };
                if self.may_join_rows(first, &text, on_last_line) {
                    return Err(first.bad(format!(
                        "the quote in column {} may be part of a text, or join the rows below into one; \
                         export the file as CSV with commas, or as JSON Lines",
                        cells.len() + 1
                    )));
                }
                cells.push(Cell { text, quoted: true });
                if !spaces {
                    rest = rest.trim_start_matches(padding);
                }
                if rest.starts_with(|it| !self.matches(it)) {
                    return Err(first.bad(format!(
                        "column {} has a stray or unclosed quote; inside quotes, write one as \"\"",
                        cells.len()
                    )));
                }
            } else {
                let (text, after) = rest.split_at(rest.find(|it| self.matches(it)).unwrap_or(rest.len()));
                cells.push(Cell { text: text.into(), quoted: false });
                rest = after;
            }
            match rest.get(1..) {
                Some(after_separator) => rest = after_separator,
                None => return Ok(cells),
            }
        }
    }

    /// Most programs that write tabs quote nothing, so `"Hello" she said` is then a cell as it stands.
    fn quote_is_text(self, inside: &str) -> bool {
        let goes_on = |after: &str| !after.split('\t').next().unwrap_or_default().trim().is_empty();
        self == Separator::Tab && unquote(inside, &mut String::new()).is_some_and(goes_on)
    }

    /// Tabs and pipes are often written with no quoting. Then `"open` and, rows later, `5 foot 3"` enclose
    /// what looks like one cell, but its first and last lines each have the separators of a whole row.
    fn may_join_rows(self, first: &Line, cell: &str, on_last_line: usize) -> bool {
        matches!(self, Separator::Tab | Separator::Pipe)
            && on_last_line > 0
            && (1..=on_last_line.min(self.count(cell))).contains(&self.count(&first.text))
    }

    fn count(self, text: &str) -> usize {
        text.matches(|it| self.matches(it)).count()
    }

    /// The cells of one line by itself; none if its quotes do not suit this separator.
    pub fn sample(self, line: &Line) -> Vec<Cell> {
        self.split(line, &mut std::iter::empty()).unwrap_or_default()
    }
}

/// Appends up to the closing quote and gives what follows it, or appends everything if there is none.
fn unquote<'a>(mut inside: &'a str, text: &mut String) -> Option<&'a str> {
    while let Some((before, after)) = inside.split_once('"') {
        text.push_str(before);
        let Some(after_pair) = after.strip_prefix('"') else { return Some(after) };
        text.push('"');
        inside = after_pair;
    }
    text.push_str(inside);
    None
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Separator::Tab => "tabs",
            Separator::Semicolon => "semicolons",
            Separator::Comma => "commas",
            Separator::Pipe => "pipes",
            Separator::Spaces => "spaces",
        })
    }
}

/// Refuses a table whose first rows show that its id `columns` were saved as floating point.
pub fn check_ids(
    head: &[Line],
    separator: Separator,
    preamble: u64,
    columns: &[usize],
) -> Result<(), BadLine> {
    let lines = head.iter().filter(|line| line.number > preamble && !line.is_comment());
    let rows: Vec<_> = lines.map(|line| separator.sample(line)).collect();
    let check = |at: &usize| ids::check_not_floats(rows.iter().filter_map(|row| row.get(*at)));
    columns.iter().try_for_each(check).map_err(|cause| BadLine::new(preamble + 1, cause))
}

/// Whether a row holds nothing, or repeats the header as joined files do.
pub fn is_filler(cells: &[Cell], header: &[Cell]) -> bool {
    cells.iter().all(|cell| cell.value().is_empty())
        || cells.iter().map(Cell::value).eq(header.iter().map(Cell::value))
}

/// Whether a line only draws or spaces a table: `,,,` or `----+----`, Excel's `sep=;` or psql's `(3 rows)`.
pub fn is_decoration(line: &Line) -> bool {
    let only = |characters: &str| line.text.chars().all(|it| it.is_whitespace() || characters.contains(it));
    only(",;|\"")
        || (only("-+|:=") && line.text.contains("---"))
        || is_separator_hint(line)
        || is_row_count(line)
}

/// As psql, sqlcmd and mysql end a result.
fn is_row_count(line: &Line) -> bool {
    let Some((count, words)) = line.text.trim().split_once(" row") else { return false };
    let words = words.strip_prefix('s').unwrap_or(words);
    match count.strip_prefix('(') {
        Some(count) => ids::is_integer(count) && matches!(words, ")" | " affected)"),
        None => ids::is_integer(count) && words.starts_with(" in set (") && words.ends_with(" sec)"),
    }
}

fn is_separator_hint(line: &Line) -> bool {
    line.number == 1 && line.text.trim_matches('"').strip_prefix("sep=").is_some_and(|rest| rest.len() == 1)
}
