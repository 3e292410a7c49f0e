mod follows;
mod kinds;
mod posts;
mod rejects;
mod tables;

use std::io::Cursor;

use clap::{Args, FromArgMatches};
use serde_json::{Value, json};

use crate::{Kind, Options, Reader, Source};

/// An error means that the file was refused before its first row.
fn open(kind: Kind, bytes: impl Into<Vec<u8>>, flags: &str) -> Result<Reader, String> {
    let source = Source::new(Cursor::new(bytes.into())).map_err(|error| error.to_string())?;
    Reader::new(source, kind, &options(flags)).map_err(|error| error.to_string())
}

fn options(flags: &str) -> Options {
    let command = Options::augment_args(clap::Command::new("import").no_binary_name(true));
    let matches = command.get_matches_from(flags.split_whitespace().filter(|flag| *flag != "--data"));
    let others_in_data = flags.contains("--data");
    Options { others_in_data, with_rows: true, ..Options::from_arg_matches(&matches).unwrap() }
}

/// Every item, or the first error.
fn items(kind: Kind, bytes: impl Into<Vec<u8>>, flags: &str) -> Result<Vec<Value>, String> {
    open(kind, bytes, flags)?
        .map(|row| row.map(|row| json!(row.item)).map_err(|bad| bad.to_string()))
        .collect()
}

fn arrow(follow: fanline_model::BatchFollow) -> String {
    format!("{}>{}", follow.follower, follow.followee)
}

#[track_caller]
fn assert_stops<T: std::fmt::Debug>(outcome: Result<T, String>, words: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.contains(words)), "{words}: {outcome:?}");
}
