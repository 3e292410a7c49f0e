//! Finds the header of a table of posts, and reads its rows.

use fanline_model::{Json, NewPost};

use super::{
    names::{FIELDS, assign, candidates, unused},
    object,
};
use crate::{
    BadLine, Separator, excerpt, ids,
    lines::Line,
    plain_name,
    table::{Cell, check_ids, is_decoration},
    time,
};

/// The most lines that may stand above the header.
const TITLE_LINES: usize = 10;

pub struct Columns {
    pub separator: Separator,
    pub line: u64,
    pub header: Vec<Cell>,
    /// The column of each of [`FIELDS`].
    fields: [Option<usize>; FIELDS.len()],
    /// The header has spaces around its names, so those around a text are not part of it either.
    padded: bool,
    /// Lines above the header that are taken for its title.
    titles: Vec<u64>,
}

impl Columns {
    /// `None` if the file has no rows.
    pub fn find(head: &[Line], given: Option<Separator>) -> Result<Option<Columns>, BadLine> {
        let lines: Vec<&Line> =
            head.iter().filter(|line| !line.is_comment() && !is_decoration(line)).collect();
        let Some(first) = lines.first() else { return Ok(None) };
        let separators = Separator::ALL.into_iter().filter(|it| given.is_none_or(|given| given == *it));
        let top = &lines[..lines.len().min(TITLE_LINES + 1)];
        let mut splits =
            separators.flat_map(|it| top.iter().map(move |line| (it, line.number, it.sample(line))));
        let is_header = |cells: &[Cell]| {
            let named = |field| !candidates(field, cells).is_empty();
            named(0) && (1..FIELDS.len()).any(named)
        };
        let (separator, line, header) = splits.find(|split| is_header(&split.2)).ok_or_else(|| {
            let found = excerpt(&first.text);
            first.bad(format!("expected a header with an author column and others such as text, not {found}"))
        })?;
        let fields = assign(&header).map_err(|cause| BadLine::new(line, cause))?;
        let [author, id, .., repost_of] = fields;
        check_ids(head, separator, line, &Vec::from_iter([author, id, repost_of].into_iter().flatten()))?;
        let padded = header.iter().any(|name| name.untrimmed().starts_with(' '));
        let above = Vec::from_iter(top.iter().copied().filter(|it| it.number < line));
        let titles = above.iter().map(|it| it.number).collect();
        let columns = Columns { separator, line, header, fields, padded, titles };
        match above.iter().find(|it| columns.is_row_above(it, head)) {
            Some(row) => Err(row.bad(format!(
                "this looks like a post, but the header is below it, on line {line}; \
                 move the header to the top, or put # before this line if it is a title"
            ))),
            None => Ok(Some(columns)),
        }
    }

    /// Whether a line above the header is a post, as against a title.
    fn is_row_above(&self, line: &Line, head: &[Line]) -> bool {
        let mut below = head.iter().filter(|it| it.number > line.number).cloned().map(Ok);
        let cells = self.separator.split(line, &mut below).unwrap_or_default();
        let filled = |cells: &[Cell]| cells.iter().filter(|cell| !cell.is_empty()).count();
        let has_content = |post: NewPost| post.text.is_some() || post.repost_of.is_some();
        let is_full = self.fits(&cells) && filled(&cells) == filled(&self.header);
        // `Exported,2026-01-31` has two cells too, and only a gap tells it from a post.
        let is_set_apart =
            head.iter().any(|it| (line.number..self.line).contains(&it.number) && is_decoration(it));
        (is_full || self.read(&cells).is_ok_and(has_content)) && (filled(&cells) > 2 || !is_set_apart)
    }

    pub fn describe(&self) -> String {
        let name = |at: usize| self.header[at].value();
        let used = FIELDS.iter().zip(self.fields).filter_map(|((field, _), at)| match name(at?) {
            name if plain_name(name) == plain_name(field) => Some(field.to_string()),
            name => Some(format!("{} as {field}", excerpt(name))),
        });
        let used = used.collect::<Vec<_>>().join(", ");
        let titles: String = self.titles.iter().map(|line| format!(", title on line {line}")).collect();
        let read =
            format!("separated by {}, header on line {}{titles}; columns {used}", self.separator, self.line);
        let ignored: Vec<String> = unused(&self.header, &self.fields).map(excerpt).collect();
        if ignored.is_empty() { read } else { format!("{read}; ignoring {}", ignored.join(", ")) }
    }

    /// Whether a row has the header's columns. One that has not may hold a separator outside quotes.
    pub fn fits(&self, cells: &[Cell]) -> bool {
        let named = self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        cells.len() >= named && cells.iter().skip(self.header.len()).all(Cell::is_empty)
    }

    pub fn read(&self, cells: &[Cell]) -> Result<NewPost, String> {
        if !self.fits(cells) {
            let (found, wanted, separator) = (cells.len(), self.header.len(), self.separator);
            return Err(format!(
                "the header has {wanted} columns and this row {found}; a text with {separator} or line breaks needs quotes"
            ));
        }
        let [author, id, text, kind, data, created_at, audience, repost_of] =
            self.fields.map(|at| at.map(|at| &cells[at]).filter(|cell| !cell.is_empty()));
        // Database tools write NULL. It can be a text, but none of these.
        let [id, kind, data, created_at, audience, repost_of] =
            [id, kind, data, created_at, audience, repost_of].map(|cell| cell.filter(|it| !it.is_null()));
        let within = |field: &'static str| move |cause| format!("{field}: {cause}");
        let data = data.map(|cell| Json::parse(cell.value()).map_err(within("data: expected JSON")));
        Ok(NewPost {
            author: ids::from_cell("author", author.unwrap_or(&Cell::default()))?,
            id: id.map(|cell| ids::from_cell("id", cell)).transpose()?,
            text: text.map(|cell| if self.padded { cell.value() } else { cell.untrimmed() }.to_owned()),
            kind: kind.map(|cell| cell.value().to_owned()),
            data: data.transpose()?.unwrap_or_default(),
            created_at: created_at
                .map(|cell| time::parse(cell.value()).map_err(within("created_at")))
                .transpose()?,
            audience: audience.map(|cell| object::audience(cell.value())).transpose()?,
            repost_of: repost_of.map(|cell| ids::from_cell("repost_of", cell)).transpose()?,
        })
    }
}
