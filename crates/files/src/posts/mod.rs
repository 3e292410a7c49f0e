//! Reads a post file: JSON, or a table with a header.

mod audience;
mod header;
mod names;
#[cfg(test)]
mod tests;
mod topics;

use anyhow::{Context, Result, bail};
use fanline_model::{Id, Json, NewPost};
use foldhash::HashMap;
use header::Header;
use names::{Columns, Field};

use crate::{
    BadLine,
    cell::{Cell, Spelling},
    excerpt, ids, json,
    lines::Lines,
    names::plain_name,
    source::Source,
    table::{Comments, Counts, Format, OBJECT, Row, Table, TableOptions},
    time::{self, DateOrder},
};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct PostOptions {
    #[command(flatten)]
    pub table: TableOptions,

    /// How to read a date such as 01/02/2026 [default: as days above 12 show]
    #[arg(long, value_name = "ORDER")]
    pub dates: Option<DateOrder>,

    /// The column of each post's topics: a JSON list, or names with commas, semicolons or pipes between them
    #[arg(long, value_name = "COLUMN")]
    pub topics: Option<String>,
}

#[derive(Clone, Debug)]
pub struct PostRow {
    pub line: u64,
    /// Checked, and with an id.
    pub post: NewPost,
}

/// The posts of a file, in its order.
pub struct PostFile {
    table: Table,
    /// `None` for JSON.
    header: Option<Header>,
    columns: Columns,
    dates: Option<DateOrder>,
    /// Other columns show that the file's writer spells "no value" as `NULL`.
    writes_null: bool,
    /// How often each content has come without an id.
    occurrences: HashMap<i64, u32>,
}

impl PostFile {
    pub fn new(source: Source, options: &PostOptions) -> Result<PostFile> {
        let mut lines = Lines::new(source)?;
        let head = lines.head()?;
        let (mut table, header) = if lines.is_array() || json::first_row(&head)?.is_some() {
            (Table::new(lines, Format::JsonObjects, Vec::new(), &options.table), None)
        } else {
            let header = Header::find(&head, options.table.separator)?.context("the file has no rows")?;
            lines.skip_through(header.line);
            let format = Format::Separated(header.separator, Comments::OneCell);
            (Table::new(lines, format, header.names.clone(), &options.table), Some(header))
        };
        table.survey()?;
        let columns = Columns::assign(&table, options.topics.as_deref())?;
        let is_text = |at| columns.of(Field::Text) == Some(at);
        let writes_null = table.profiles.iter().enumerate().any(|(at, it)| it.has_null_word && !is_text(at));
        let mut file = PostFile {
            table,
            header,
            columns,
            dates: options.dates,
            writes_null,
            occurrences: HashMap::default(),
        };
        if let Some(Header { separator, line, .. }) = file.header {
            let ids = [Field::Author, Field::Id, Field::RepostOf].map(|field| file.columns.of(field));
            ids::check_not_floats(&head, separator, line, &Vec::from_iter(ids.into_iter().flatten()))?;
        }
        file.check_texts_are_whole()?;
        file.check_who_may_see()?;
        if let (None, Some(at)) = (file.dates, file.columns.of(Field::CreatedAt)) {
            file.dates = file.table.date_order(at)?;
        }
        Ok(file)
    }

    /// With no quotes, the first line of a text in the last column looks like a whole row.
    fn check_texts_are_whole(&self) -> Result<(), BadLine> {
        let (Some(line), Some(header)) = (self.table.first_fragment, &self.header) else { return Ok(()) };
        if !header.padded && self.columns.of(Field::Text) != Some(header.names.len() - 1) {
            return Ok(());
        }
        let cause = "this may be the rest of the text above it; remove the line, or export the file as CSV";
        Err(BadLine::new(line, cause))
    }

