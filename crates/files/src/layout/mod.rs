//! Settles from a file's first lines what separates its columns, and where its header and its rows begin.

mod edge_list;
pub mod matrix;
mod separator;

pub use separator::arrow;
use separator::has_numbers;

use crate::{
    BadLine,
    cell::Cell,
    columns::{self, pairs},
    excerpt,
    kind::{Holds, Kind},
    lines::Line,
    options::Options,
    rejects,
    split::{Quoting, Separator, TITLE_LINES, is_decoration},
};

pub struct Layout {
    pub separator: Separator,
    /// Empty if there is none.
    pub header: Vec<Cell>,
    /// The columns of a pair's users, where no names say which they are.
    pub ends: Option<[usize; 2]>,
    /// Lines above the table that are taken for its title.
    pub titles: Vec<u64>,
    /// The last line before the rows.
    pub preamble: u64,
    /// The first rows.
    pub rows: Vec<Vec<Cell>>,
    pub is_of_rejects: bool,
}

/// The first lines of a file, split one way.
struct Sample<'a> {
    separator: Separator,
    head: &'a [Line],
    /// Those that are not comments or decoration.
    lines: Vec<&'a Line>,
    rows: Vec<Vec<Cell>>,
}

/// `None` if the file has no rows.
pub fn find(head: &[Line], kind: Kind, options: &Options) -> Result<Option<Layout>, BadLine> {
    let mut samples = Vec::from_iter(Separator::ALL.map(|separator| Sample::new(separator, head)));
    let Some(&first) = samples[0].lines.first() else { return Ok(None) };
    // Whatever the flags say of the file that these rows came from.
    if let Some(sample) = samples.iter().find(|sample| rejects::is_header(&sample.rows[0])) {
        let Layout { header, rows, .. } = sample.below_header(0);
        let (header, rows) = (rejects::restore(header), rows.into_iter().map(rejects::restore).collect());
        return Ok(Some(Layout { header, rows, is_of_rejects: true, ..sample.below_header(0) }));
    }
    samples.retain(|sample| options.separator.is_none_or(|given| given == sample.separator));
    let headers =
        samples.iter().flat_map(|sample| sample.headers(kind, options).map(move |found| (sample, found)));
    let best = headers.filter(|_| !options.no_header).min_by_key(|(_, (_, fit))| std::cmp::Reverse(*fit));
    if let Some((sample, (at, _))) = best {
        sample.check_header(at, kind, options)?;
        // With one column, nothing shows the separator.
        let is_lone = sample.rows[at].len() == 1 && options.separator.is_none();
        return Ok(Some(if is_lone {
            Sample::new(Separator::Comma, head).below_header(at)
        } else {
            sample.below_header(at)
        }));
    }

    let separator = options.separator.map_or_else(|| separator::find(&samples[0].lines), Ok);
    let given = kind.fields()[..2].iter().filter(|field| options.gives(field.name)).count();
    if kind == Kind::Follows && given == 0 {
        return Sample::new(separator?, head).edge_list(options).map(Some);
    }
    let sample = Sample::new(separator.unwrap_or(Separator::Comma), head);
    let is_list = kind.is_pair() && given == 1 && sample.rows[0].len() == 1;
    let is_plain_id = |cell: &Cell| cell.value().contains('@') || !cell.value().contains(char::is_alphabetic);
    let is_clear = options.header || options.no_header || (is_list && is_plain_id(&sample.rows[0][0]));
    if !is_clear {
        let keys = kind
            .fields()
            .iter()
            .filter(|field| field.holds == Holds::Key && options.constant(field.name).is_none());
        return Err(first.bad(format!(
            "expected a header that names {}, not {}; say which column is which with --map FIELD=COLUMN, \
             and pass --no-header if this is a row",
            Vec::from_iter(keys.map(|field| field.name)).join(" and "),
            excerpt(&first.text)
        )));
    }
    let layout = if options.header { sample.below_header(0) } else { sample.starting_at(0) };
    let ends = if is_list { Some([0, 0]) } else { Some([0, 1]).filter(|_| kind.is_pair() && given == 0) };
    Ok(Some(Layout { ends, ..layout }))
}

impl Layout {
    pub fn describe(&self) -> String {
        let header = if self.header.is_empty() {
            "no header".into()
        } else {
            format!("header on line {}", self.preamble)
        };
        let titles: String = self.titles.iter().map(|line| format!(", title on line {line}")).collect();
        format!(", {header}{titles}")
    }
}

