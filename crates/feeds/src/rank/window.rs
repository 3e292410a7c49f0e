//! A window: one batch of candidates in their order, and where recall goes on after it.

use fanline_model::{Position, UserId};
use serde::{Deserialize, Serialize};

use super::{
    blend::Part,
    explain::Record,
    overlap::Overlap,
    reason::Reason,
    sources::{explored::Explored, home::Frontier},
};
use crate::{
    feed::{expand::Expand, render::write_item, scan::Walk, viewer::Viewer},
    node::{Attempt, Item},
};

/// Goes up with any change to what a window holds.
pub const FORMAT: u8 = 3;

/// Never changes once it is stored, so a cursor can be used any number of times.
#[derive(Serialize, Deserialize)]
pub struct Window {
    /// First, so that a window which another release stored is not misread.
    pub format: u8,
    pub head: Position,
    pub since: Option<Position>,
    /// Those of each part are in order.
    pub entries: Vec<Entry>,
    pub followed: Frontier,
    pub recommended: Explored,
    /// For `for-you`.
    pub overlap: Option<Overlap>,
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
    pub reason: Reason,
    /// The score on a coarse scale, which goes up by one where the score doubles.
    pub level: i16,
    /// In a walk that is explained.
    pub record: Option<Record>,
}

/// The entries of a window that a walk has shown or passed over.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Used(Vec<u8>);

impl Entry {
    pub fn new(item: &Item, head: Position, reason: Reason) -> Entry {
        let kind = item.kind().bytes().fold(0, |hash: u8, byte| hash.wrapping_mul(31).wrapping_add(byte));
        Entry {
            before_head: head.0.abs_diff(item.key.position.0),
            author: item.author,
            kind,
            reason,
            level: 0,
            record: None,
        }
    }

    pub fn with_score(self, score: f64) -> Entry {
        // Any score but zero is then at least one step from it, and most are within a byte or two.
        let steps = (score.abs().log2().round() + 64.0).clamp(1.0, 128.0) as i16;
        Entry {
            level: if score == 0.0 { 0 } else { steps * score.signum() as i16 },
            record: self.record.map(|record| Record { score: Some(score as f32), ..record }),
            ..self
        }
    }

    pub fn position(&self, head: Position) -> Position {
        Position(head.0 - self.before_head as i64)
    }

    pub fn part(&self) -> Part {
        Part::of(self.reason)
    }
}

impl Window {
    pub fn empty(walk: Walk, overlap: Option<Overlap>) -> Window {
        Window {
            format: FORMAT,
            head: walk.head,
            since: walk.since,
            entries: Vec::new(),
            followed: Frontier::at(walk),
            recommended: Explored::nothing(walk.head),
            overlap,
            scored: true,
            degraded: false,
        }
    }

    /// Whether recall has nothing more for this part.
    pub fn is_at_end(&self, part: Part) -> bool {
        match part {
            Part::Followed => self.followed.is_at_end(),
            Part::Recommended => self.recommended.is_at_end,
        }
    }

    pub fn posts(&self, part: Part) -> impl Iterator<Item = Position> {
        self.entries.iter().filter(move |entry| entry.part() == part).map(|entry| entry.position(self.head))
    }

    /// Each with its index.
    pub fn unused<'w>(&'w self, part: Part, used: &'w Used) -> impl Iterator<Item = (usize, &'w Entry)> {
        let entries = self.entries.iter().enumerate();
        entries.filter(move |(index, entry)| !used.contains(*index) && entry.part() == part)
    }

    pub fn drop_used(&mut self, used: &mut Used) {
        let (mut index, mut recommended) = (0, Vec::new());
        self.entries.retain(|entry| {
            let is_used = used.contains(index);
            index += 1;
            if is_used && entry.part() == Part::Recommended {
                recommended.push(entry.position(self.head));
            }
            !is_used
        });
        self.recommended.take(recommended);
        used.0.clear();
    }

    /// Lets go of the last recommendation that a later window can find again, and says whether there was one.
    pub fn shed(&mut self) -> bool {
        let can_return = |entry: &Entry| {
            entry.part() == Part::Recommended && entry.position(self.head) < self.recommended.below
        };
        let Some(index) = self.entries.iter().rposition(can_return) else { return false };
        self.entries.remove(index);
        self.recommended.is_at_end = false;
        true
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
    reason: Option<&str>,
    expand: Expand,
) -> Attempt<()> {
    write_item(out, viewer, item, expand)?;
    if let Some(reason) = reason {
        out.pop();
        [r#","reason":""#, reason, r#""}"#].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
    }
    Ok(())
}
