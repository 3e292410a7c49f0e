//! The candidates of one window, on their way to a scorer.

use std::io::Write;

use fanline_model::{Id, Key, Order, Position, Time, UserId};

use super::{
    Reason,
    features::{PLAIN, Subject},
    scorers::Scorer,
    window::{Entry, write_ranked_item},
};
use crate::{
    feed::{expand::Expand, scan::Sink, viewer::Viewer},
    node::{Attempt, Item},
};

pub struct Pool<'r> {
    scorer: &'r Scorer,
    head: Position,
    order: Order,
    now: Time,
    candidates: Vec<Candidate>,
    /// For an external scorer: the candidates' JSON, end to end.
    batch: Vec<u8>,
    values: Vec<f64>,
}

struct Candidate {
    entry: Entry,
    sort_key: Key,
    score: f64,
    batch_end: usize,
}

pub struct Ranked {
    /// Best first, or newest first if they are not `scored`.
    pub entries: Vec<Entry>,
    pub scored: bool,
    /// The candidates to which the scorer answered null.
    pub dropped: usize,
}

impl<'r> Pool<'r> {
    pub fn new(scorer: &'r Scorer, head: Position, order: Order, expected: usize) -> Pool<'r> {
        let candidates = Vec::with_capacity(expected);
        Pool { scorer, head, order, now: Time::now(), candidates, batch: Vec::new(), values: Vec::new() }
    }

    pub fn authors(&self) -> impl Iterator<Item = UserId> {
        self.candidates.iter().map(|candidate| candidate.entry.author)
    }

    pub fn sort_key(&self, item: &Item) -> Key {
        self.order.sort_key(item.key)
    }

    /// After a failure the pool must be rewound.
    pub fn add(&mut self, viewer: &Viewer, item: &Item, reason: Option<Reason>) -> Attempt<()> {
        let subject = Subject::new(viewer, item, reason, self.now)?;
        let score = match self.scorer {
            Scorer::Formula(formula) => {
                self.values.clear();
                for (feature, _) in formula.mentions() {
                    self.values.push(subject.measure(feature)?);
                }
                formula.score(&self.values)
            }
            Scorer::External(_) => {
                write_ranked_item(&mut self.batch, viewer, item, reason, Expand::default())?;
                self.write_features(&subject).map(|()| 0.0)?
            }
        };
        let (entry, sort_key) = (Entry::new(item, self.head, reason), self.sort_key(item));
        self.candidates.push(Candidate { entry, sort_key, score, batch_end: self.batch.len() });
        Ok(())
    }

    /// Adds a last field to the item that ends the batch.
    fn write_features(&mut self, subject: &Subject) -> Attempt<()> {
        self.batch.pop();
        for (index, (name, feature)) in PLAIN.iter().enumerate() {
            let before = if index == 0 { r#","features":{"# } else { "," };
            write!(self.batch, r#"{before}"{name}":{}"#, subject.measure(feature)?)
                .expect("a Vec takes any write");
        }
        self.batch.extend_from_slice(b"}}");
        Ok(())
    }

    pub async fn rank(mut self, reader: &Id) -> Ranked {
        let (recalled, mut scored) = (self.candidates.len(), true);
        if let (Scorer::External(scorer), 1..) = (self.scorer, recalled) {
            let mut start = 0;
            let ends = self.candidates.iter().map(|candidate| candidate.batch_end);
            let items: Vec<_> =
                ends.map(|end| &self.batch[std::mem::replace(&mut start, end)..end]).collect();
            match scorer.score(reader, &items).await {
                Some(scores) => {
                    let mut scores = scores.into_iter();
                    self.candidates
                        .retain_mut(|it| scores.next().flatten().map(|score| it.score = score).is_some());
                }
                None => scored = false,
            }
        }
        // No score is NaN. Equal ones, which is all of them if the scorer failed, go newest first.
        self.candidates.sort_by(|a, b| {
            b.score
                .partial_cmp(&a.score)
                .filter(|it| it.is_ne())
                .unwrap_or_else(|| b.sort_key.cmp(&a.sort_key))
        });
        let entries: Vec<_> =
            self.candidates.iter().map(|candidate| candidate.entry.with_score(candidate.score)).collect();
        Ranked { dropped: recalled - entries.len(), entries, scored }
    }
}

impl Sink for Pool<'_> {
    fn push(&mut self, viewer: &Viewer, item: &Item) -> Attempt<()> {
        self.add(viewer, item, None)
    }

    fn touch(&self, item: &Item) -> u8 {
        item.touch_tallies()
    }

    fn checkpoint(&self) -> usize {
        self.candidates.len()
    }

    fn rewind(&mut self, checkpoint: usize) {
        self.candidates.truncate(checkpoint);
        self.batch.truncate(self.candidates.last().map_or(0, |last| last.batch_end));
    }
}