impl<'a> Sample<'a> {
    fn new(separator: Separator, head: &'a [Line]) -> Sample<'a> {
        let lines = Vec::from_iter(head.iter().filter(|line| !line.is_comment() && !is_decoration(line)));
        Sample { separator, head, rows: lines.iter().map(|line| separator.sample(line)).collect(), lines }
    }

    fn starting_at(&self, at: usize) -> Layout {
        Layout {
            separator: self.separator,
            header: Vec::new(),
            ends: None,
            titles: self.lines[..at].iter().map(|line| line.number).collect(),
            preamble: self.lines[at].number - 1,
            rows: self.rows[at..].to_vec(),
            is_of_rejects: false,
        }
    }

    fn below_header(&self, at: usize) -> Layout {
        let mut layout = Layout { preamble: self.lines[at].number, ..self.starting_at(at) };
        layout.header = layout.rows.remove(0);
        layout
    }

    fn names(&self, at: usize) -> Vec<&str> {
        self.rows[at].iter().map(Cell::value).collect()
    }

    /// The fields that a line names, with their columns.
    fn named(&self, at: usize, kind: Kind, options: &Options) -> Vec<(&'static str, usize)> {
        let found = kind.fields().iter().zip(columns::candidates(kind, &self.names(at), options));
        found.filter_map(|(field, columns)| Some((field.name, *columns.first()?))).collect()
    }

    /// The lines that name every field that is needed, each with how well it does.
    fn headers(&self, kind: Kind, options: &Options) -> impl Iterator<Item = (usize, (usize, bool))> {
        (0..self.rows.len().min(TITLE_LINES + 1)).filter_map(move |at| {
            let (named, below) = (self.named(at, kind, options), &self.rows[at + 1..]);
            let has = |name: &str| {
                options.constant(name).is_some() || named.iter().any(|(field, _)| *field == name)
            };
            let by_number =
                |field: &str| options.mapped(field).is_some_and(|name| name.parse::<usize>().is_ok());
            let by_name = named.iter().filter(|(field, _)| !by_number(field)).count();
            // Split at its spaces, "Follows from May to June" has known names too.
            let fits = self.separator != Separator::Spaces
                || (self.rows[at].len() == 2 && by_name == 2)
                || below
                    .iter()
                    .any(|row| named.iter().all(|(_, column)| *column < row.len()) && row.len() > 1)
                || (below.is_empty() && by_name > 1);
            let is_split = self.rows[at].len() > 1 && self.separator != Separator::Spaces;
            (by_name > 0 && fits && columns::missing(kind, has).is_none())
                .then_some((at, (by_name.min(2), is_split)))
        })
    }

    fn check_header(&self, header: usize, kind: Kind, options: &Options) -> Result<(), BadLine> {
        let named = self.named(header, kind, options);
        if let Some(at) =
            (0..header).find(|at| !options.header && self.is_row_above(*at, header, kind, &named))
        {
            return Err(self.lines[at].bad(format!(
                "this looks like a row, but the header is below it, on line {}; move the header to the top, \
                 pass --header to leave out what is above it, or --no-header if it is a row too",
                self.lines[header].number
            )));
        }
        match named[..] {
            [("follower", one), ("followee", other), ..] if options.map.is_empty() => {
                pairs::check(&self.names(header), [one, other]).map_err(|cause| self.lines[header].bad(cause))
            }
            _ => Ok(()),
        }
    }

    /// As against a title. `Exported,2026-01-31` has two cells too, and only a gap tells it from a row.
    fn is_row_above(&self, at: usize, header: usize, kind: Kind, named: &[(&str, usize)]) -> bool {
        let mut below = self.head.iter().filter(|line| line.number > self.lines[at].number).cloned().map(Ok);
        let cells = self.separator.split(Quoting::Csv, self.lines[at], &mut below).unwrap_or_default();
        let is_filled = |column: usize| cells.get(column).is_some_and(|cell| !cell.is_empty());
        let lacks = |name: &str| named.iter().any(|(field, column)| *field == name && !is_filled(*column));
        let width = self.rows[header].iter().filter(|name| !name.is_empty()).count();
        let is_set_apart = (at..header).any(|at| self.has_gap_below(at));
        let is_full = cells.iter().filter_map(Cell::filled).count() > 2 || !(lacks("text") || is_set_apart);
        let has_keys = columns::missing(kind, |name| name != "comment" && !lacks(name)).is_none();
        has_numbers(&cells)
            || ((width..=self.rows[header].len()).contains(&cells.len()) && has_keys && is_full)
    }

    fn has_gap_below(&self, at: usize) -> bool {
        self.lines[at + 1].number > self.lines[at].number + 1
    }
}
