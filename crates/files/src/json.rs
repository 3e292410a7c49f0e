//! Recognises JSON Lines, and parses a row of JSON.

use fanline_model::Json;
use serde::{Deserialize, Serialize};
use serde_json::error::Category;

use crate::{BadLine, lines::Line};

pub fn is_filler(line: &Line) -> bool {
    line.is_blank() || line.is_comment() || line.text.trim_start().starts_with("//")
}

/// The first row, if the file is JSON Lines.
pub fn first_row(head: &[Line]) -> Result<Option<&Line>, BadLine> {
    let Some(line) = head.iter().find(|line| !is_filler(line)) else { return Ok(None) };
    let mut tokens = line.text.chars().filter(|it| !it.is_whitespace());
    match (tokens.next(), tokens.next()) {
        (Some('{'), Some('"' | '}')) | (Some('['), Some('"' | '-' | '0'..='9')) => Ok(Some(line)),
        (Some('{'), None) => Err(line
            .bad("this JSON is spread over lines, and JSON Lines has a row on each; `jq -c .` converts it")),
        _ => Ok(None),
    }
}

/// As the API would take it.
pub fn checked(value: &impl Serialize) -> Result<Json, String> {
    Json::parse(&serde_json::to_string(value).map_err(|error| error.to_string())?)
}

/// An error names the field, or the column at which the text stops being JSON.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        let cause = error.to_string().replace(&place, "");
        if error.classify() != Category::Data {
            return format!("not JSON: {cause} at column {}", error.column());
        }
        // Tracking the path is slower, so it is done only for a row that has failed.
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        match tracked.err().map(|error| error.path().to_string()).filter(|path| path != ".") {
            Some(path) => format!("{path}: {cause:.300}"),
            None => format!("{cause:.300}"),
        }
    })
}
