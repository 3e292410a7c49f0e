//! A file of the rows that an import set aside, each with its cause. It has the columns of the file that they came
//! from, so the same flags read it again.
//!
//! People open it in a spreadsheet, which would run a user's text that begins like a formula.

use std::io::{self, Write};

use serde_json::Value;

use crate::cell::{Cell, Spelling};

/// The first column or key, which holds the cause.
pub const CAUSE: &str = "fanline_error";
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

pub struct Rejects<W> {
    file: W,
    is_json: bool,
}

impl<W: Write> Rejects<W> {
    /// `header` is `None` for JSON objects.
    pub fn new(mut file: W, header: Option<String>) -> io::Result<Rejects<W>> {
        // Without the byte-order mark, Excel does not read UTF-8.
        header.iter().try_for_each(|header| writeln!(file, "\u{feff}{CAUSE},{header}"))?;
        Ok(Rejects { file, is_json: header.is_none() })
    }

    /// `row` is that of a [`crate::Place`].
    pub fn add(&mut self, cause: &str, row: &str) -> io::Result<()> {
        if !self.is_json {
            return writeln!(self.file, "{},{row}", csv(&[Cell::new(cause, Spelling::Quoted)]));
        }
        let fields = row.trim_start_matches('\u{feff}').trim();
        let fields = without_cause(fields.strip_prefix('{').unwrap_or(fields).trim_start());
        let comma = if fields.starts_with('}') { "" } else { "," };
        writeln!(
            self.file,
            "{}",
            guarded_json(&format!("{{\"{CAUSE}\":{}{comma}{fields}", Value::from(cause)))
        )
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub fn csv(cells: &[Cell]) -> String {
    let write = |cell: &Cell| {
        let text = if needs_guard(&cell.text) { format!("'{}", cell.text) } else { cell.text.clone() };
        let was_quoted = matches!(cell.spelling, Spelling::Quoted | Spelling::JsonString);
        match was_quoted || text.contains([',', ';', '\t', '"', '\r', '\n']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text,
        }
    };
    Vec::from_iter(cells.iter().map(write)).join(",")
}

pub fn is_header(cells: &[Cell]) -> bool {
    cells.len() > 1 && cells[0].value() == CAUSE
}

/// The cells as they were in the first file.
pub fn restore(cells: Vec<Cell>) -> Vec<Cell> {
    let unguard = |cell: Cell| match cell.text.strip_prefix('\'').filter(|text| needs_guard(text)) {
        Some(text) => Cell::new(text, cell.spelling),
        None => cell,
    };
    cells.into_iter().skip(1).map(unguard).collect()
}

/// A text that only looks guarded is guarded too, so that taking one apostrophe away is always right.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA_STARTS)
}

/// For a row that is set aside a second time.
fn without_cause(fields: &str) -> &str {
    let Some(rest) = fields.strip_prefix(&format!("\"{CAUSE}\":")) else { return fields };
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<String>();
    values.next();
    rest[values.byte_offset()..].trim_start_matches([' ', ','])
}

/// The same JSON on one line, with an escape wherever a spreadsheet could find the start of a formula.
fn guarded_json(json: &str) -> String {
    let (mut guarded, mut starts_cell) = (String::new(), false);
    for (at, character) in json.char_indices() {
        let is_number = || {
            let token = json[at..].split([',', ']', '}']).next();
            character == '-' && token.is_some_and(|token| token.trim().parse::<f64>().is_ok())
        };
        match character {
            '\r' | '\n' => guarded.push(' '),
            _ if starts_cell && FORMULA_STARTS.contains(&character) && !is_number() => {
                guarded += &format!("\\u{:04x}", u32::from(character));
            }
            _ => guarded.push(character),
        }
        starts_cell =
            matches!(character, ',' | ';' | '"' | '\t') || (starts_cell && character.is_whitespace());
    }
    guarded
}
