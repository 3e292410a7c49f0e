//! Ids as files hold them. They are kept exactly: `010` is not `10`.

use serde_json::value::RawValue;

use super::{excerpt, table::Cell};
use crate::model::Id;

pub fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn from_cell(field: &str, cell: &Cell) -> Result<Id, String> {
    let text = cell.value();
    if cell.is_empty() {
        Err(format!("{field}: the cell is empty"))
    } else if is_rounded(text) {
        Err(format!("{field}: a spreadsheet has rounded this id to {text}; export the column as text"))
    } else {
        text.parse().map_err(|cause| format!("{field}: {cause}"))
    }
}

/// `1.23457E+17` stands for many ids, and importing it would merge their users.
fn is_rounded(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'1'..=b'9', b'0'..=b'9']
        if digits.iter().all(u8::is_ascii_digit))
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
