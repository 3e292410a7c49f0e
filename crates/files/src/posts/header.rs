//! Finds the header of a table of posts.

use super::names::Field;
use crate::{
    BadLine,
    cell::Cell,
    excerpt,
    lines::Line,
    split::{Quoting, Separator, TITLE_LINES, is_decoration},
};

pub struct Header {
    pub separator: Separator,
    pub line: u64,
    pub names: Vec<String>,
    /// It has spaces around its names, so those around a text are not part of that either.
    pub padded: bool,
    /// Lines above it that are taken for a title.
    pub titles: Vec<u64>,
}

impl Header {
    /// `None` if the file has no rows.
    pub fn find(head: &[Line], given: Option<Separator>) -> Result<Option<Header>, BadLine> {
        let lines = head.iter().filter(|line| !line.is_comment() && !is_decoration(line));
        let top: Vec<&Line> = lines.take(TITLE_LINES + 1).collect();
        let Some(first) = top.first() else { return Ok(None) };
        let separators = Separator::ALL.into_iter().filter(|it| given.is_none_or(|given| given == *it));
        let mut headers =
            separators.flat_map(|separator| top.iter().map(move |line| Header::at(line, separator)));
        let mut header = headers.find(Header::names_fields).ok_or_else(|| {
            let found = excerpt(&first.text);
            first.bad(format!("expected a header with an author column and others such as text, not {found}"))
        })?;
        for line in top.iter().filter(|line| line.number < header.line) {
            if header.is_row_above(line, head) {
                return Err(line.bad(format!(
                    "this looks like a post, but the header is below it, on line {}; \
                     move the header to the top, or put # before this line if it is a title",
                    header.line
                )));
            }
            header.titles.push(line.number);
        }
        Ok(Some(header))
    }

    fn at(line: &Line, separator: Separator) -> Header {
        let cells = separator.sample(line);
        let names = cells.iter().map(|cell| cell.value().to_owned()).collect();
        let padded = cells.iter().any(|cell| cell.text.starts_with(' '));
        Header { separator, line: line.number, names, padded, titles: Vec::new() }
    }

    fn columns(&self, field: Field) -> Vec<usize> {
        field.candidates(&Vec::from_iter(self.names.iter().map(String::as_str)))
    }

    fn names_fields(&self) -> bool {
        let is_named = |field: &Field| !self.columns(*field).is_empty();
        is_named(&Field::Author) && Field::ALL.into_iter().filter(is_named).count() > 1
    }

    /// Whether a line above the header is a post, as against a title.
    fn is_row_above(&self, line: &Line, head: &[Line]) -> bool {
        let mut below = head.iter().filter(|other| other.number > line.number).cloned().map(Ok);
        let cells = self.separator.split(Quoting::Csv, line, &mut below).unwrap_or_default();
        let filled = cells.iter().filter_map(Cell::filled).count();
        let named = self.names.iter().filter(|name| !name.is_empty()).count();
        let has =
            |field| self.columns(field).iter().any(|at| cells.get(*at).is_some_and(|it| !it.is_empty()));
        let is_post = filled == named || (has(Field::Author) && (has(Field::Text) || has(Field::RepostOf)));
        // `Exported,2026-01-31` has two cells too, and only a gap tells it from a post.
        let is_set_apart =
            head.iter().any(|other| (line.number..self.line).contains(&other.number) && is_decoration(other));
        (named..=self.names.len()).contains(&cells.len()) && is_post && (filled > 2 || !is_set_apart)
    }
}
