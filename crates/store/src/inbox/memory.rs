//! Inboxes in this process, under a memory budget.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use bytes::Bytes;
use fanline_model::{Ref, Result, UserId};
use parking_lot::Mutex;
use quick_cache::{Weighter, unsync::Cache};

use super::{
    Header, InboxLimits, InboxStore, PARTITIONS, Share, Slice, Step, Ticket, Watermark, partition_of,
};

/// What the cache and the allocator spend on an entry besides its contents.
const ENTRY_OVERHEAD: u64 = 224;

pub struct MemoryInboxes {
    limits: InboxLimits,
    partitions: Vec<Mutex<Partition>>,
    snapshots: Mutex<Cache<u128, Snapshot, ByBytes>>,
}

struct Partition {
    watermark: Option<Watermark>,
    inboxes: Cache<UserId, Inbox, ByBytes>,
}

struct Inbox {
    header: Option<Header>,
    old_end: OldEnd,
    entries: VecDeque<Ref>,
    last_read: Instant,
}

/// What stands before the oldest reference. It takes a slot, and is the first thing to be trimmed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OldEnd {
    Nonce(u64),
    Whole,
    Trimmed,
}

struct Snapshot {
    bytes: Bytes,
    expires: Instant,
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<UserId, Inbox> for ByBytes {
    fn weight(&self, _: &UserId, inbox: &Inbox) -> u64 {
        ENTRY_OVERHEAD + (inbox.entries.capacity() * size_of::<Ref>()) as u64
    }
}

impl Weighter<u128, Snapshot> for ByBytes {
    fn weight(&self, _: &u128, snapshot: &Snapshot) -> u64 {
        ENTRY_OVERHEAD + snapshot.bytes.len() as u64
    }
}

impl Inbox {
    fn append(&mut self, references: impl ExactSizeIterator<Item = Ref>, cap: usize) {
        let total = self.entries.len() + references.len();
        if total >= cap {
            self.old_end = OldEnd::Trimmed;
        }
        let too_old = references.len().saturating_sub(cap);
        let references = references.skip(too_old);
        let kept = total.min(cap);
        self.entries.drain(..self.entries.len() + references.len() - kept);
        // Doubling would leave a full inbox with up to twice the memory that it can use.
        if kept > self.entries.capacity() {
            self.entries.reserve_exact((kept + kept / 4).min(cap) - self.entries.len());
        }
        self.entries.extend(references);
    }
}

impl MemoryInboxes {
    pub fn new(limits: InboxLimits, inbox_bytes: u64, snapshot_bytes: u64) -> MemoryInboxes {
        let partition = || {
            let inboxes = Cache::with_weighter(inbox_bytes / PARTITIONS as u64, ByBytes);
            Mutex::new(Partition { watermark: None, inboxes })
        };
        MemoryInboxes {
            limits,
            partitions: std::iter::repeat_with(partition).take(PARTITIONS).collect(),
            snapshots: Mutex::new(Cache::with_weighter(snapshot_bytes, ByBytes)),
        }
    }

    fn partition(&self, reader: UserId) -> parking_lot::MutexGuard<'_, Partition> {
        self.partitions[partition_of(reader)].lock()
    }
}

impl Partition {
    /// An inbox that grows in place evicts nothing by itself.
    fn evict_to_budget(&mut self) {
        if self.inboxes.weight() > self.inboxes.capacity() {
            self.inboxes.set_capacity(self.inboxes.capacity());
        }
    }
}

#[async_trait]
impl InboxStore for MemoryInboxes {
    fn describe(&self) -> &str {
        "in this process"
    }

    fn is_remote(&self) -> bool {
        false
    }

    async fn share(&self, _: u64) -> Result<Share> {
        Ok(Share { index: 0, nodes: 1 })
    }

    async fn watermark(&self, partition: usize) -> Result<Option<Watermark>> {
        Ok(self.partitions[partition].lock().watermark)
    }

    async fn advance(&self, step: &Step) -> Result<Option<u64>> {
        let mut partition = self.partitions[step.partition].lock();
        if partition.watermark != step.from {
            return Ok(None);
        }
        let mut appended = 0;
        for (reader, references) in step.by_reader() {
            if let Some(mut inbox) = partition.inboxes.peek_mut(&reader) {
                inbox.append(references.iter().map(|(_, post)| *post), self.limits.entries);
                appended += references.len() as u64;
            }
        }
        partition.watermark = Some(step.to);
        partition.evict_to_budget();
        Ok(Some(appended))
    }

    async fn begin_build(&self, reader: UserId) -> Result<Option<Ticket>> {
        let mut partition = self.partition(reader);
        let Some(watermark) = partition.watermark else { return Ok(None) };
        let nonce = rand::random();
        let (old_end, entries) = (OldEnd::Nonce(nonce), VecDeque::new());
        partition.inboxes.insert(reader, Inbox { header: None, old_end, entries, last_read: Instant::now() });
        Ok(Some(Ticket { reader, nonce, watermark }))
    }

    async fn finish_build(&self, ticket: &Ticket, oldest_first: &[Ref], whole: bool) -> Result<bool> {
        let mut partition = self.partition(ticket.reader);
        {
            let Some(mut inbox) = partition.inboxes.get_mut(&ticket.reader) else { return Ok(false) };
            if inbox.old_end != OldEnd::Nonce(ticket.nonce) {
                return Ok(false);
            }
            let appended = std::mem::take(&mut inbox.entries);
            inbox.old_end = if whole { OldEnd::Whole } else { OldEnd::Trimmed };
            inbox.append(oldest_first.iter().copied(), self.limits.entries);
            inbox.append(appended.into_iter(), self.limits.entries);
            inbox.header = Some(Header { epoch: ticket.watermark.epoch, built: ticket.watermark.position });
        }
        partition.evict_to_budget();
        Ok(true)
    }

    async fn read(&self, reader: UserId, newest: usize) -> Result<Option<Slice>> {
        let now = Instant::now();
        let mut partition = self.partition(reader);
        let Some(watermark) = partition.watermark else { return Ok(None) };
        let Some(mut inbox) = partition.inboxes.get_mut(&reader) else { return Ok(None) };
        let Some(header) = inbox.header else { return Ok(None) };
        if now - inbox.last_read > self.limits.active_for {
            return Ok(None);
        }
        inbox.last_read = now;
        let entries = inbox.entries.range(inbox.entries.len().saturating_sub(newest)..).copied().collect();
        let whole = inbox.old_end == OldEnd::Whole && inbox.entries.len() < newest;
        Ok(Some(Slice { watermark, header, entries, whole }))
    }

    async fn put_snapshot(&self, id: u128, bytes: Bytes, keep: Duration) -> Result<()> {
        self.snapshots.lock().insert(id, Snapshot { bytes, expires: Instant::now() + keep });
        Ok(())
    }

    async fn snapshot(&self, id: u128) -> Result<Option<Bytes>> {
        let snapshots = self.snapshots.lock();
        let unexpired = snapshots.get(&id).filter(|snapshot| snapshot.expires > Instant::now());
        Ok(unexpired.map(|snapshot| snapshot.bytes.clone()))
    }

    fn local_bytes(&self) -> u64 {
        self.partitions.iter().map(|partition| partition.lock().inboxes.weight()).sum()
    }

    fn sweep(&self) {
        let now = Instant::now();
        for partition in &self.partitions {
            partition.lock().inboxes.retain(|_, inbox| now - inbox.last_read <= self.limits.active_for);
        }
        self.snapshots.lock().retain(|_, snapshot| snapshot.expires > now);
    }
}
