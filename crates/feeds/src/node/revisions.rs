//! Which subjects have been revised lately, so that a sync asks the database only about those.

use std::{hash::Hash, sync::Arc};

use fanline_model::{Position, Result, Revision, Subject, UserId};
use fanline_store::{
    events,
    read::{revisions, users},
};
use foldhash::HashMap;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

const BYTES_FOR_A_SUBJECT: u64 = 40;

/// When each subject last changed, as far back as there is room for.
pub struct Revised<S = Subject> {
    latest: HashMap<S, Position>,
    /// Every subject that was revised after this is in `latest`.
    known_after: Position,
    most: usize,
}

impl<S: Hash + Eq + Copy> Revised<S> {
    pub fn new(known_after: Position, budget: u64) -> Self {
        Revised {
            latest: HashMap::default(),
            known_after,
            most: (budget / BYTES_FOR_A_SUBJECT).max(2) as usize,
        }
    }

    /// May say so of a subject that was not.
    pub fn after(&self, subject: S, position: Position) -> bool {
        self.known_after > position || self.is_known_after(subject, position)
    }

    /// May deny it of a subject that was.
    pub fn is_known_after(&self, subject: S, position: Position) -> bool {
        self.latest.get(&subject).is_some_and(|latest| *latest > position)
    }

    /// `None` if the position is too far back to say.
    pub fn all_after(&self, position: Position) -> Option<impl Iterator<Item = S>> {
        let later = self.latest.iter().filter(move |(_, latest)| **latest > position);
        (self.known_after <= position).then(|| later.map(|(subject, _)| *subject))
    }

    pub fn record(&mut self, subject: S, at: Position) {
        self.latest.insert(subject, at);
        if self.latest.len() >= self.most {
            let mut positions: Vec<_> = self.latest.values().copied().collect();
            self.known_after = *positions.select_nth_unstable(self.most / 2).1;
            self.latest.retain(|_, latest| *latest > self.known_after);
        }
    }
}

/// A revision, with the position of the change that made it.
pub type Dated = (Position, Revision);

/// A subject's revisions after a position, oldest first. `None` if they are too many, or are not all stored.
#[derive(Clone)]
pub struct Revisions(pub Option<Arc<[Dated]>>);

impl Fact for Revisions {
    type Key = (Subject, Position);

    fn load(snapshot: &mut Snapshot, keys: &[Self::Key]) -> Result<Vec<Revisions>> {
        let (db, since) = (&mut *snapshot.db, keys[0].1);
        assert!(keys.iter().all(|key| key.1 == since), "a request has one head");
        let subjects: Vec<_> = keys.iter().map(|(subject, _)| subject.0).collect();
        let rows = if events::covers(db, since)? { revisions::after(db, &subjects, since)? } else { None };
        let Some(mut rows) = rows else { return Ok(vec![Revisions(None); keys.len()]) };
        rows.sort_unstable_by_key(|(_, position, _)| *position);
        let mut found = HashMap::<_, Vec<_>>::default();
        rows.into_iter()
            .for_each(|(subject, position, was)| found.entry(subject).or_default().push((position, was)));

        let readers: Vec<UserId> = keys.iter().filter_map(|(subject, _)| subject.as_reader()).collect();
        let readers = if readers.is_empty() { Vec::new() } else { users::numbered(db, &readers)? };
        let was_imported = |subject: &Subject| {
            readers.iter().any(|row| Subject::reader(row.id) == *subject && row.follows_imported > since)
        };
        let answer = |(subject, _): &Self::Key| {
            Revisions((!was_imported(subject)).then(|| found.remove(subject).unwrap_or_default().into()))
        };
        Ok(keys.iter().map(answer).collect())
    }

    /// The next sync has another head.
    fn can_be_cached(&self) -> bool {
        false
    }
}

impl HeapBytes for (Subject, Position) {}
impl HeapBytes for Revisions {}

/// Whether a position is part of this database's history, as far back as that is kept.
#[derive(Clone)]
pub struct InHistory(pub bool);

impl Fact for InHistory {
    type Key = Position;

    fn load(snapshot: &mut Snapshot, positions: &[Position]) -> Result<Vec<InHistory>> {
        positions.iter().map(|position| events::covers(snapshot.db, *position).map(InHistory)).collect()
    }

    fn can_be_cached(&self) -> bool {
        self.0
    }
}

impl HeapBytes for InHistory {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_that_is_forgotten_counts_as_revised_for_older_heads_only() {
        let mut revised = Revised::new(Position(0), 4 * BYTES_FOR_A_SUBJECT);
        (1..=4).for_each(|number| revised.record(Subject(number), Position(number * 10)));
        assert!(revised.after(Subject(1), Position(5)) && revised.after(Subject(4), Position(35)));
        assert!(!revised.after(Subject(1), Position(30)) && !revised.after(Subject(4), Position(40)));
    }
}
