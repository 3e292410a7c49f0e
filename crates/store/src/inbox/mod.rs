//! Where inboxes, their watermarks and ranked snapshots are kept.
//!
//! A store may lose anything at any moment, or go back to an older state, so long as a partition goes
//! back as a whole. Each method is one atomic step. None decides what an inbox covers: that is
//! `feed::coverage`.

mod memory;
pub mod redis;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
pub use fanline_model::limits::PARTITIONS;
use fanline_model::{Mark, Position, Ref, Result, UserId};
pub use memory::MemoryInboxes;

pub fn partition_of(reader: UserId) -> usize {
    reader.0 as usize % PARTITIONS
}

/// A random number that a watermark and its inboxes share. Replacing it voids every inbox of a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Epoch(pub u64);

/// How far delivery to one partition has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watermark {
    pub epoch: Epoch,
    /// Every pushed post up to here has been appended to its readers' inboxes.
    pub position: Position,
    /// The log's end in the snapshot that the last step relied on. Sound while this is in the log.
    pub seen: Mark,
}

/// The epoch and position of the watermark when an inbox was built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub epoch: Epoch,
    pub built: Position,
}

/// One partition's share of a round of delivery.
#[derive(Clone, Debug)]
pub struct Step {
    pub partition: usize,
    /// `None` matches a watermark that is missing or broken.
    pub from: Option<Watermark>,
    pub to: Watermark,
    /// By reader, and then in order of commit.
    pub pushes: Vec<(UserId, Ref)>,
}

impl Step {
    pub fn by_reader(&self) -> impl Iterator<Item = (UserId, &[(UserId, Ref)])> {
        self.pushes.chunk_by(|a, b| a.0 == b.0).map(|pushes| (pushes[0].0, pushes))
    }
}

/// The right to finish one build.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub reader: UserId,
    pub nonce: u64,
    pub watermark: Watermark,
}

/// The newest entries of an inbox, with what is needed to judge them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    pub watermark: Watermark,
    pub header: Header,
    /// As stored, oldest first: built entries by key, then appended ones by position.
    pub entries: Vec<Ref>,
    /// The slice reaches the marker which says that no older post exists.
    pub whole: bool,
}

/// This node is number `index` of `nodes` that deliver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub index: usize,
    pub nodes: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct InboxLimits {
    pub entries: usize,
    /// An inbox that is not read for this long expires.
    pub active_for: Duration,
}

/// An error means that the store is unavailable, and that the step may or may not have happened.
#[async_trait]
pub trait InboxStore: Send + Sync {
    /// Says where the inboxes are, with no credentials.
    fn describe(&self) -> &str;

    /// Whether a read costs a round trip, and so more than a pull from warm caches.
    fn is_remote(&self) -> bool;

    /// Announces this node as alive, and says how the partitions are shared among those that are.
    /// Call it about once a second: it also renews the right to write to the store.
    async fn share(&self, node: u64) -> Result<Share>;

    async fn watermark(&self, partition: usize) -> Result<Option<Watermark>>;

    /// If the whole watermark is still `step.from`: appends to those inboxes that exist, trims them and
    /// sets the watermark. Gives the number of references appended, or `None` if it did nothing.
    async fn advance(&self, step: &Step) -> Result<Option<u64>>;

    /// Replaces the inbox with one that holds only a nonce and has no header, so that deliveries append
    /// to it. Does nothing if the partition has no watermark.
    async fn begin_build(&self, reader: UserId) -> Result<Option<Ticket>>;

    /// If the nonce is still the oldest entry: puts `oldest_first` in its place, after a marker if they
    /// are the `whole` history, trims, and sets the header from the ticket's watermark.
    async fn finish_build(&self, ticket: &Ticket, oldest_first: &[Ref], whole: bool) -> Result<bool>;

    /// Up to `newest` entries, renewing the inbox. `None` if the watermark, header or inbox is missing.
    async fn read(&self, reader: UserId, newest: usize) -> Result<Option<Slice>>;

    async fn put_snapshot(&self, id: u128, snapshot: Bytes, keep: Duration) -> Result<()>;

    async fn snapshot(&self, id: u128) -> Result<Option<Bytes>>;

    /// Frees what has expired, where the store does not do so itself.
    fn sweep(&self) {}

    /// What the inboxes take of this process's memory.
    fn local_bytes(&self) -> u64 {
        0
    }
}