    fn check_who_may_see(&self) -> Result<()> {
        // A time or a type is stored, but an empty `published_at` or the type `draft` says more than that.
        let says_more = |field: &Field, at: usize| {
            matches!(field, Field::CreatedAt | Field::Kind) && plain_name(&self.table.header[at]) != "kind"
        };
        let understood =
            Field::ALL.iter().filter_map(|it| self.columns.of(*it).filter(|at| !says_more(it, *at)));
        self.table.check_doubts(&Vec::from_iter(understood))?;
        let is_known = |value: &str| matches!(value, "" | OBJECT) || audience::parse(value).is_ok();
        if let Some(at) =
            self.columns.of(Field::Audience).filter(|at| !self.table.profiles[*at].all(is_known))
        {
            let (holds, name) = (self.table.holds(at), self.table.flag(at, ""));
            bail!(
                "{holds}, and an audience is public, friends or a JSON object; pass --where {name}=VALUE \
                 to take only such rows, and --ignore {name} as well to give them the server's default audience"
            );
        }
        Ok(())
    }

    /// How the file is being read, in a line.
    pub fn describe(&self) -> String {
        let mut said = self.table.describe();
        if let Some(header) = &self.header {
            said += &format!(", header on line {}", header.line);
            said.extend(header.titles.iter().map(|line| format!(", title on line {line}")));
        }
        let used = Field::ALL.into_iter().filter_map(|field| {
            let (name, field) = (&self.table.header[self.columns.of(field)?], field.name());
            Some(if plain_name(name) == plain_name(field) {
                field.into()
            } else {
                format!("{} as {field}", excerpt(name))
            })
        });
        said += &format!("; columns {}", Vec::from_iter(used).join(", "));
        said += match self.dates {
            Some(DateOrder::DayFirst) => "; dates have the day first",
            Some(DateOrder::MonthFirst) => "; dates have the month first",
            None => "",
        };
        let unused =
            Vec::from_iter(self.columns.unused(&self.table).map(|at| excerpt(&self.table.header[at])));
        if unused.is_empty() { said } else { format!("{said}; not storing {}", unused.join(", ")) }
    }

    pub fn counts(&self) -> Counts {
        self.table.counts
    }

    fn read(&mut self, row: &Row) -> Result<NewPost, String> {
        self.table.check_width(row)?;
        let cell = |field| self.columns.of(field).map(|at| row.cell(at));
        let filled = |field| cell(field).filter(|cell| cell.filled().is_some());
        let id = |field: Field| filled(field).map(|cell| ids::from_cell(field.name(), cell)).transpose();
        let within = |field: &'static str| move |cause| format!("{field}: {cause}");
        let data = cell(Field::Data).and_then(|cell| match cell.spelling {
            Spelling::JsonString => Some(Json::parse(&serde_json::Value::from(cell.value()).to_string())),
            _ => cell.filled().map(Json::parse),
        });
        let created_at = filled(Field::CreatedAt).map(|cell| time::parse(cell.value(), self.dates));
        let audience = filled(Field::Audience).map(|cell| audience::parse(cell.value()));
        let topics = filled(Field::Topics).map(|cell| topics::parse(cell.value()));
        let mut post = NewPost {
            topics: topics.transpose().map_err(within("topics"))?.unwrap_or_default(),
            id: id(Field::Id)?,
            text: cell(Field::Text).map_or(Ok(None), |cell| self.text(cell))?,
            kind: filled(Field::Kind).map(|cell| cell.value().to_owned()),
            data: data.transpose().map_err(within("data: expected JSON"))?.unwrap_or_default(),
            created_at: created_at.transpose().map_err(within("created_at"))?,
            audience: audience.transpose().map_err(within("audience"))?,
            repost_of: id(Field::RepostOf)?,
            ..NewPost::by(ids::from_cell("author", cell(Field::Author).unwrap_or(&Cell::default()))?)
        };
        post.check().map_err(|error| error.detail)?;
        if post.id.is_none() {
            post.id = Some(self.derive_id(&post));
        }
        Ok(post)
    }

    fn text(&self, cell: &Cell) -> Result<Option<String>, String> {
        let padded = self.header.as_ref().is_some_and(|header| header.padded);
        Ok(match cell.spelling {
            Spelling::Json => return Err(format!("text: expected a string, not {}", excerpt(&cell.text))),
            Spelling::JsonString => Some(cell.text.clone()),
            _ if cell.is_empty() || (self.writes_null && cell.is_null_word()) => None,
            _ => Some(if padded { cell.value() } else { &cell.text }.to_owned()),
        })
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
        Some(self.table.next()?.and_then(|row| {
            let post = self.read(&row).map_err(|cause| BadLine::new(row.line, cause))?;
            Ok(PostRow { line: row.line, post })
        }))
    }
}
