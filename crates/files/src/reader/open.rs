//! All that is settled and checked before a file's first row is given.

use anyhow::{Context, Result, bail};

use super::{Habits, Reader};
use crate::{
    BadLine, audience,
    cell::{Cell, is_integer},
    columns::{self, Columns},
    ids, json,
    kind::{Holds, Kind},
    layout::{self, Layout, matrix},
    lines::{Line, Lines},
    options::Options,
    source::Source,
    split::{Quoting, Separator},
    table::{Comments, Format, OBJECT, Table},
};

impl Reader {
    pub fn new(source: Source, kind: Kind, options: &Options) -> Result<Reader> {
        columns::check_flags(kind, options)?;
        let mut lines = Lines::new(source)?;
        let head = lines.head()?;
        let matrix = if kind == Kind::Follows { matrix::find(&head)? } else { None };
        let (mut table, layout, ends) = if let Some(matrix) = &matrix {
            lines.skip_through(matrix.size_line);
            let format = Format::Separated(Separator::Spaces, Comments::All);
            (Table::new(lines, format, Vec::new(), options), None, Some([0, 1]))
        } else if let Some(format) = json_format(&head, &lines)? {
            let ends = Some([0, 1]).filter(|_| format == Format::JsonLists && kind.is_pair());
            (Table::new(lines, format, Vec::new(), options), None, ends)
        } else {
            let layout = layout::find(&head, kind, options)?.context("the file has no rows")?;
            let ends = layout.ends;
            (separated_table(lines, &head, &layout, kind, options)?, Some(layout), ends)
        };
        if kind != Kind::Follows || needs_survey(&table, &head, matrix.is_some(), options) {
            table.survey()?;
        }
        let mut columns = Columns::assign(kind, &table, ends, options)?;
        if let ([(one, _), (other, _), ..], true) = (&mut columns.all[..], options.reverse) {
            std::mem::swap(one, other);
        }
        let profile = |field| table.profiles.get(columns.column(field)?);
        let others = table.profiles.iter().enumerate().filter(|(at, _)| columns.column("text") != Some(*at));
        let habits = Habits {
            dates: match (options.dates, columns.column("created_at")) {
                (None, Some(at)) => table.date_order(at)?,
                (given, _) => given,
            },
            pads: layout.iter().flat_map(|layout| &layout.header).any(|name| name.text.starts_with(' ')),
            writes_null: others.into_iter().any(|(_, column)| column.has_null_word),
            zero_is_no_parent: profile("id").is_some_and(|ids| !ids.has_zero),
        };
        let reader = Reader {
            kind,
            table,
            layout,
            columns,
            habits,
            mutual: options.mutual || matrix.as_ref().is_some_and(|matrix| matrix.symmetric),
            with_rows: options.with_rows,
            last_line: matrix.as_ref().map_or(0, |matrix| matrix.size_line),
            matrix,
            ids: Default::default(),
            follow_back: None,
            self_follows: 0,
        };
        reader.check_ids()?;
        reader.check_texts_are_whole()?;
        reader.check_audiences()?;
        Ok(reader)
    }

    fn check_ids(&self) -> Result<(), BadLine> {
        let Some(layout) = &self.layout else { return Ok(()) };
        // The first row may be a header that has no known name.
        let below = &layout.rows[usize::from(layout.header.is_empty() && layout.rows.len() > 1)..];
        for field in self.kind.fields().iter().filter(|field| matches!(field.holds, Holds::Key | Holds::Id)) {
            let Some(at) = self.columns.column(field.name) else { continue };
            let bad = |cause| BadLine::new(layout.preamble + 1, cause);
            ids::check_not_floats(layout.rows.iter().filter_map(|row| row.get(at))).map_err(bad)?;
            let is_no_user = |row: &Vec<Cell>| row.get(at).is_some_and(ids::is_switch_or_time);
            if self.kind.is_pair() && !below.is_empty() && below.iter().all(is_no_user) {
                let (first, example) = (self.kind.fields()[0].name, crate::excerpt(below[0][at].value()));
                return Err(bad(format!(
                    "no column names the {first}: column {} holds values such as {example}, not users; \
                     pass --set {first}=USER if this is one person's list, or name the columns with --map",
                    at + 1
                )));
            }
        }
        Ok(())
    }

