//! Tells how a table protects its separators. Spreadsheets quote, PostgreSQL and MySQL escape with
//! backslashes, and sqlite3 does neither, so `"Hi"` and `a\nb` each have two readings.

use crate::{
    BadLine,
    cell::Spelling,
    excerpt,
    lines::{Line, Lines},
    split::{Quoting, Separator, is_decoration},
};

#[derive(Default)]
struct Evidence {
    /// A cell in quotes that needs them.
    needed_quotes: bool,
    /// A quote where a writer of CSV would have put none.
    loose_quotes: bool,
    /// `\N` as a whole cell.
    nulls: bool,
    doubled_backslashes: bool,
    /// A backslash that no database would have left alone.
    loose_backslashes: bool,
    first_quoted: Option<Line>,
    first_escaped: Option<Line>,
}

pub fn find(mut lines: Lines, separator: Separator) -> Result<Quoting, BadLine> {
    let mut seen = Evidence::default();
    while let Some(line) = lines.next() {
        let Some(line) = line.ok().filter(|line| line.text.contains(['"', '\\'])) else { continue };
        if is_decoration(&line) || (line.is_comment() && separator.sample(&line).len() == 1) {
            continue;
        }
        seen.add_backslashes(&line, separator);
        // If the quote is only text, the lines that it takes in are rows, and have evidence of their own.
        let mut on_last_line = 0;
        let mut more = lines.by_ref().inspect(|next| {
            if let Ok(next) = next {
                seen.add_backslashes(next, separator);
                on_last_line = separator.count(&next.text);
            }
        });
        let Ok(cells) = separator.split(Quoting::Csv, &line, &mut more) else {
            seen.first_quoted.get_or_insert(line);
            continue;
        };
        for cell in &cells {
            seen.loose_quotes |= cell.is_bare() && cell.text.contains('"');
            if cell.spelling == Spelling::Quoted {
                let needs_quotes = |it| matches!(it, '"' | '\n' | '\r') || separator.matches(it);
                // `"open` and, rows later, `5 foot 3"` enclose what looks like one cell, but its first and
                // last lines each have the separators of a whole row.
                let inside = on_last_line.min(separator.count(&cell.text));
                let may_join_rows = (1..=inside).contains(&separator.count(&line.text));
                seen.needed_quotes |= cell.text.contains(needs_quotes) && !may_join_rows;
                seen.first_quoted.get_or_insert_with(|| line.clone());
            }
        }
        // Nobody's name is in quotes, so a row with nothing else comes from a writer that quotes it all.
        seen.needed_quotes |= cells.iter().filter(|cell| cell.spelling == Spelling::Quoted).count() > 1
            && !cells.iter().any(|cell| cell.is_bare() && cell.text.contains(char::is_alphabetic));
    }
    seen.verdict(separator)
}

impl Evidence {
    fn add_backslashes(&mut self, line: &Line, separator: Separator) {
        for cell in line.text.split(|it| separator.matches(it)) {
            if cell == "\\N" {
                self.nulls = true;
                continue;
            }
            let mut characters = cell.chars();
            while characters.any(|it| it == '\\') {
                self.first_escaped.get_or_insert_with(|| line.clone());
                match characters.next() {
                    Some('\\') => self.doubled_backslashes = true,
                    None | Some('n' | 'r' | 't' | 'b' | 'f' | 'v' | '0') => {}
                    Some(_) => self.loose_backslashes = true,
                }
            }
        }
    }

    fn verdict(self, separator: Separator) -> Result<Quoting, BadLine> {
        let ask = |line: Line, what: &str, choices: &str| {
            Err(line
                .bad(format!("the {what} in {} may be part of a text; pass {choices}", excerpt(&line.text))))
        };
        let escaped = self.first_escaped.filter(|_| !self.loose_backslashes);
        let is_often_unquoted = matches!(separator, Separator::Tab | Separator::Pipe);
        let may_be_unquoted = is_often_unquoted && !self.needed_quotes;
        match (escaped, self.first_quoted) {
            (Some(_), _) if may_be_unquoted && (self.nulls || self.doubled_backslashes) => {
                Ok(Quoting::Backslash)
            }
            (Some(line), _) if may_be_unquoted || self.nulls => ask(
                line,
                "backslashes",
                "--quoting backslash if PostgreSQL's COPY or mysql wrote the file, \
                 or keep them with --quoting csv (a spreadsheet) or --quoting none (sqlite3)",
            ),
            (_, Some(_)) if may_be_unquoted && (self.loose_quotes || self.nulls) => Ok(Quoting::None),
            (_, Some(line)) if may_be_unquoted => ask(
                line,
                "quotes",
                "--quoting csv if a spreadsheet added them, or --quoting none to keep them",
            ),
            _ => Ok(Quoting::Csv),
        }
    }
}
