//! Streaming readers of follow files and post files, as people really save them.
//!
//! A reader settles the file's layout from its first lines, and then holds one row at a time. What is
//! ambiguous is refused with its line and cause. docs/import.md has the rules.

mod follows;
mod ids;
mod json;
mod lines;
mod posts;
mod source;
mod table;
mod time;

use std::fmt;

pub use follows::{Follow, FollowFile, FollowOptions};
pub use posts::{PostFile, PostRow};
pub use source::{BytesRead, Source};
pub use table::Separator;

/// Why a line cannot be read. A reader can go on to the rows after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadLine {
    /// Counted from 1, as an editor does.
    pub line: u64,
    pub cause: String,
}

impl BadLine {
    pub fn new(line: u64, cause: impl Into<String>) -> BadLine {
        BadLine { line, cause: cause.into() }
    }
}

impl fmt::Display for BadLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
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

/// A column's name without its letter case and punctuation: `Created At` and `created_at` are the same.
fn plain_name(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
