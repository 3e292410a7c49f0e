//! Splits lines into cells.
//!
//! The usual CSV parsers forgive a quote that is never closed, by taking the rows after it as one cell.
//! An import must not lose rows quietly, so this one refuses.

use std::fmt;

use crate::{
    BadLine,
    cell::{Cell, Spelling, is_integer},
    lines::{LINE_BYTES, Line},
};

/// The most lines that may stand above a header.
pub const TITLE_LINES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Separator {
    Tab,
    Semicolon,
    Comma,
    Pipe,
    /// Any run of spaces and tabs
    Spaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Quoting {
    /// In double quotes, as spreadsheets write
    Csv,
    /// As \t, \n and \\, as PostgreSQL's COPY and mysql write
    Backslash,
    /// Not at all: quotes and backslashes are text
    None,
}

impl Separator {
    /// Those least likely to be part of a value come first.
    pub const ALL: [Separator; 5] =
        [Separator::Tab, Separator::Semicolon, Separator::Comma, Separator::Pipe, Separator::Spaces];

    pub fn matches(self, character: char) -> bool {
        match self {
            Separator::Tab => character == '\t',
            Separator::Semicolon => character == ';',
            Separator::Comma => character == ',',
            Separator::Pipe => character == '|',
            Separator::Spaces => character == ' ' || character == '\t',
        }
    }

    /// The cells of the row that begins on `first`. A cell may take further lines from `more`.
    pub fn split(
        self,
        quoting: Quoting,
        first: &Line,
        more: &mut impl Iterator<Item = Result<Line, BadLine>>,
    ) -> Result<Vec<Cell>, BadLine> {
        match quoting {
            Quoting::Csv => self.split_quoted(first, more),
            Quoting::Backslash => self.split_escaped(first, more),
            Quoting::None => {
                let cells = first.text.split(|it| self.matches(it));
                Ok(cells
                    .filter(|text| self != Separator::Spaces || !text.is_empty())
                    .map(Cell::bare)
                    .collect())
            }
        }
    }

    fn split_escaped(
        self,
        first: &Line,
        more: &mut impl Iterator<Item = Result<Line, BadLine>>,
    ) -> Result<Vec<Cell>, BadLine> {
        let mut row = first.text.clone();
        // MySQL's INTO OUTFILE puts a backslash before a real line break.
        while row.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            let next = more.next().transpose()?.filter(|next| row.len() + next.text.len() < LINE_BYTES);
            let next = next.ok_or_else(|| first.bad("the row ends in a backslash that escapes nothing"))?;
            row.extend([next.after, &next.text]);
        }
        let (mut cells, mut cell) = (Vec::new(), Cell::bare(""));
        let mut characters = row.chars().peekable();
        while let Some(character) = characters.next() {
            if self.matches(character) {
                cells.push(std::mem::replace(&mut cell, Cell::bare("")));
                continue;
            }
            let escaped = if character == '\\' { characters.next() } else { None };
            match escaped {
                Some('N') if cell.text.is_empty() && characters.peek().is_none_or(|it| self.matches(*it)) => {
                    cell.spelling = Spelling::Null;
                }
                _ => cell.text.push(escaped.map_or(character, unescape)),
            }
        }
        cells.push(cell);
        Ok(cells)
    }

    fn split_quoted(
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
                    cells.push(Cell::bare(start));
                    return Ok(cells);
                }
                rest = start;
            }
            if let Some(mut inside) = start.strip_prefix('"').filter(|it| !self.quote_is_text(it)) {
                let mut text = String::new();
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
                };
                cells.push(Cell::new(text, Spelling::Quoted));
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
                cells.push(Cell::bare(text));
                rest = after;
            }
            match rest.get(1..) {
                Some(after_separator) => rest = after_separator,
                None => return Ok(cells),
            }
        }
    }

    /// Most programs that write tabs or pipes quote nothing, so `"Hello" she said` is then a cell as it stands.
    fn quote_is_text(self, inside: &str) -> bool {
        let goes_on =
            |after: &str| !after.split(|it| self.matches(it)).next().unwrap_or_default().trim().is_empty();
        matches!(self, Separator::Tab | Separator::Pipe)
            && unquote(inside, &mut String::new()).is_some_and(goes_on)
    }

    pub fn count(self, text: &str) -> usize {
        text.matches(|it| self.matches(it)).count()
    }

    /// The cells of one line by itself; none if its quotes do not suit this separator.
    pub fn sample(self, line: &Line) -> Vec<Cell> {
        self.split_quoted(line, &mut std::iter::empty()).unwrap_or_default()
    }
}

fn unescape(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'v' => '\u{b}',
        'f' => '\u{c}',
        '0' => '\0',
        other => other,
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

/// Whether a line only draws or spaces a table: `,,,` or `----+----`, Excel's `sep=;` or psql's `(3 rows)`.
pub fn is_decoration(line: &Line) -> bool {
    let only = |characters: &str| line.text.chars().all(|it| it.is_whitespace() || characters.contains(it));
    only(",;|\"")
        || (only("-+|:=") && line.text.contains("---"))
        || line.text == "\\."
        || is_separator_hint(line)
        || is_row_count(line)
}

/// As psql, sqlcmd and mysql end a result.
fn is_row_count(line: &Line) -> bool {
    let Some((count, words)) = line.text.trim().split_once(" row") else { return false };
    let words = words.strip_prefix('s').unwrap_or(words);
    match count.strip_prefix('(') {
        Some(count) => is_integer(count) && matches!(words, ")" | " affected)"),
        None => is_integer(count) && words.starts_with(" in set (") && words.ends_with(" sec)"),
    }
}

fn is_separator_hint(line: &Line) -> bool {
    line.number == 1 && line.text.trim_matches('"').strip_prefix("sep=").is_some_and(|rest| rest.len() == 1)
}
