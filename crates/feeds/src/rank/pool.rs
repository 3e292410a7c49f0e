//! The candidates of one window, on their way to a scorer.

use std::io::Write;

use fanline_model::{Key, Order, Position, Time, UserId};

use super::{
    explain::Record,
    features::{PLAIN, Subject},
    formula::Formula,
    reason::Reason,
    scorers::{Scorer, external},
    signals::Signals,
    walk::RankedWalk,
    window::{Entry, Window, write_ranked_item},
};
use crate::{
    feed::{expand::Expand, scan::Sink, viewer::Viewer},
    node::{Attempt, Item},
};

pub struct Pool<'r> {
    walk: &'r RankedWalk<'r>,
    signals: &'r Signals,
    head: Position,
    order: Order,
    now: Time,
    candidates: Vec<Candidate>,
    /// For an external scorer: the candidates' JSON, end to end.
    batch: Vec<u8>,
    values: Vec<f64>,
}

pub struct Candidate {
    pub entry: Entry,
    pub sort_key: Key,
    pub reposted: Option<Position>,
    /// `None` if it is dropped.
    score: Option<f64>,
    batch_end: usize,
}

pub struct Ranked {
    /// Best first, or newest first if they are not `scored`.
    pub kept: Vec<Candidate>,
    pub scored: bool,
    /// Those that failed `keep_if`, or to which the scorer answered null.
    pub dropped: Vec<Position>,
}

impl<'r> Pool<'r> {
    pub fn new(walk: &'r RankedWalk<'r>, signals: &'r Signals, window: &Window, expected: usize) -> Pool<'r> {
        Pool {
            walk,
            signals,
            head: window.head,
            order: if window.since.is_some() { Order::Committed } else { Order::Created },
            now: Time::now(),
            candidates: Vec::with_capacity(expected),
            batch: Vec::new(),
            values: Vec::new(),
        }
    }

    pub fn authors(&self) -> impl Iterator<Item = UserId> {
        self.candidates.iter().map(|candidate| candidate.entry.author)
    }

    pub fn sort_key(&self, item: &Item) -> Key {
        self.order.sort_key(item.key)
    }

    /// `offered` is the similarity that an external source gave it. After a failure the pool must be rewound.
    pub fn add(&mut self, viewer: &Viewer, item: &Item, reason: Reason, offered: f32) -> Attempt<()> {
        let (walk, name) = (self.walk, self.walk.ranker.reason_names.of(reason));
        let mut subject = Subject::new(viewer, item, name, self.signals, self.now)?;
        subject.offered_similarity = offered;
        let is_kept = match &walk.ranking.settings.keep_if {
            Some(test) => self.measure(test, &subject).map(|values| test.holds(values))?,
            None => true,
        };
        let score = match &walk.ranking.scorer {
            _ if !is_kept => None,
            Scorer::Formula(formula) => Some(formula.score(self.measure(formula, &subject)?)),
            Scorer::External(_) => {
                write_ranked_item(&mut self.batch, viewer, item, walk.label(reason), Expand::default())?;
                self.write_features(&subject).map(|()| Some(0.0))?
            }
        };
        let mut entry = Entry::new(item, self.head, reason);
        if walk.explain {
            entry.record = Some(Record { score: None, similarity: subject.similarity()?, held_by: None });
        }
        let (sort_key, reposted) = (self.sort_key(item), item.reposted());
        self.candidates.push(Candidate { entry, sort_key, reposted, score, batch_end: self.batch.len() });
        Ok(())
    }

    fn measure(&mut self, formula: &Formula, subject: &Subject) -> Attempt<&[f64]> {
        self.values.clear();
        for (feature, _) in formula.mentions() {
            self.values.push(subject.measure(feature)?);
        }
        Ok(&self.values)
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

    pub async fn rank(mut self) -> Ranked {
        let scored = self.ask_scorer().await;
        let dropped = self.candidates.extract_if(.., |candidate| candidate.score.is_none());
        let dropped = dropped.map(|candidate| candidate.entry.position(self.head)).collect();
        // No score is NaN. Equal ones, which is all of them if the scorer failed, go newest first.
        self.candidates.sort_unstable_by(|a, b| {
            let by_score = b.score.partial_cmp(&a.score).filter(|order| order.is_ne());
            by_score.unwrap_or_else(|| b.sort_key.cmp(&a.sort_key))
        });
        for Candidate { entry, score, .. } in self.candidates.iter_mut().filter(|_| scored) {
            *entry = entry.with_score(score.unwrap_or_default());
        }
        Ranked { kept: self.candidates, scored, dropped }
    }

    /// False if an external scorer failed.
    async fn ask_scorer(&mut self) -> bool {
        let (Scorer::External(scorer), false) = (&self.walk.ranking.scorer, self.batch.is_empty()) else {
            return true;
        };
        let mut start = 0;
        let ends =
            self.candidates.iter().filter_map(|candidate| candidate.score.and(Some(candidate.batch_end)));
        let items: Vec<_> = ends.map(|end| &self.batch[std::mem::replace(&mut start, end)..end]).collect();
        let Some(scores) = external::score(scorer, self.walk.reader, &items).await else { return false };
        let sent = self.candidates.iter_mut().filter(|candidate| candidate.score.is_some());
        sent.zip(scores).for_each(|(candidate, score)| candidate.score = score);
        true
    }
}

impl Sink for Pool<'_> {
    fn push(&mut self, viewer: &Viewer, item: &Item) -> Attempt<()> {
        self.add(viewer, item, Reason::FOLLOWING, 0.0)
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
