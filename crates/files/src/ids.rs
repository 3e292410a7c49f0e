//! Ids as files hold them. They are kept exactly: `010` is not `10`.

use fanline_model::Id;
use serde_json::value::RawValue;

use super::{excerpt, table::Cell};

pub const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"];

pub fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn from_cell(field: &str, cell: &Cell) -> Result<Id, String> {
    let text = cell.value();
    if cell.is_empty() {
        Err(format!("{field}: the cell is empty"))
    } else if cell.is_null() {
        Err(format!("{field}: NULL is a database's empty cell; put it in quotes if it is an id"))
    } else if SPREADSHEET_ERRORS.contains(&text) {
        Err(format!("{field}: {text} is a spreadsheet's error, not an id"))
    } else if is_rounded(text) {
        Err(format!("{field}: a spreadsheet has rounded this id to {text}; export the column as text"))
    } else {
        text.parse().map_err(|cause| format!("{field}: {cause}"))
    }
}

/// `1.23457E+17` stands for many ids, and importing it would merge their users.
fn is_rounded(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'0'..=b'9', b'0'..=b'9']
        if digits.iter().all(u8::is_ascii_digit))
}

/// pandas and NumPy write the id 12 as `12.0` or `1.200e+01` once its column has become floating point.
/// One such id may be meant; a whole column of them would match nobody.
pub fn check_not_floats<'a>(column: impl Iterator<Item = &'a Cell>) -> Result<(), String> {
    let is_float = |cell: &&Cell| {
        let text = cell.untrimmed();
        !cell.is_quoted()
            && text.contains('.')
            && text.trim().parse::<f64>().is_ok_and(|it| it.fract() == 0.0)
    };
    match &column.filter(|cell| !cell.is_empty()).collect::<Vec<_>>()[..] {
        cells @ [first, _, ..] if cells.iter().all(is_float) => Err(format!(
            "ids such as {} were saved as decimals; save them as integers, or quote them to keep them so",
            excerpt(first.value())
        )),
        _ => Ok(()),
    }
}

/// An integer is taken digit for digit, however large.
pub fn from_json(field: &str, value: &RawValue) -> Result<Id, String> {
    let id = match value.get() {
        text if is_integer(text) => text.parse(),
        text if text.starts_with('"') => {
            serde_json::from_str::<String>(text).map_err(|error| error.to_string()).and_then(Id::try_from)
        }
        text => Err(format!("an id is a string or an integer, not {}", excerpt(text))),
    };
    id.map_err(|cause| format!("{field}: {cause}"))
}
