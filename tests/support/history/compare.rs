//! Compares the server's answers with the model's.

use serde_json::Value;

use crate::support::{field, model::Reaction};

/// Compares every field that the model knows.
pub fn assert_matches(item: &Value, expected: &Value) {
    assert_matches_at(0, item, expected);
}

fn assert_matches_at(depth: usize, item: &Value, expected: &Value) {
    if expected["unavailable"] == true {
        assert_eq!(item, expected, "a placeholder");
    }
    for (name, value) in expected.as_object().unwrap() {
        let mut given = item[name].clone();
        match (name.as_str(), &mut given, value) {
            // How far a chain of quotes is unfolded is the server's choice.
            ("repost_of", Value::Null, _) if depth > 0 => continue,
            ("repost_of", original @ Value::Object(_), Value::Object(_)) => {
                assert_matches_at(depth + 1, original, value);
                continue;
            }
            ("latest_comments" | "latest_reactions", Value::Array(given), Value::Array(latest))
                if given.len() == latest.len() =>
            {
                given.iter().zip(latest).for_each(|(given, expected)| assert_matches(given, expected));
                continue;
            }
            ("own_reactions" | "topics", Value::Array(names), _) => names.sort_by_key(Value::to_string),
            _ => {}
        }
        assert_eq!(given, *value, "{name} differs:\n  server {item}\n  model  {expected}");
    }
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
