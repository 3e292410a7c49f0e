//! Reads the fields of a record. An error begins with the field's name in Stream.

use std::collections::BTreeMap;

use fanline_model::{Id, Json, Time, check_time};

use super::record::Record;
use crate::{json, time};

pub fn is_open(feed: &Record) -> bool {
    matches!(feed.visibility.as_str(), "" | "public" | "visible")
}

pub fn is_set(time: &str) -> bool {
    !time.is_empty() && !time::is_never(time)
}

pub fn filled(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

pub fn id(field: &str, text: &str) -> Result<Id, String> {
    text.parse().map_err(|cause| format!("{field}: {cause}"))
}

pub fn optional_id(field: &str, text: &str) -> Result<Option<Id>, String> {
    (!text.is_empty()).then(|| id(field, text)).transpose()
}

pub fn ids(field: &str, texts: &[String]) -> Result<Vec<Id>, String> {
    texts.iter().map(|text| id(field, text)).collect()
}

pub fn created_at(record: &Record) -> Result<Option<Time>, String> {
    let time = is_set(&record.created_at).then(|| time::parse(&record.created_at, None)).transpose();
    let time = time.map_err(|cause| format!("created_at: {cause}"))?;
    check_time(time).map(|()| time).map_err(|error| error.detail)
}

/// Under Stream's own names, so that a client finds them where it expects.
pub fn data(record: &Record) -> Result<Json, String> {
    let parts = [
        ("custom", &record.custom),
        ("image", &record.image),
        ("description", &record.description),
        ("attachments", &record.attachments),
        ("location", &record.location),
        ("filter_tags", &record.filter_tags),
        ("poll_id", &record.poll_id),
        ("collection_refs", &record.collection_refs),
    ];
    let mut kept =
        BTreeMap::from_iter(parts.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?))));
    kept.retain(|_, value| !matches!(value.get(), "{}" | "[]" | "\"\""));
    json::checked(&(!kept.is_empty()).then_some(kept)).map_err(|cause| format!("custom: {cause}"))
}
