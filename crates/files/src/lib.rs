//! Streaming readers of the files that Fanline imports, as people really save them.
//!
//! One [`Reader`] serves every [`Kind`] of file. It settles the layout from the first lines, surveys the rest for
//! anything that could change the reading, gives each field a column, and then holds one row at a time. What is
//! ambiguous is refused with its cause. docs/import.md has the rules.

mod audience;
mod cell;
mod columns;
mod ids;
mod item;
mod json;
mod kind;
mod layout;
mod lines;
mod names;
mod options;
mod reader;
mod rejects;
mod source;
mod split;
mod spool;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod time;
mod values;

use std::{fmt, sync::Arc};

pub use item::{Entry, Item};
pub use kind::Kind;
pub use options::Options;
pub use reader::Reader;
pub use rejects::Rejects;
use serde::{Deserialize, Serialize};
pub use source::{BytesRead, Source};
pub use spool::Spool;
pub use stream::StreamExport;
pub use table::Counts;

/// Where a row stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Only where several files are read together.
    pub file: Option<Arc<str>>,
    /// Counted from 1, as an editor does.
    pub line: u64,
    /// The row as a file of [`Rejects`] would hold it. A line that cannot be split into cells has none.
    pub row: Option<String>,
}

/// Why a line cannot be read. A reader can go on to the rows after it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BadLine {
    pub place: Place,
    pub cause: String,
}

impl BadLine {
    pub fn new(line: u64, cause: impl Into<String>) -> BadLine {
        BadLine { place: Place { line, ..Place::default() }, cause: cause.into() }
    }

    fn with_row(self, row: String) -> BadLine {
        BadLine { place: Place { row: Some(row), ..self.place }, ..self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.file.iter().try_for_each(|file| write!(f, " of {file}"))
    }
}

impl fmt::Display for BadLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for BadLine {}

/// The start of a value, quoted and escaped, for a message.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
