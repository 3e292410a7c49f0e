//! One bounded cache, and the rule that keeps a slow fill from undoing a change.

use std::hash::{BuildHasher, Hash};

use fanline_model::{Edge, Id, Position, UserId};
use fanline_store::inbox::redis::SharedKey;
use foldhash::fast::RandomState;
use quick_cache::{Weighter, unsync};

const BUCKETS: usize = 4096;

/// A value's size outside itself, with what the allocator rounds it up by.
pub trait HeapBytes {
    fn heap_bytes(&self) -> usize {
        0
    }
}

impl HeapBytes for UserId {}
impl HeapBytes for Position {}
impl HeapBytes for Option<Position> {}
impl HeapBytes for Edge {}
impl HeapBytes for i64 {}
impl HeapBytes for () {}

impl HeapBytes for Id {
    fn heap_bytes(&self) -> usize {
        16 + self.len().next_multiple_of(16)
    }
}

#[derive(Clone)]
struct ByBytes;

impl<K: HeapBytes, V: HeapBytes> Weighter<K, V> for ByBytes {
    fn weight(&self, key: &K, value: &V) -> u64 {
        // The cache's tables grow by doubling, and so may be half empty.
        let slot = 2 * (size_of::<K>() + size_of::<V>() + 32);
        let heap = key.heap_bytes() + value.heap_bytes();
        (slot + heap + heap / 8) as u64
    }
}

pub struct Cache<K, V> {
    cache: unsync::Cache<K, V, ByBytes>,
    /// When any key of each bucket last changed. Sharing a bucket only costs a key a fill.
    changed: Box<[Position]>,
    hasher: RandomState,
    shared_key: fn(&K) -> Option<SharedKey>,
    /// The shared keys that the commit being applied has changed.
    shared_changes: Vec<SharedKey>,
}

impl<K: Hash + Eq + HeapBytes, V: HeapBytes> Cache<K, V> {
    pub fn new(budget: u64) -> Self {
        let changed = vec![Position(0); BUCKETS].into();
        Cache {
            cache: unsync::Cache::with_weighter(budget, ByBytes),
            changed,
            hasher: RandomState::default(),
            shared_key: |_| None,
            shared_changes: Vec::new(),
        }
    }

    pub fn note_changes(&mut self, shared_key: fn(&K) -> Option<SharedKey>) {
        self.shared_key = shared_key;
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = SharedKey> + use<K, V> {
        std::mem::take(&mut self.shared_changes).into_iter()
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.cache.get(key)
    }

    /// Does not count as a use, and so writes nothing.
    pub fn peek(&self, key: &K) -> Option<&V> {
        self.cache.peek(key)
    }

    pub fn bytes(&self) -> u64 {
        self.cache.weight()
    }

    /// Whether a load would add to what is cached, and not only take the place of something else.
    pub fn has_room(&self) -> bool {
        self.cache.weight() < self.cache.capacity() / 8 * 7
    }

    /// Takes a value read at a position that the node has applied, unless the log has overtaken it.
    pub fn install(&mut self, key: K, value: V, read_at: Position) {
        if !self.changed_after(&key, read_at) {
            self.cache.insert(key, value);
        }
    }

    /// May say so of a key that did not change.
    pub fn changed_after(&self, key: &K, position: Position) -> bool {
        self.changed[self.bucket(key)] > position
    }

    pub fn forget(&mut self, key: &K, at: Position) {
        self.note_change(key, at);
        self.cache.remove(key);
    }

    /// Takes the value that a change has just stored.
    pub fn replace(&mut self, key: K, value: V, at: Position) {
        self.note_change(&key, at);
        self.cache.insert(key, value);
    }

    pub fn update(&mut self, key: &K, at: Position, change: impl FnOnce(&mut V)) {
        self.note_change(key, at);
        if let Some(mut value) = self.cache.peek_mut(key) {
            change(&mut value);
        }
        // A value that grows in place evicts nothing by itself.
        if self.cache.weight() > self.cache.capacity() {
            self.cache.set_capacity(self.cache.capacity());
        }
    }

    fn note_change(&mut self, key: &K, at: Position) {
        self.shared_changes.extend((self.shared_key)(key));
        let changed = &mut self.changed[self.bucket(key)];
        *changed = at.max(*changed);
    }

    fn bucket(&self, key: &K) -> usize {
        self.hasher.hash_one(key) as usize % BUCKETS
    }
}
