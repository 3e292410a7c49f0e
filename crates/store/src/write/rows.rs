//! One table as a transaction sees it: the rows that were loaded, with the changes that were decided since.

use std::{cell::RefCell, hash::Hash};

use fanline_model::{Error, Result};
use foldhash::{HashMap, HashSet};

/// Why a write could not be decided.
pub enum Stop {
    /// It asked for a row that is not loaded. The row has been noted, and the write will be run again.
    Missing,
    Refused(Error),
}

pub type Decision<T> = std::result::Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Refused(error)
    }
}

pub struct Rows<K, R> {
    /// `None` for a key that is known to have no row.
    known: HashMap<K, Option<R>>,
    wanted: RefCell<Vec<K>>,
    /// What each change replaced, oldest first.
    replaced: Vec<(K, Option<R>)>,
}

/// The net effect of a transaction on a table, each list in order of key.
pub struct Edits<R> {
    pub added: Vec<R>,
    pub changed: Vec<R>,
    pub removed: Vec<R>,
}

impl<R> Edits<R> {
    pub fn all(&self) -> impl Iterator<Item = &R> {
        self.added.iter().chain(&self.changed).chain(&self.removed)
    }
}

/// What a savepoint needs of a table.
pub trait Undo {
    fn changes(&self) -> usize;
    fn undo_to(&mut self, changes: usize);
}

impl<K, R> Default for Rows<K, R> {
    fn default() -> Self {
        Rows { known: HashMap::default(), wanted: RefCell::default(), replaced: Vec::new() }
    }
}

impl<K: Hash + Ord + Clone, R: PartialEq> Rows<K, R> {
    pub fn get(&self, key: &K) -> Decision<Option<&R>> {
        self.known.get(key).map(Option::as_ref).ok_or_else(|| {
            self.wanted.borrow_mut().push(key.clone());
            Stop::Missing
        })
    }

    /// Has the next load include this row, so that a write which needs several does not find them one by one.
    pub fn prefetch(&self, key: &K) {
        let _ = self.get(key);
    }

    /// A row that this transaction has loaded or made, without asking for a load.
    pub fn peek(&self, key: &K) -> Option<&R> {
        self.known.get(key)?.as_ref()
    }

    /// A key that was not loaded must have no row in the database.
    pub fn set(&mut self, key: K, row: R) {
        let before = self.known.insert(key.clone(), Some(row)).flatten();
        self.replaced.push((key, before));
    }

    pub fn remove(&mut self, key: &K) -> Option<&R> {
        let before = self.known.get_mut(key)?.take()?;
        self.replaced.push((key.clone(), Some(before)));
        self.replaced.last()?.1.as_ref()
    }

    /// Takes a row that a query has found, unless the transaction knows better.
    pub fn learn(&mut self, key: K, row: R) {
        self.known.entry(key).or_insert(Some(row));
    }

    /// `fetch` is given the wanted keys in order, so that it walks its index once, and is not called for none.
    pub fn load(&mut self, fetch: impl FnOnce(&[K]) -> Result<Vec<(K, R)>>) -> Result<()> {
        let mut wanted = self.wanted.take();
        wanted.retain(|key| !self.known.contains_key(key));
        wanted.sort_unstable();
        wanted.dedup();
        if !wanted.is_empty() {
            self.known.reserve(wanted.len());
            fetch(&wanted)?.into_iter().for_each(|(key, row)| self.learn(key, row));
            wanted.into_iter().for_each(|key| _ = self.known.entry(key).or_default());
        }
        Ok(())
    }

    /// Each row that differs from what is stored, as it was and as it is, in order of key.
    pub fn into_differences(mut self) -> impl Iterator<Item = (Option<R>, Option<R>)> {
        let mut met = HashSet::default();
        self.replaced.retain(|(key, _)| met.insert(key.clone()));
        self.replaced.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let pairs =
            self.replaced.into_iter().map(move |(key, stored)| (stored, self.known.remove(&key).flatten()));
        pairs.filter(|(stored, now)| stored != now)
    }

    pub fn into_edits(self) -> Edits<R> {
        let mut edits = Edits { added: Vec::new(), changed: Vec::new(), removed: Vec::new() };
        for difference in self.into_differences() {
            match difference {
                (None, now) => edits.added.extend(now),
                (Some(_), Some(now)) => edits.changed.push(now),
                (Some(stored), None) => edits.removed.push(stored),
            }
        }
        edits
    }
}

impl<K: Hash + Eq, R> Undo for Rows<K, R> {
    fn changes(&self) -> usize {
        self.replaced.len()
    }

    fn undo_to(&mut self, changes: usize) {
        self.known.extend(self.replaced.drain(changes..).rev());
    }
}

/// Rows that are only ever added to.
impl<T> Undo for Vec<T> {
    fn changes(&self) -> usize {
        self.len()
    }

    fn undo_to(&mut self, changes: usize) {
        self.truncate(changes);
    }
}
