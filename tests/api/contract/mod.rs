//! The HTTP API and `serve`, promise by promise, with the right answers written out.

mod audiences;
mod batches;
mod blocks;
mod clock;
mod crashes;
mod cursors;
mod delivery;
mod engagement;
mod erasure;
mod follows;
mod lifecycle;
mod pages;
mod posts;
mod reading;
mod reposts;
mod settings;
mod users;

use serde_json::Value;

use crate::support::encode;

const NOTHING: [&str; 0] = [];

/// `cursor=…` for the page after this one.
fn cursor(page: &Value) -> String {
    format!("cursor={}", encode(page["next"].as_str().expect("there is a next page")))
}

/// `since=…` for what comes after this page's walk.
fn since(page: &Value) -> String {
    format!("since={}", encode(page["head"].as_str().expect("a page has a head")))
}

fn sorted(mut ids: Vec<String>) -> Vec<String> {
    ids.sort();
    ids
}

/// `actual` has each field of `expected`, with the same value.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(name), Some(value), "{name} of {actual}");
    }
}
