//! Compares the server's answers with the model's.

use serde_json::Value;

use crate::support::{field, model::Reaction};

/// Compares every field that the model knows.
#[track_caller]
pub fn assert_matches(item: &Value, expected: &Value) {
    if let Err(difference) = compare(item, expected) {
        panic!("{difference}");
    }
}

/// Gives the first difference.
pub fn compare(item: &Value, expected: &Value) -> Result<(), String> {
    compare_at(0, item, expected)
}

fn compare_at(depth: usize, item: &Value, expected: &Value) -> Result<(), String> {
    let differs = |what: &str| Err(format!("{what} differs:\n  server {item}\n  model  {expected}"));
    if expected["unavailable"] == true && item != expected {
        return differs("a placeholder");
    }
    for (name, value) in expected.as_object().unwrap() {
        match (name.as_str(), &item[name], value) {
            // How far a chain of quotes is unfolded is the server's choice.
            ("repost_of", Value::Null, _) if depth > 0 => {}
            ("repost_of", given @ Value::Object(_), Value::Object(_)) => compare_at(depth + 1, given, value)?,
            ("post_item" | "comment_item", given @ Value::Object(_), Value::Object(_)) => {
                compare(given, value)?
            }
            ("latest_comments" | "latest_reactions", Value::Array(given), Value::Array(latest))
                if given.len() == latest.len() =>
            {
                given.iter().zip(latest).try_for_each(|(given, expected)| compare(given, expected))?;
            }
            (
                "own_reactions" | "topics" | "off" | "muted_posts",
                Value::Array(given),
                Value::Array(names),
            ) if sorted(given.iter().map(Value::as_str)) == sorted(names.iter().map(Value::as_str)) => {}
            (_, given, _) if given == value => {}
            _ => return differs(name),
        }
    }
    Ok(())
}

pub fn assert_same_reactions(page: &Value, expected: &[&Reaction]) {
    let given = field(page, "user").into_iter().zip(field(page, "kind"));
    let expected = expected.iter().map(|reaction| (reaction.user.clone(), reaction.kind.clone()));
    assert_eq!(sorted(given), sorted(expected));
}

/// For a list whose order is the server's choice.
pub fn assert_same_items(given: &Value, expected: impl IntoIterator<Item = Value>) {
    let mut given = given.as_array().unwrap().clone();
    let mut expected: Vec<Value> = expected.into_iter().collect();
    for items in [&mut given, &mut expected] {
        items.sort_by_key(|item| item["id"].to_string());
    }
    assert_eq!(given.len(), expected.len(), "\n  server {given:?}\n  model  {expected:?}");
    given.iter().zip(&expected).for_each(|(given, expected)| assert_matches(given, expected));
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}
