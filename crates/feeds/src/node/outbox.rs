//! Outboxes: for each source and order, an unbroken window of their newest sort keys.

use fanline_model::{AuthorRow, Key, Order, Position, Source, UserId};
use fanline_store::{inbox::redis::SharedKey, read::sources::Stretch};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, HeapBytes};

/// A window grows as readers scroll past it, up to this. Deeper pages read the index each time.
const LONGEST: usize = 8192;

pub type OutboxId = (Source, Order);

/// Every sort key of a source from `keys[0]` up to, but not including, `below`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outbox {
    below: Key,
    /// Oldest first, so that a new post is pushed on the end.
    keys: Vec<Key>,
    /// No key is older than these.
    whole: bool,
}

pub struct Outboxes(Cache<OutboxId, Outbox>);

#[derive(Clone, Copy)]
pub struct OutboxSizes {
    pub first: usize,
}

impl Outbox {
    pub fn loaded(stretch: Stretch, keys: Vec<Key>) -> Outbox {
        Outbox { below: stretch.beyond, whole: keys.len() < stretch.limit, keys }
    }

    pub fn is_top(&self) -> bool {
        self.below == Key::MAX
    }

    /// The keys that come next below `key`, and whether they are all that is left. `None` if the window
    /// cannot say what the next one is.
    pub fn below(&self, key: Key) -> Option<(&[Key], bool)> {
        let count = match self.keys.last() {
            Some(newest) if *newest >= key => self.keys.partition_point(|it| *it < key),
            _ => self.keys.len(),
        };
        (key <= self.below && (count > 0 || self.whole)).then(|| (&self.keys[..count], self.whole))
    }
}

impl OutboxSizes {
    /// What to load for a read that needs `needed` keys below `below`. A request's first load for a source
    /// starts or doubles the cached window, so that the next reader finds more; any later one goes straight
    /// to the place.
    pub fn stretch(
        self,
        source: Source,
        below: Key,
        needed: usize,
        cached: Option<&Outbox>,
        is_first: bool,
    ) -> Stretch {
        let limit = needed.max(self.first);
        match cached.map(|window| &window.keys[..]) {
            None | Some([]) if is_first => Stretch { source, beyond: Key::MAX, limit },
            Some(keys) if is_first && keys.len() < LONGEST => {
                Stretch { source, beyond: keys[0], limit: limit.max(keys.len()) }
            }
            _ => Stretch { source, beyond: below, limit },
        }
    }
}

impl Outboxes {
    pub fn new(budget: u64) -> Outboxes {
        Outboxes(Cache::new(budget))
    }

    pub fn get(&self, id: OutboxId) -> Option<&Outbox> {
        self.0.get(&id)
    }

    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    pub fn note_changes(&mut self, shared_key: fn(&OutboxId) -> Option<SharedKey>) {
        self.0.note_changes(shared_key);
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = SharedKey> + use<> {
        self.0.take_changes()
    }

    pub fn have_room(&self) -> bool {
        self.0.has_room()
    }

    /// Keeps a stretch if it starts at the top, or just where the cached window ends.
    pub fn install(&mut self, id: OutboxId, stretch: &Outbox, read_at: Position) {
        let newer: &[Key] = match self.get(id) {
            Some(window) if window.keys.first() == Some(&stretch.below) && window.keys.len() < LONGEST => {
                &window.keys
            }
            Some(window) if !window.keys.is_empty() => return,
            _ if stretch.below == Key::MAX => &[],
            _ => return,
        };
        let keys = [&stretch.keys, newer].concat();
        self.0.install(id, Outbox { below: Key::MAX, keys, whole: stretch.whole }, read_at);
    }

    /// Starts a window at the author's newest key if there is none, before a new post goes on top. A page can then
    /// take that post, which no inbox has yet, and see that the one before is too old, without a load.
    ///
    /// The key may be of a deleted post, which reads pass over as they do in an inbox.
    pub fn start(&mut self, author: UserId, row: &AuthorRow, at: Position) {
        let (id, whole) = ((Source::Author(author), Order::Created), row.newest == Key::MIN);
        if self.0.peek(&id).is_none() {
            let keys = if whole { Vec::new() } else { vec![row.newest] };
            self.0.install(id, Outbox { below: Key::MAX, keys, whole }, at);
        }
    }

    pub fn add(&mut self, source: Source, post: Key, at: Position) {
        self.update(source, post, at, |window, key| {
            let Err(index) = window.keys.binary_search(&key) else { return };
            // Below a window that is not whole there may be keys that it knows nothing of.
            if index > 0 || window.whole {
                if window.keys.len() == window.keys.capacity() {
                    window.keys.reserve_exact(window.keys.len() / 4 + 4);
                }
                window.keys.insert(index, key);
            }
            if window.keys.len() >= 2 * LONGEST {
                (window.keys, window.whole) = (window.keys.split_off(LONGEST), false);
            }
        });
    }

    pub fn remove(&mut self, source: Source, post: Key, at: Position) {
        self.update(source, post, at, |window, key| {
            if let Ok(index) = window.keys.binary_search(&key) {
                window.keys.remove(index);
            }
        });
    }

    pub fn forget(&mut self, source: Source, at: Position) {
        self.0.forget(&(source, Order::Created), at);
    }

    fn update(&mut self, source: Source, post: Key, at: Position, change: impl Fn(&mut Outbox, Key)) {
        for order in [Order::Created, Order::Committed] {
            self.0.update(&(source, order), at, |window| change(window, order.sort_key(post)));
        }
    }
}

impl HeapBytes for Outbox {
    fn heap_bytes(&self) -> usize {
        self.keys.capacity() * size_of::<Key>()
    }
}

impl HeapBytes for OutboxId {}
