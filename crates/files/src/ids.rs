//! Ids as files hold them. They are kept exactly: `010` is not `10`.

use fanline_model::Id;

use crate::{
    BadLine,
    cell::{Cell, SPREADSHEET_ERRORS, Spelling, is_integer},
    excerpt,
    lines::Line,
    split::Separator,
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
pub fn check_not_floats(
    head: &[Line],
    separator: Separator,
    preamble: u64,
    columns: &[usize],
) -> Result<(), BadLine> {
    let lines = head.iter().filter(|line| line.number > preamble && !line.is_comment());
    let rows: Vec<_> = lines.map(|line| separator.sample(line)).collect();
    let is_float = |cell: &&Cell| {
        cell.is_bare()
            && cell.text.contains('.')
            && cell.value().parse::<f64>().is_ok_and(|it| it.fract() == 0.0)
    };
    for at in columns {
        let cells: Vec<_> =
            rows.iter().filter_map(|row| row.get(*at)).filter(|cell| !cell.is_empty()).collect();
        if cells.len() > 1 && cells.iter().all(is_float) {
            let example = excerpt(cells[0].value());
            let cause = format!(
                "ids such as {example} were saved as decimals; save them as integers, or quote them to keep them so"
            );
            return Err(BadLine::new(preamble + 1, cause));
        }
    }
    Ok(())
}
