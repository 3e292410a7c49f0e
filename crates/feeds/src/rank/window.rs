//! A window: one batch of candidates in their order, and where recall goes on after it.

use fanline_model::{Position, UserId};
use serde::{Deserialize, Serialize};

use super::{Reason, sources::home::Frontier};
use crate::{
    feed::{expand::Expand, render::write_item, viewer::Viewer},
    node::{Attempt, Item},
};

/// Goes up with any change to what a window holds.
pub const FORMAT: u8 = 2;

/// Never changes once it is stored, so a cursor can be used any number of times.
#[derive(Serialize, Deserialize)]
pub struct Window {
    /// First, so that a window which another release stored is not misread.
    pub format: u8,
    pub head: Position,
    pub since: Option<Position>,
    pub entries: Vec<Entry>,
    pub frontier: Frontier,
    /// False if the scorer failed, and the entries are newest first.
    pub scored: bool,
    /// The scorer or a source failed.
    pub degraded: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    /// The post's position, counted back from the head, which takes fewer bytes.
    before_head: u64,
    pub author: UserId,
    /// A hash that every node agrees on. Kinds that share one are only mixed less well.
    pub kind: u8,
    pub reason: Option<Reason>,
    /// The score on a coarse scale, which goes up by one where the score doubles.
    pub level: i16,
}

/// The entries of a window that a walk has shown or passed over.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Used(Vec<u8>);

impl Entry {
    pub fn new(item: &Item, head: Position, reason: Option<Reason>) -> Entry {
        let kind = item.kind().bytes().fold(0, |hash: u8, byte| hash.wrapping_mul(31).wrapping_add(byte));
        Entry {
            before_head: head.0.abs_diff(item.key.position.0),
            author: item.author,
            kind,
            reason,
            level: 0,
        }
    }

    pub fn with_score(self, score: f64) -> Entry {
        // Any score but zero is then at least one step from it, and most are within a byte or two.
        let steps = (score.abs().log2().round() + 64.0).clamp(1.0, 128.0) as i16;
        Entry { level: if score == 0.0 { 0 } else { steps * score.signum() as i16 }, ..self }
    }

    pub fn position(&self, head: Position) -> Position {
        Position(head.0 - self.before_head as i64)
    }
}

impl Window {
    pub fn empty(head: Position, since: Option<Position>, frontier: Frontier) -> Window {
        Window { format: FORMAT, head, since, entries: Vec::new(), frontier, scored: true, degraded: false }
    }

    /// Each with its index.
    pub fn unused<'w>(&'w self, used: &'w Used) -> impl Iterator<Item = (usize, &'w Entry)> {
        self.entries.iter().enumerate().filter(|(index, _)| !used.contains(*index))
    }

    pub fn drop_used(&mut self, used: &mut Used) {
        if !used.0.is_empty() {
            self.entries = self.unused(used).map(|(_, entry)| *entry).collect();
            used.0.clear();
        }
    }
}

impl Used {
    fn contains(&self, index: usize) -> bool {
        self.0.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
    }

    pub fn insert(&mut self, index: usize) {
        self.0.resize(self.0.len().max(index / 8 + 1), 0);
        self.0[index / 8] |= 1 << (index % 8);
    }
}

pub fn write_ranked_item(
    out: &mut Vec<u8>,
    viewer: &Viewer,
    item: &Item,
    reason: Option<Reason>,
    expand: Expand,
) -> Attempt<()> {
    write_item(out, viewer, item, expand)?;
    if let Some(reason) = reason {
        out.pop();
        [r#","reason":""#, reason.name(), r#""}"#]
            .iter()
            .for_each(|part| out.extend_from_slice(part.as_bytes()));
    }
    Ok(())
}
