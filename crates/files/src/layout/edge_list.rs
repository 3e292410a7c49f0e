//! The layout of follows that have no known header. They are the one kind of file that is often written so.

use super::{Layout, Sample, separator::has_numbers};
use crate::{
    BadLine,
    cell::{Cell, is_integer},
    columns::pairs,
    excerpt,
    kind::Kind,
    lines::Line,
    options::Options,
    split::{Separator, TITLE_LINES},
};

const FIRST_TWO: [usize; 2] = [0, 1];

impl Sample<'_> {
    pub(super) fn edge_list(&self, options: &Options) -> Result<Layout, BadLine> {
        let first = (0..TITLE_LINES.min(self.lines.len() - 1)).take_while(|&at| self.is_title(at)).count();
        let check_names =
            |at: usize, ends| pairs::check(&self.names(at), ends).map_err(|cause| self.lines[at].bad(cause));
        let mut layout = Layout { ends: Some(FIRST_TWO), ..self.starting_at(first) };
        if options.no_header {
            return Ok(layout);
        }
        if let Some(at) = options.header.then_some(first).or_else(|| self.words_above_numbers()) {
            let ends = self.half_known(at).unwrap_or(FIRST_TWO);
            // "Twitter followers" has a known name too, and taking it for a header would reverse the file.
            if self.separator == Separator::Spaces && !options.header && ends != FIRST_TWO {
                return Err(self.lines[at]
                    .bad("if this is a title, put # before it; if it is a header, pass --header"));
            }
            return check_names(at, ends).map(|()| Layout { ends: Some(ends), ..self.below_header(at) });
        }
        if self.half_known(first).is_some() || self.is_sentence(first) {
            let row = excerpt(&self.lines[first].text);
            let cause =
                format!("{row} could be a heading or a follow; say which with --header or --no-header");
            return Err(self.lines[first].bad(cause));
        }
        if let Some(header) = self.commented_header(first) {
            (layout.header, layout.ends) = (header, None);
        } else if self.rows[first].iter().all(|cell| cell.value().starts_with(char::is_alphabetic)) {
            // Above ids that are words, only its `id` shows that `id,fan,star` is a header.
            check_names(first, FIRST_TWO)?;
        }
        Ok(layout)
    }

    fn half_known(&self, at: usize) -> Option<[usize; 2]> {
        let row = Some(&self.rows[at]).filter(|_| !self.is_sentence(at))?;
        pairs::half_known(row.first()?.value(), row.get(1)?.value())
    }

    /// NumPy and SNAP write the header as the last comment.
    fn commented_header(&self, first: usize) -> Option<Vec<Cell>> {
        let line = self.head.iter().find(|line| line.number + 1 == self.lines[first].number)?;
        let text = line.text.strip_prefix(['#', '%'])?.to_owned();
        let header = self.separator.sample(&Line { text, ..*line });
        pairs::known(Kind::Follows, &Vec::from_iter(header.iter().map(Cell::value)), [true; 2])?;
        (header.len() == self.rows[first].len()).then_some(header)
    }

    fn words_above_numbers(&self) -> Option<usize> {
        let at = self.rows.iter().take(TITLE_LINES + 2).position(|row| has_numbers(row))?.checked_sub(1)?;
        let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
        let is_word = |cell: &Cell| cell.value().contains(char::is_alphabetic);
        let is_used = |word: &Cell| below.iter().filter(|it| *it != row).flatten().any(|cell| cell == word);
        let words = row.len() >= 2 && row[..2].iter().all(|cell| is_word(cell) && !is_used(cell));
        // A few damaged rows do not make the header a follow.
        let numbers = below.iter().filter(|it| has_numbers(it) || *it == row).count() * 4 >= below.len() * 3;
        let is_row = |above| self.is_row_above(above, at, Kind::Follows, &[("follower", 0), ("followee", 1)]);
        (words && numbers && !(0..at).any(is_row)).then_some(at)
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
