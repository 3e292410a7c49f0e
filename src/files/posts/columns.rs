//! Finds the header of a table of posts, and reads its rows.

use super::object;
use crate::{
    files::{
        BadLine, Separator, excerpt, ids,
        lines::Line,
        plain_name,
        table::{Cell, check_ids, is_decoration},
        time,
    },
    model::{Json, NewPost},
};

/// The most lines that may stand above the header.
const TITLE_LINES: usize = 10;

/// Each field of a post, with the other names that its column goes by, the surest first.
const FIELDS: [(&str, &[&[&str]]); 8] = [
    ("author", &[&["authorid"], &["userid", "accountid"], &["user", "username", "account", "screenname"]]),
    ("id", &[&["postid", "tweetid", "statusid"]]),
    ("text", &[&["content", "body", "message", "fulltext", "tweet", "caption"]]),
    ("kind", &[&["type"]]),
    ("data", &[]),
    ("created_at", &[&["created", "postedat", "publishedat"], &["timestamp", "datetime"], &["date", "time"]]),
    ("audience", &[&["visibility", "privacy"]]),
    ("repost_of", &[]),
];

pub struct Columns {
    pub separator: Separator,
    pub line: u64,
    pub header: Vec<Cell>,
    /// The column of each of [`FIELDS`].
    fields: [Option<usize>; FIELDS.len()],
    /// The header has spaces around its names, so those around a text are not part of it either.
    padded: bool,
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
        Ok(Some(Columns { separator, line, header, fields, padded }))
    }

    pub fn describe(&self) -> String {
        let name = |at: usize| self.header[at].value();
        let used = FIELDS.iter().zip(self.fields).filter_map(|((field, _), at)| match name(at?) {
            name if plain_name(name) == plain_name(field) => Some(field.to_string()),
            name => Some(format!("{} as {field}", excerpt(name))),
        });
        let used = used.collect::<Vec<_>>().join(", ");
        let read = format!("separated by {}, header on line {}; columns {used}", self.separator, self.line);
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
        let [id, data, created_at, audience, repost_of] =
            [id, data, created_at, audience, repost_of].map(|cell| cell.filter(|it| it.value() != "NULL"));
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

/// The columns with the surest name that the header has for a field.
fn candidates(field: usize, header: &[Cell]) -> Vec<usize> {
    let (name, others) = FIELDS[field];
    let named = |names: &[&str]| -> Vec<usize> {
        (0..header.len()).filter(|&at| names.contains(&plain_name(header[at].value()).as_str())).collect()
    };
    let mut groups =
        std::iter::once(named(&[&plain_name(name)])).chain(others.iter().map(|names| named(names)));
    groups.find(|columns| !columns.is_empty()).unwrap_or_default()
}

fn unused<'a>(header: &'a [Cell], fields: &'a [Option<usize>]) -> impl Iterator<Item = &'a str> {
    let columns =
        header.iter().enumerate().filter(|(at, name)| !fields.contains(&Some(*at)) && !name.is_empty());
    columns.map(|(_, name)| name.value())
}

/// A post cannot be imported a second time with more fields, so a column that may be one is not ignored.
fn assign(header: &[Cell]) -> Result<[Option<usize>; FIELDS.len()], String> {
    let mut fields = [None; FIELDS.len()];
    for (at, (field, _)) in FIELDS.iter().enumerate() {
        fields[at] = match candidates(at, header)[..] {
            [] => None,
            [column] => Some(column),
            [one, other, ..] => {
                let [one, other] = [one, other].map(|at| excerpt(header[at].value()));
                return Err(format!(
                    "both {one} and {other} could be {field}; give just one column that name"
                ));
            }
        };
    }
    let [_, _, text, _, data, _, _, repost_of] = fields;
    for name in unused(header, &fields) {
        let missing = FIELDS.iter().zip(fields).filter(|(_, at)| at.is_none()).map(|((field, _), _)| *field);
        let misspelt = missing
            .filter(|field| field.len() > 4)
            .find(|field| is_slip(&plain_name(name), &plain_name(field)));
        if let Some(field) = misspelt.or(text.or(data).or(repost_of).is_none().then_some("text")) {
            let name = excerpt(name);
            return Err(format!(
                "the column {name} is unknown and there is no {field}; rename it or remove it"
            ));
        }
    }
    Ok(fields)
}

/// Whether two names differ in at most two neighbouring letters.
fn is_slip(one: &str, other: &str) -> bool {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = one.bytes().zip(other.bytes()).take_while(same).count();
    let end = one.bytes().rev().zip(other.bytes().rev()).take_while(same).count();
    one.len().abs_diff(other.len()) <= 1 && start + end + 2 >= one.len().max(other.len())
}
