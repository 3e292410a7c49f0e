//! Cuts a file's rows into bodies for `POST /v1/batch`.

use fanline_files::{BadLine, Follow, PostRow};
use fanline_model::{BatchCounts, BatchFollow, BatchReport, limits};
use serde::Serialize;

/// Far enough below the server's limit that the largest row still fits on top.
const BATCH_BYTES: usize = limits::BATCH_BYTES / 2;
/// After a bad row, so many more rows are read, to name up to `BAD_ROWS` at once.
const LOOK_AHEAD: usize = 100_000;
const BAD_ROWS: usize = 10;

pub trait Row {
    /// The list of a batch that holds such rows.
    const LIST: &str;

    fn into_item(self) -> (u64, impl Serialize);

    fn counts(report: &BatchReport) -> BatchCounts;
}

impl Row for Follow {
    const LIST: &str = "follows";

    fn into_item(self) -> (u64, impl Serialize) {
        (self.line, BatchFollow { follower: self.follower, followee: self.followee, reposts: self.reposts })
    }

    fn counts(report: &BatchReport) -> BatchCounts {
        report.follows
    }
}

impl Row for PostRow {
    const LIST: &str = "posts";

    fn into_item(self) -> (u64, impl Serialize) {
        (self.line, self.post)
    }

    fn counts(report: &BatchReport) -> BatchCounts {
        report.posts
    }
}

#[derive(Default)]
pub struct Batch {
    /// The items, with commas between them.
    json: Vec<u8>,
    /// Each item's line in the file, and where it ends in `json`.
    items: Vec<(u64, usize)>,
}

impl Batch {
    fn push(&mut self, row: impl Row) {
        let (line, item) = row.into_item();
        if !self.is_empty() {
            self.json.push(b',');
        }
        serde_json::to_writer(&mut self.json, &item).expect("an item is plain JSON");
        self.items.push((line, self.json.len()));
    }

    fn is_full(&self, most: usize) -> bool {
        self.items.len() == most || self.json.len() >= BATCH_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn body(&self, list: &str) -> Vec<u8> {
        [b"{\"", list.as_bytes(), b"\":[", &self.json, b"]}"].concat()
    }

    pub fn line_of(&self, item: usize) -> Option<u64> {
        self.items.get(item).map(|(line, _)| *line)
    }

    pub fn keep_before(&mut self, line: u64) {
        self.items.retain(|item| item.0 < line);
        self.json.truncate(self.items.last().map_or(0, |(_, end)| *end));
    }
}

/// Hands on the rows up to the first bad one, while `send` takes them, and gives the bad ones.
pub fn cut<R: Row>(
    rows: &mut impl Iterator<Item = Result<R, BadLine>>,
    send: impl Fn(Batch) -> bool,
) -> Vec<BadLine> {
    // Batches start small, so that progress shows early, and grow for speed.
    let (mut batch, mut most) = (Batch::default(), limits::BATCH_ITEMS);
    let first_bad = loop {
        match rows.next().transpose() {
            Ok(Some(row)) => batch.push(row),
            end => break end.err(),
        }
        if batch.is_full(most) {
            most = (4 * most).min(limits::IMPORT_ITEMS);
            if !send(std::mem::take(&mut batch)) {
                return Vec::new();
            }
        }
    };
    // Even an empty batch is sent, so that a wrong address or key never passes for success.
    send(batch);
    let Some(first_bad) = first_bad else { return Vec::new() };
    let others = rows.take(LOOK_AHEAD).filter_map(Result::err);
    std::iter::once(first_bad).chain(others).take(BAD_ROWS).collect()
}
