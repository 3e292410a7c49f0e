//! Settles where a table of follows begins, and which of its columns count.

use super::{
    FollowOptions,
    names::{self, Columns},
    separator::{self, has_numbers},
};
use crate::{
    BadLine,
    cell::{Cell, boolean, is_integer},
    excerpt,
    lines::Line,
    split::{Separator, TITLE_LINES, is_decoration},
    table::Comments,
    time,
};

pub struct Layout {
    pub separator: Separator,
    pub columns: Columns,
    /// Empty if there is none.
    pub header: Vec<Cell>,
    /// Lines above the table that are taken for its title.
    pub titles: Vec<u64>,
    /// The last line before the rows.
    pub preamble: u64,
}

/// The first rows of a file, split one way.
struct Sample<'a> {
    separator: Separator,
    lines: &'a [&'a Line],
    rows: Vec<Vec<Cell>>,
}

/// `None` if the file has no rows.
pub fn find(head: &[Line], options: &FollowOptions) -> Result<Option<Layout>, BadLine> {
    let lines: Vec<&Line> = head.iter().filter(|line| !line.is_comment() && !is_decoration(line)).collect();
    if lines.is_empty() {
        return Ok(None);
    }
    let separators =
        Separator::ALL.into_iter().filter(|it| options.table.separator.is_none_or(|given| given == *it));
    if options.header != Some(false) {
        for sample in separators.map(|separator| Sample::new(separator, &lines)) {
            if let Some((at, columns)) = sample.known_header() {
                return sample.below_header(at, columns, options.header.is_some()).map(Some);
            }
        }
    }
    let sample = Sample::new(options.table.separator.map_or_else(|| separator::find(&lines), Ok)?, &lines);
    let first = (0..TITLE_LINES.min(lines.len() - 1)).take_while(|&at| sample.is_title(at)).count();
    let by_place = |at: usize| sample.half_known(at).unwrap_or(Columns::FIRST_TWO);
    let header = match options.header {
        Some(given) => given.then_some(first),
        None => sample.words_above_numbers(),
    };
    if let Some(at) = header {
        // "Twitter followers" has a known name too, and taking it for a header would reverse the file.
        if sample.separator == Separator::Spaces
            && options.header.is_none()
            && by_place(at) != Columns::FIRST_TWO
        {
            return Err(
                lines[at].bad("if this is a title, put # before it; if it is a header, pass --header")
            );
        }
        return sample.below_header(at, by_place(at), true).map(Some);
    }
    let mut layout = sample.starting_at(first, lines[first].number - 1);
    if options.header.is_none() {
        if sample.half_known(first).is_some() || sample.is_sentence(first) {
            let row = excerpt(&lines[first].text);
            let cause =
                format!("{row} could be a heading or a follow; say which with --header or --no-header");
            return Err(lines[first].bad(cause));
        }
        if let Some((header, columns)) = sample.commented_header(head, first) {
            (layout.header, layout.columns) = (header, columns);
        } else if sample.rows[first].iter().all(|cell| cell.value().starts_with(char::is_alphabetic)) {
            // Above ids that are words, only its `id` shows that `id,fan,star` is a header.
            sample.check_names(first, Columns::FIRST_TWO)?;
        }
    }
    Ok(Some(layout))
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

    /// Checks that the two columns hold users, and tells which lines can be comments among such rows.
    pub fn check_rows(&self, head: &[Line]) -> Result<Comments, BadLine> {
        let lines = head
            .iter()
            .filter(|line| line.number > self.preamble && !line.is_comment() && !is_decoration(line));
        let rows: Vec<_> = lines.map(|line| self.separator.sample(line)).collect();
        // The first row may be a header that has no known name.
        let below = &rows[usize::from(self.header.is_empty() && rows.len() > 1)..];
        let is_no_user = |cell: &Cell| {
            let value = cell.value();
            value.len() > 3
                && value.parse::<f64>().is_err()
                && (boolean(value).is_some() || time::is_likely(value))
        };
        for at in [self.columns.follower, self.columns.followee] {
            if !below.is_empty() && below.iter().all(|row| row.get(at).is_some_and(is_no_user)) {
                return Err(BadLine::new(
                    self.preamble + 1,
                    format!(
                        "no column names the follower: column {} holds values such as {}, not users; \
                     name the two columns of users follower and followee",
                        at + 1,
                        excerpt(below[0][at].value())
                    ),
                ));
            }
        }
        let begins_with_number = |row: &Vec<Cell>| row.first().is_some_and(|cell| is_integer(cell.value()));
        if !rows.is_empty() && rows.iter().all(begins_with_number) {
            return Ok(Comments::All);
        }
        let comments = Comments::UnlikeRows(rows.first().map_or(self.header.len(), Vec::len));
        // With no header, the first row could be among the opening comments.
        for line in head.iter().filter(|line| self.header.is_empty() && line.is_comment()) {
            comments.covers(line, self.separator)?;
        }
        Ok(comments)
    }
}

