//! One value of a row, with what its spelling says about it.

use serde_json::value::RawValue;

pub const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub text: String,
    pub spelling: Spelling,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    /// The row is too short, or its JSON has no such key.
    #[default]
    Missing,
    /// `\N`, or JSON's `null`.
    Null,
    Bare,
    Quoted,
    JsonString,
    /// Any other JSON, as it was written.
    Json,
}

impl Cell {
    pub fn new(text: impl Into<String>, spelling: Spelling) -> Cell {
        Cell { text: text.into(), spelling }
    }

    /// `\N` is how PostgreSQL and MySQL write NULL.
    pub fn bare(text: &str) -> Cell {
        if text.trim() == "\\N" { Cell::new("", Spelling::Null) } else { Cell::new(text, Spelling::Bare) }
    }

    pub fn from_json(value: &RawValue) -> Result<Cell, serde_json::Error> {
        Ok(match value.get() {
            "null" => Cell::new("", Spelling::Null),
            text if text.starts_with('"') => {
                Cell::new(serde_json::from_str::<String>(text)?, Spelling::JsonString)
            }
            text => Cell::new(text, Spelling::Json),
        })
    }

    /// Without the white space around it, unless that is inside quotes.
    pub fn value(&self) -> &str {
        // Files joined with `cat` have a byte-order mark where each one began.
        if self.is_bare() { self.text.trim_start_matches('\u{feff}').trim() } else { &self.text }
    }

    pub fn is_bare(&self) -> bool {
        self.spelling == Spelling::Bare
    }

    /// How database tools show that there is no value. In quotes it is a word like any other.
    pub fn is_null_word(&self) -> bool {
        self.is_bare() && self.value() == "NULL"
    }

    pub fn is_empty(&self) -> bool {
        self.value().is_empty()
    }

    /// `None` if it is empty or NULL.
    pub fn filled(&self) -> Option<&str> {
        (!self.is_empty() && !self.is_null_word()).then(|| self.value())
    }
}

pub fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_any(["true", "t", "yes", "y", "1", "1.0"]) {
        return Some(true);
    }
    is_any(["false", "f", "no", "n", "0", "0.0"]).then_some(false)
}
