//! The cache that nodes share in Redis, which spares PostgreSQL the loads of a node that is small or new.
//!
//! Its entries are true at the mark in their stamp. A node trusts one if that mark is in its log and it has seen no
//! later change of that key. What counts as a change is what the node's own caches are told, so there is no second
//! list of rules. Any node moves the stamp on, and deletes what has changed.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use fanline_model::{Position, Result};
use fanline_store::inbox::{
    Epoch,
    redis::{RedisInboxes, SharedKey, Stamp},
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Node, fact::Entries, lacking::Found, sharing::OUTBOXES};

pub const ADVANCE_EVERY: Duration = Duration::from_millis(500);
/// A node that is new cannot tell what has changed since the stamp. It leaves it to the others for this long.
pub const LEFT_TO_OTHERS: Duration = Duration::from_secs(2);
/// These two keep each command short, since Redis runs one at a time.
const MOST_KEYS_READ: usize = 16_384;
const ENTRIES_IN_AN_ADD: usize = 256;
/// Room for the longest list of follows on default settings.
const LARGEST_ENTRY: usize = 64 << 10;
/// The bytes that may be on their way to Redis. More are not shared.
const MOST_BYTES_UNSENT: usize = 8 << 20;

pub struct SharedCache {
    redis: Arc<RedisInboxes>,
    /// Each part's stamp when it was last seen, and since when it has been that.
    stamps: Mutex<Vec<Option<(Stamp, Instant)>>>,
    unsent: Arc<Semaphore>,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl SharedCache {
    pub fn new(redis: Arc<RedisInboxes>) -> SharedCache {
        SharedCache {
            stamps: Mutex::new(vec![None; redis.cache_parts()]),
            redis,
            unsent: Arc::new(Semaphore::new(MOST_BYTES_UNSENT)),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        }
    }

    /// The entries that were found, and those that were left to the database.
    pub fn counts(&self) -> [u64; 2] {
        [&self.hits, &self.misses].map(|count| count.load(Relaxed))
    }

    /// Also gives the position at which the entries are true. A Redis that fails has none.
    pub(super) async fn read(&self, node: &Node, mut keys: Vec<SharedKey>) -> Result<(Entries, Position)> {
        keys.sort_unstable();
        keys.dedup();
        let wanted = keys.len();
        keys.truncate(MOST_KEYS_READ);
        let mut parts = self.by_part(keys, |key| *key);
        // What has only just changed is not worth a round trip.
        parts.retain_mut(|(part, keys)| {
            if let Some(stamp) = self.known_stamp(*part) {
                let state = node.state.read();
                keys.retain(|key| !state.shared_changes.is_known_after(*key, stamp.as_of.position));
            }
            !keys.is_empty()
        });
        let mut answers = Vec::new();
        for ((part, keys), answer) in parts
            .iter()
            .zip(join_all(parts.iter().map(|(part, keys)| self.redis.read_cache(*part, keys))).await)
        {
            if let Ok(Some((stamp, values))) = answer {
                self.note_stamp(*part, Some(stamp));
                node.reach(stamp.as_of.position).await?;
                answers.push((stamp, keys, values));
            }
        }

        let (state, mut entries) = (node.state.read(), Entries::default());
        entries.reserve(wanted);
        for (stamp, keys, values) in answers.into_iter().filter(|(stamp, ..)| state.recent.holds(stamp.as_of))
        {
            let since = stamp.as_of.position;
            let found = keys.iter().zip(values).filter_map(|(key, value)| Some((*key, (since, value?))));
            entries.extend(found.filter(|(key, _)| !state.shared_changes.after(*key, since)));
        }
        self.hits.fetch_add(entries.len() as u64, Relaxed);
        self.misses.fetch_add((wanted - entries.len()) as u64, Relaxed);
        Ok((entries, state.recent.end().position))
    }

    /// Shares what was true at the stamp too, without waiting for Redis. The node has applied all that was found.
    pub(super) fn add(&self, node: &Node, found: &Found, generation: u64) {
        let mut entries = found.facts.pack();
        entries.extend(found.outboxes.iter().filter_map(|((id, _), outbox)| OUTBOXES.entry(id, outbox)));
        let state = node.state.read();
        for (part, mut entries) in self.by_part(entries, |(key, _)| *key) {
            let is_ours = |stamp: &Stamp| state.generation == generation && state.recent.holds(stamp.as_of);
            let Some(stamp) = self.known_stamp(part).filter(is_ours) else { continue };
            let earlier = found.read_at.min(stamp.as_of.position);
            entries.retain(|(key, value)| {
                value.len() <= LARGEST_ENTRY && !state.shared_changes.after(*key, earlier)
            });
            let bytes = entries
                .iter()
                .map(|(_, value)| size_of::<(SharedKey, Vec<u8>)>() + value.len())
                .sum::<usize>();
            let room = self.unsent.clone().try_acquire_many_owned(bytes as u32).ok();
            let (Some(room), redis) = (room.filter(|_| bytes > 0), self.redis.clone()) else { continue };
            tokio::spawn(async move {
                for some in entries.chunks(ENTRIES_IN_AN_ADD) {
                    // Redis's outages are logged where they are found.
                    let _ = redis.add_to_cache(part, stamp, some).await;
                }
                drop(room);
            });
        }
    }

    /// Moves every stamp to the node's mark. One that the node cannot follow on from gets a new epoch, which voids its
    /// entries, once it has stood still for `patience`.
    pub async fn advance(&self, node: &Node, patience: Duration) {
        join_all((0..self.redis.cache_parts()).map(|part| self.advance_part(node, part, patience))).await;
    }

    /// For a node that delivers nothing, and so has no heartbeat that would.
    pub async fn renew_lease(&self) -> Result<()> {
        self.redis.renew_lease().await
    }

    async fn advance_part(&self, node: &Node, part: usize, patience: Duration) -> Result<()> {
        let from = self.redis.cache_stamp(part).await?;
        let stood_for = self.note_stamp(part, from);
        node.reach(from.map_or(Position(0), |stamp| stamp.as_of.position)).await?;
        let (to, changed) = {
            let state = node.state.read();
            let (as_of, from) = (state.recent.end(), from.filter(|stamp| state.recent.holds(stamp.as_of)));
            match from.and_then(|from| Some((from, state.shared_changes.all_after(from.as_of.position)?))) {
                Some((from, _)) if from.as_of == as_of => return Ok(()),
                Some((from, changed)) => {
                    let of_part = changed.filter(|key| self.redis.cache_part_of(*key) == part);
                    (Stamp { as_of, ..from }, of_part.collect())
                }
                None if stood_for < patience => return Ok(()),
                None => (Stamp { epoch: Epoch(rand::random()), as_of }, Vec::new()),
            }
        };
        if self.redis.advance_cache(part, from, to, &changed).await? {
            self.note_stamp(part, Some(to));
        }
        Ok(())
    }

    fn known_stamp(&self, part: usize) -> Option<Stamp> {
        self.stamps.lock()[part].map(|(stamp, _)| stamp)
    }

    /// Gives how long it has been the same. A missing one has been so for ever.
    fn note_stamp(&self, part: usize, stamp: Option<Stamp>) -> Duration {
        let known = &mut self.stamps.lock()[part];
        if known.map(|(stamp, _)| stamp) != stamp {
            *known = stamp.map(|stamp| (stamp, Instant::now()));
        }
        known.map_or(Duration::MAX, |(_, since)| since.elapsed())
    }

    /// Leaves out the parts that have none.
    fn by_part<T>(&self, all: Vec<T>, key: impl Fn(&T) -> SharedKey) -> Vec<(usize, Vec<T>)> {
        let mut parts = Vec::from_iter((0..self.redis.cache_parts()).map(|part| (part, Vec::new())));
        all.into_iter().for_each(|one| parts[self.redis.cache_part_of(key(&one))].1.push(one));
        parts.retain(|(_, some)| !some.is_empty());
        parts
    }
}
