//! Streaming readers of files of follows, posts and engagements, as people really save them.
//!
//! A reader settles the file's layout from its first lines, surveys the rest for anything that could change
//! the reading, and then holds one row at a time. What is ambiguous is refused with its cause.
//! docs/import.md has the rules.

mod cell;
mod engagements;
mod follows;
mod ids;
mod json;
mod lines;
mod names;
mod posts;
mod source;
mod split;
mod table;
#[cfg(test)]
mod tests;
mod time;

use std::fmt;

pub use engagements::{Engagement, EngagementFile, EngagementOptions};
pub use follows::{Follow, FollowFile, FollowOptions};
pub use posts::{PostFile, PostOptions, PostRow};
pub use source::{BytesRead, Source};
pub use table::{Counts, TableOptions};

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