impl<'a> Sample<'a> {
    fn new(separator: Separator, lines: &'a [&'a Line]) -> Sample<'a> {
        Sample { separator, lines, rows: lines.iter().map(|line| separator.sample(line)).collect() }
    }

    fn starting_at(&self, at: usize, preamble: u64) -> Layout {
        let titles = self.lines[..at].iter().map(|line| line.number).collect();
        Layout {
            separator: self.separator,
            columns: Columns::FIRST_TWO,
            header: Vec::new(),
            titles,
            preamble,
        }
    }

    fn below_header(&self, at: usize, columns: Columns, certain: bool) -> Result<Layout, BadLine> {
        let line = self.lines[at];
        if !certain && !self.only_titles_above(at) {
            return Err(line.bad(
                "this looks like a header, but there are rows above it; pass --header to leave those out, \
                 or --no-header if this is a follow too",
            ));
        }
        self.check_names(at, columns)?;
        Ok(Layout { columns, header: self.rows[at].clone(), ..self.starting_at(at, line.number) })
    }

    fn check_names(&self, at: usize, columns: Columns) -> Result<(), BadLine> {
        let header: Vec<&str> = self.rows[at].iter().map(Cell::value).collect();
        names::check(&header, columns).map_err(|cause| self.lines[at].bad(cause))
    }

    fn known_header(&self) -> Option<(usize, Columns)> {
        self.rows.iter().enumerate().take(TITLE_LINES + 1).find_map(|(at, row)| {
            let columns = names::known(row.iter().map(Cell::value))?;
            // Split at its spaces, "Follows from May to June" has known names too.
            let below = &self.rows[at + 1..];
            let fits = below.is_empty() || below.iter().any(|row| row.len() >= columns.width());
            (fits || self.separator != Separator::Spaces || row.len() == 2).then_some((at, columns))
        })
    }

    fn half_known(&self, at: usize) -> Option<Columns> {
        if self.is_sentence(at) {
            return None;
        }
        names::half_known(self.rows[at].first()?.value(), self.rows[at].get(1)?.value())
    }

    /// NumPy and SNAP write the header as the last comment.
    fn commented_header(&self, head: &[Line], first: usize) -> Option<(Vec<Cell>, Columns)> {
        let line = head.iter().find(|line| line.number + 1 == self.lines[first].number)?;
        let text = line.text.strip_prefix(['#', '%'])?.to_owned();
        let header = self.separator.sample(&Line { text, ..*line });
        let columns = names::known(header.iter().map(Cell::value))?;
        (header.len() == self.rows[first].len()).then_some((header, columns))
    }

    fn words_above_numbers(&self) -> Option<usize> {
        let at = self.rows.iter().take(TITLE_LINES + 2).position(|row| has_numbers(row))?.checked_sub(1)?;
        let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
        let is_word = |cell: &Cell| cell.value().contains(char::is_alphabetic);
        let is_used = |word: &Cell| below.iter().filter(|it| *it != row).flatten().any(|cell| cell == word);
        let words = row.len() >= 2 && row[..2].iter().all(|cell| is_word(cell) && !is_used(cell));
        // A few damaged rows do not make the header a follow.
        let numbers = below.iter().filter(|it| has_numbers(it) || *it == row).count() * 4 >= below.len() * 3;
        (words && numbers && self.only_titles_above(at)).then_some(at)
    }

    fn only_titles_above(&self, header: usize) -> bool {
        let width = |at: usize| self.rows[at].iter().filter(|cell| !cell.is_empty()).count();
        let set_apart = |at| (at..header).any(|at| self.has_gap_below(at));
        (0..header).all(|at| !has_numbers(&self.rows[at]) && (width(at) != width(header) || set_apart(at)))
    }

    fn has_gap_below(&self, at: usize) -> bool {
        self.lines[at + 1].number > self.lines[at].number + 1
    }

    /// Whether a line above a table with no header is its title, as against a row with an id missing.
    fn is_title(&self, at: usize) -> bool {
        let Some((first, others)) = self.rows[at].split_first() else { return false };
        let alone = others.iter().all(Cell::is_empty) && !first.is_empty() && !is_integer(first.value());
        let unlike_rows = first.value().contains(' ') || self.rows.last().is_some_and(|row| has_numbers(row));
        (alone && (unlike_rows || self.has_gap_below(at))) || (self.is_sentence(at) && self.has_gap_below(at))
    }

    /// More words than any row has columns.
    fn is_sentence(&self, at: usize) -> bool {
        let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
        self.separator == Separator::Spaces
            && below.len() >= 2
            && below.iter().all(|other| other.len() < row.len())
            && row.get(2).is_some_and(|cell| cell.value().chars().all(char::is_alphabetic))
    }
}