    /// With no quotes, the first line of a text in the last column looks like a whole row.
    fn check_texts_are_whole(&self) -> Result<(), BadLine> {
        let (Some(line), Some(text)) = (self.table.first_fragment, self.columns.column("text")) else {
            return Ok(());
        };
        let is_open_to_it = |layout: &Layout| {
            !layout.is_of_rejects && (self.habits.pads || text + 1 == self.table.header.len())
        };
        if !self.layout.as_ref().is_some_and(is_open_to_it) {
            return Ok(());
        }
        Err(BadLine::new(
            line,
            "this may be the rest of the text above it; remove the line, or export the file as CSV",
        ))
    }

    fn check_audiences(&self) -> Result<()> {
        let is_known = |value: &str| matches!(value, "" | OBJECT) || audience::parse(value).is_ok();
        if let Some(at) = self.columns.column("audience").filter(|at| !self.table.profiles[*at].all(is_known))
        {
            let (holds, name) = (self.table.holds(at), self.table.flag(at, ""));
            bail!(
                "{holds}, and an audience is public, followers, friends or a JSON object; pass --where {name}=VALUE \
                 to take only such rows, and --ignore {name} as well to give them the audience in --set audience=…"
            );
        }
        Ok(())
    }
}

fn json_format(head: &[Line], lines: &Lines) -> Result<Option<Format>, BadLine> {
    let first = json::first_row(head)?.or(head.first().filter(|_| lines.is_array()));
    Ok(match first.map(|line| line.text.trim_start().starts_with('[')) {
        Some(true) => Some(Format::JsonLists),
        Some(false) => Some(Format::JsonObjects),
        None => lines.is_array().then_some(Format::JsonObjects),
    })
}

fn separated_table(
    mut lines: Lines,
    head: &[Line],
    layout: &Layout,
    kind: Kind,
    options: &Options,
) -> Result<Table> {
    let width = layout.rows.first().map_or(layout.header.len(), Vec::len);
    let begins_with_number = |row: &Vec<Cell>| row.first().is_some_and(|cell| is_integer(cell.value()));
    let comments = if kind.has("text") {
        Comments::OneCell
    } else if !layout.rows.is_empty() && layout.rows.iter().all(begins_with_number) {
        Comments::All
    } else {
        Comments::UnlikeRows(width)
    };
    // With no header, the first row could be among the opening comments.
    for line in head.iter().filter(|line| layout.header.is_empty() && line.is_comment()) {
        if !comments.covers(line, layout.separator)? && line.number <= layout.preamble {
            bail!(line.bad("this could be a comment or a row; put its first cell in quotes, or remove it"));
        }
    }
    lines.skip_through(layout.preamble);
    let mut header = Vec::from_iter(layout.header.iter().map(|name| name.value().to_owned()));
    if header.is_empty() && kind != Kind::Follows {
        header.resize(width, String::new());
    }
    let quoting = if layout.is_of_rejects { Some(Quoting::Csv) } else { options.quoting };
    let format = Format::Separated(layout.separator, comments);
    let mut table = Table::new(lines, format, header, &Options { quoting, ..options.clone() });
    table.is_of_rejects = layout.is_of_rejects;
    Ok(table)
}

/// A list of bare pairs has nothing to settle, and is read only once.
fn needs_survey(table: &Table, head: &[Line], is_matrix: bool, options: &Options) -> bool {
    let Format::Separated(separator, _) = table.format else { return true };
    let is_pair = |line: &Line| line.is_comment() || separator.sample(line).len() <= 2;
    let flags = options.filters.len() + options.ignore.len() + options.map.len() + options.set.len();
    flags > 0
        || matches!(separator, Separator::Tab | Separator::Pipe)
        || !(is_matrix || head.iter().all(is_pair))
}
