//! Ids as files hold them. They are kept exactly: `010` is not `10`.

use fanline_model::Id;

use crate::{
    cell::{Cell, SPREADSHEET_ERRORS, Spelling, boolean, is_integer},
    excerpt, time,
};

/// A JSON integer is taken digit for digit, however large.
pub fn from_cell(field: &str, cell: &Cell) -> Result<Id, String> {
    let text = cell.value();
    if cell.spelling == Spelling::Missing {
        Err(format!("{field}: missing"))
    } else if cell.spelling == Spelling::Json && !is_integer(text) {
        Err(format!("{field}: an id is a string or an integer, not {}", excerpt(text)))
    } else if cell.is_empty() {
        Err(format!("{field}: the cell is empty"))
    } else if cell.is_null_word() {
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
        cell.is_bare()
            && cell.text.contains('.')
            && cell.value().parse::<f64>().is_ok_and(|it| it.fract() == 0.0)
    };
    let cells = Vec::from_iter(column.filter(|cell| !cell.is_empty()));
    if cells.len() < 2 || !cells.iter().all(is_float) {
        return Ok(());
    }
    let example = excerpt(cells[0].value());
    Err(format!(
        "ids such as {example} were saved as decimals; save them as integers, or quote them to keep them so"
    ))
}

/// A column of these does not hold users, though each could be an id.
pub fn is_switch_or_time(cell: &Cell) -> bool {
    let value = cell.value();
    value.len() > 3 && value.parse::<f64>().is_err() && (boolean(value).is_some() || time::is_likely(value))
}
