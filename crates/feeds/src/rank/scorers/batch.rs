//! Keeps a scorer's batch small, however large the posts in it are.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::value::{RawValue, to_raw_value};

/// The most JSON that a batch's candidates come to.
const BATCH_BYTES: usize = 1 << 20;
/// What an abridged candidate keeps of a `text`, and the largest `data` that it keeps.
const FIELD_BYTES: usize = 256;

/// Whether a batch is so far above the usual size that a scorer's failure may be the posts' fault.
pub fn is_oversized(candidates: &[&[u8]]) -> bool {
    size(candidates) > (candidates.len() * (2 << 10)).clamp(BATCH_BYTES / 4, BATCH_BYTES)
}

/// The candidates with commas between, the largest abridged until they fit. `None` if they never do.
pub fn join(candidates: &[&[u8]]) -> Option<Vec<u8>> {
    let (mut bytes, mut abridged) = (size(candidates), BTreeMap::new());
    let mut by_size = Vec::from_iter(0..candidates.len());
    by_size.sort_by_key(|&at| Reverse(candidates[at].len()));
    let mut by_size = by_size.into_iter();
    while bytes > BATCH_BYTES {
        let at = by_size.next()?;
        let short = abridge(str::from_utf8(candidates[at]).ok()?)?;
        bytes = bytes + short.get().len() - candidates[at].len();
        abridged.insert(at, short);
    }
    let candidate = |at: usize| abridged.get(&at).map_or(candidates[at], |short| short.get().as_bytes());
    Some((0..candidates.len()).map(candidate).collect::<Vec<_>>().join(&b','))
}

fn size(candidates: &[&[u8]]) -> usize {
    candidates.iter().map(|candidate| candidate.len() + 1).sum()
}

fn abridge(item: &str) -> Option<Box<RawValue>> {
    let mut fields: BTreeMap<&str, Box<RawValue>> = serde_json::from_str(item).ok()?;
    for (name, value) in fields.iter_mut().filter(|(_, value)| value.get().len() > FIELD_BYTES) {
        *value = match *name {
            "text" => start_of(value.get())?,
            "data" => RawValue::NULL.to_owned(),
            "audience" => without_lists(value.get())?,
            "repost_of" => abridge(value.get())?,
            _ => continue,
        };
    }
    fields.insert("abridged", RawValue::TRUE.to_owned());
    to_raw_value(&fields).ok()
}

/// Cuts a JSON string, though not inside a character or an escape.
fn start_of(string: &str) -> Option<Box<RawValue>> {
    let cut = |end: usize| serde_json::from_str::<String>(&format!("{}\"", string.get(..end)?)).ok();
    to_raw_value(&(1..FIELD_BYTES).rev().find_map(cut)?).ok()
}

fn without_lists(audience: &str) -> Option<Box<RawValue>> {
    let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_str(audience).ok()?;
    fields.retain(|name, _| *name == "to");
    to_raw_value(&fields).ok()
}
