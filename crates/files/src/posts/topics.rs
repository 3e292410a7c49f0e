//! Reads the topics in one cell.

use fanline_model::Topic;

use crate::json;

/// Takes `["a", "b"]`, `a, b`, `#a #b`, and the lists that PostgreSQL and Python print: `{a,b}` and `['a', 'b']`.
pub fn parse(text: &str) -> Result<Vec<Topic>, String> {
    if text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('"')) {
        return json::parse(text);
    }
    let list = text.strip_prefix(['[', '{']).and_then(|rest| rest.strip_suffix([']', '}']));
    let quotes: &[char] = if list.is_some() { &['"', '\''] } else { &[] };
    let names = list.unwrap_or(text).split([',', ';', '|']).flat_map(|part| part.split(" #"));
    let names = names.map(|name| name.trim().trim_matches(quotes)).filter(|name| !name.is_empty());
    names.map(|name| Topic::try_from(name.to_owned())).collect()
}
