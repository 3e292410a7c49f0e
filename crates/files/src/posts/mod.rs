//! Reads a post file: JSON Lines, or a table with a header.

mod columns;
mod names;
mod object;
#[cfg(test)]
mod tests;

use anyhow::Context;
use columns::Columns;
use fanline_model::{Id, NewPost};
use foldhash::HashMap;

use super::{
    BadLine, Separator, Source, json,
    lines::{Line, Lines},
    table,
};

#[derive(Clone, Debug)]
pub struct PostRow {
    pub line: u64,
    /// Checked, and with an id.
    pub post: NewPost,
}

/// The posts of a file, in its order.
pub struct PostFile {
    lines: Lines,
    /// `None` for JSON Lines.
    columns: Option<Columns>,
    /// How often each content has come without an id.
    occurrences: HashMap<i64, u32>,
}

impl PostFile {
    pub fn new(source: Source, separator: Option<Separator>) -> anyhow::Result<PostFile> {
        let mut lines = Lines::new(source);
        let head = lines.head()?;
        let mut columns = None;
        if json::first_row(&head)?.is_none() {
            let found = Columns::find(&head, separator)?.context("the file has no rows")?;
            lines.skip_through(found.line);
            columns = Some(found);
        }
        Ok(PostFile { lines, columns, occurrences: HashMap::default() })
    }

    /// How the file is being read, in a line.
    pub fn describe(&self) -> String {
        let packing = if self.lines.is_gzip() { "gzip, " } else { "" };
        format!("{packing}{}", self.columns.as_ref().map_or("JSON Lines".into(), Columns::describe))
    }

    /// `None` for a line that is no row.
    fn read(&mut self, line: &Line) -> Result<Option<PostRow>, BadLine> {
        let post = match &self.columns {
            None if json::is_filler(line) => return Ok(None),
            None => object::read(&line.text),
            Some(columns) => {
                let cells = columns.separator.split(line, &mut self.lines)?;
                // A text may begin with a hashtag, so only what is plainly no row can be a comment.
                let remark = cells.len() == 1 && line.is_comment();
                if remark || table::is_filler(&cells, &columns.header) || table::is_decoration(line) {
                    return Ok(None);
                }
                columns.read(&cells)
            }
        };
        let mut post = post.map_err(|cause| line.bad(cause))?;
        post.check().map_err(|error| line.bad(error.detail))?;
        if post.id.is_none() {
            post.id = Some(self.derive_id(&post));
        }
        Ok(Some(PostRow { line: line.number, post }))
    }

    /// Depends on the content and not on the line, so that mending or adding other rows changes no id.
    /// Identical rows are numbered, since each is a post. The time comes first to keep an index compact.
    fn derive_id(&mut self, post: &NewPost) -> Id {
        let (time, content) = (post.created_at.unwrap_or_default().0, post.fingerprint());
        let occurrence = self.occurrences.entry(content).or_default();
        *occurrence += 1;
        Id::trusted(match *occurrence {
            1 => format!("{time:014x}{content:016x}"),
            repeat => format!("{time:014x}{content:016x}-{repeat}"),
        })
    }
}

impl Iterator for PostFile {
    type Item = Result<PostRow, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = self.lines.next()?.and_then(|line| self.read(&line)).transpose() {
                return Some(row);
            }
        }
    }
}
