//! Cuts a file's rows into bodies for `POST /v1/batch`.

use std::{borrow::Cow, collections::BTreeMap};

use fanline_files::{BadLine, Entry, Place};
use fanline_model::{Id, limits};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// Far enough below the server's limit that the largest row still fits on top.
const BATCH_BYTES: usize = limits::BATCH_BYTES / 2;
/// After a bad row, so many more rows are read, to name up to `BAD_ROWS` at once.
const LOOK_AHEAD: usize = 100_000;
pub const BAD_ROWS: usize = 10;

/// An item that is ready to be sent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub place: Place,
    pub list: Cow<'static, str>,
    json: String,
    id: Option<Id>,
    /// The item of the same list that it needs.
    parent: Option<Id>,
}

impl From<Entry> for Row {
    fn from(Entry { place, item }: Entry) -> Row {
        let (id, parent) = item.id_and_parent();
        let json = serde_json::to_string(&item).expect("an item is plain JSON");
        Row { place, list: item.list().into(), json, id: id.cloned(), parent: parent.cloned() }
    }
}

#[derive(Default)]
pub struct Batch {
    /// In the order of the file.
    pub rows: Vec<Row>,
    /// The rows among them that are to be set aside.
    pub bad: Vec<BadLine>,
    bytes: usize,
}

/// The rows of each list, by their index in a batch, in the order in which they are sent.
pub type Lists<'a> = BTreeMap<&'a str, Vec<usize>>;

impl Batch {
    pub fn push(&mut self, row: Row) {
        self.bytes += row.json.len().max(row.place.row.as_ref().map_or(0, String::len));
        self.rows.push(row);
    }

    fn push_bad(&mut self, bad: BadLine) {
        self.bytes += bad.cause.len() + bad.place.row.as_ref().map_or(0, String::len);
        self.bad.push(bad);
    }

    pub fn is_full(&self, most: usize) -> bool {
        self.rows.len() == most || self.bytes >= BATCH_BYTES
    }

    pub fn has_parents(&self) -> bool {
        self.rows.iter().any(|row| row.parent.is_some())
    }

    /// The file's order, but with each parent brought before the first row that needs it.
    pub fn lists(&self) -> Lists<'_> {
        let mut by_id = HashMap::default();
        if self.has_parents() {
            let rows = self.rows.iter().enumerate().rev();
            by_id.extend(rows.filter_map(|(at, row)| Some((row.id.as_ref()?, at))));
        }
        let (mut lists, mut is_placed, mut chain) = (Lists::new(), vec![false; self.rows.len()], Vec::new());
        for first in 0..self.rows.len() {
            let mut next = Some(first);
            while let Some(at) = next.filter(|at| !is_placed[*at]) {
                is_placed[at] = true;
                chain.push(at);
                next = self.rows[at].parent.as_ref().and_then(|parent| by_id.get(parent).copied());
            }
            chain.drain(..).rev().for_each(|at| lists.entry(&self.rows[at].list).or_default().push(at));
        }
        lists
    }

    pub fn body(&self, lists: &Lists) -> String {
        let list = |(name, rows): (&&str, &Vec<usize>)| {
            format!(
                "\"{name}\":[{}]",
                Vec::from_iter(rows.iter().map(|at| self.rows[*at].json.as_str())).join(",")
            )
        };
        format!("{{{}}}", Vec::from_iter(lists.iter().map(list)).join(","))
    }
}

/// Hands on the rows up to the first bad one that cannot be set aside, while `send` takes them, and gives the bad ones.
pub fn cut(
    rows: &mut impl Iterator<Item = Result<Entry, BadLine>>,
    sets_aside: bool,
    send: impl Fn(Batch) -> bool,
) -> Vec<BadLine> {
    // Batches start small, so that progress shows early, and grow for speed.
    let (mut batch, mut most) = (Batch::default(), limits::BATCH_ITEMS);
    let first_bad = loop {
        match rows.next() {
            Some(Ok(entry)) => {
                // Posts and comments that wait for their parents must be stored before anything else refers to them.
                let ends_list =
                    batch.rows.last().is_some_and(|last| last.id.is_some() && last.list != entry.item.list());
                if ends_list && !send(std::mem::take(&mut batch)) {
                    return Vec::new();
                }
                batch.push(entry.into());
            }
            Some(Err(bad)) if sets_aside && bad.place.row.is_some() => batch.push_bad(bad),
            end => break end.and_then(Result::err),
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
