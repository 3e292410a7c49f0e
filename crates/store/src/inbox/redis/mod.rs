//! Inboxes in Redis or Valkey: a single server, one that Sentinels watch, or a Cluster.
//!
//! Each method's effect is one command or script. A partition's keys share a hash tag.

mod address;
mod discovery;
mod keys;
mod link;
mod packing;
mod roster;
mod router;
mod trouble;

use std::{sync::LazyLock, time::Duration};

use anyhow::Context;
use async_trait::async_trait;
use bytes::Bytes;
use fanline_model::{Ref, Result, UserId};

pub use self::address::{Address, Layout};
use self::{
    keys::Keys,
    link::{Lane, Lua},
    packing::{PackedSlice, REFERENCE_BYTES},
    router::Router,
    trouble::Kind,
};
use super::{InboxLimits, InboxStore, PARTITIONS, Share, Slice, Step, Ticket, Watermark, partition_of};

const TRIM: &str = include_str!("trim.lua");
static ADVANCE: LazyLock<Lua> = LazyLock::new(|| Lua::new(&[TRIM, include_str!("advance.lua")]));
static BEGIN_BUILD: LazyLock<Lua> = LazyLock::new(|| Lua::new(&[include_str!("begin_build.lua")]));
static FINISH_BUILD: LazyLock<Lua> = LazyLock::new(|| Lua::new(&[TRIM, include_str!("finish_build.lua")]));
static READ: LazyLock<Lua> = LazyLock::new(|| Lua::new(&[include_str!("read.lua")]));
static HEARTBEAT: LazyLock<Lua> = LazyLock::new(|| Lua::new(&[include_str!("heartbeat.lua")]));

/// A node that has been silent for this long loses its share of the partitions.
const NODE_SILENCE: Duration = Duration::from_secs(3);
/// Trimming costs more than a push, so a list may run over its cap by one part in this many. Reads
/// never see the excess.
const SLACK: usize = 32;
/// MessagePack's first byte for a string as long as a reference.
const PACKED_STRING: u8 = 0xa0 | REFERENCE_BYTES as u8;
/// From advance.lua.
const ROSTER_CHANGED: i64 = -1;

pub struct RedisInboxes {
    router: Router,
    keys: Keys,
    limits: InboxLimits,
    description: String,
}

impl RedisInboxes {
    /// Fails on a wrong URL, password or certificate. If Redis is only down it warns, and keeps trying.
    pub async fn connect(url: &str, installation: &str, limits: InboxLimits) -> anyhow::Result<RedisInboxes> {
        let address = Address::parse(url).context("--redis")?;
        let (keys, description) = (Keys::new(installation), address.describe());
        Ok(RedisInboxes { router: Router::start(address, keys.clone()).await?, keys, limits, description })
    }

    /// Leaves out the readers whom `roster` does not list, provided that Redis still has that very roster.
    async fn try_step(&self, step: &Step, roster: Option<&[u8]>) -> Result<Option<i64>> {
        let listed =
            step.by_reader().filter(|(reader, _)| roster.is_none_or(|it| roster::lists(it, *reader)));
        let pushes: Vec<_> = listed.flat_map(|(_, references)| references.chunks(255)).collect();
        let mut call = ADVANCE.call(2 + pushes.len());
        call.arg(self.keys.watermark(step.partition)).arg(self.keys.roster(step.partition));
        // Redis spends as much on taking in an argument as on storing it, so all references go in one.
        let (mut counts, mut packed) = (Vec::new(), Vec::new());
        for references in pushes {
            call.arg(self.keys.inbox(references[0].0));
            counts.push(references.len() as u8);
            for (_, reference) in references {
                packed.push(PACKED_STRING);
                packed.extend(packing::reference(reference));
            }
        }
        let cap = self.limits.entries;
        call.arg(step.from.as_ref().map(packing::watermark).unwrap_or_default());
        call.arg(packing::watermark(&step.to)).arg(cap).arg(1 + cap + cap / SLACK).arg(counts).arg(packed);
        call.arg(roster);
        self.router.send(step.partition, Lane::Background, &call, Some(&ADVANCE)).await
    }
}

/// Redis takes no expiry of zero, and none that overflows its clock.
fn millis(span: Duration) -> u64 {
    span.as_millis().clamp(1, 1 << 50) as u64
}

fn partition_of_snapshot(id: u128) -> usize {
    (id % PARTITIONS as u128) as usize
}

#[async_trait]
impl InboxStore for RedisInboxes {
    fn describe(&self) -> &str {
        &self.description
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn share(&self, node: u64) -> Result<Share> {
        // Nodes meet on the first shard that is up. If they disagree on which, they only waste work.
        let partition = (0..PARTITIONS).find(|it| self.router.link(*it).is_some()).unwrap_or_default();
        let mut call = HEARTBEAT.call(1);
        call.arg(self.keys.nodes(partition)).arg(node).arg(millis(NODE_SILENCE));
        let alive: Vec<u64> = self.router.send(partition, Lane::Background, &call, Some(&HEARTBEAT)).await?;
        Ok(Share { index: alive.iter().filter(|other| **other < node).count(), nodes: alive.len() })
    }

    async fn watermark(&self, partition: usize) -> Result<Option<Watermark>> {
        let get = redis::Cmd::get(self.keys.watermark(partition));
        let packed: Option<Vec<u8>> = self.router.send(partition, Lane::Background, &get, None).await?;
        Ok(packed.as_deref().and_then(packing::read_watermark))
    }

    async fn advance(&self, step: &Step) -> Result<Option<u64>> {
        let mut roster: Option<Vec<u8>> = None;
        if roster::is_worth_reading(step) {
            let get = redis::Cmd::get(self.keys.roster(step.partition));
            roster = self.router.send(step.partition, Lane::Background, &get, None).await?;
        }
        let mut appended = self.try_step(step, roster.as_deref()).await?;
        if appended == Some(ROSTER_CHANGED) {
            appended = self.try_step(step, None).await?;
        }
        Ok(appended.map(i64::unsigned_abs))
    }

    async fn begin_build(&self, reader: UserId) -> Result<Option<Ticket>> {
        let (nonce, partition, keys) = (rand::random(), partition_of(reader), &self.keys);
        let mut call = BEGIN_BUILD.call(3);
        call.arg(keys.watermark(partition)).arg(keys.roster(partition)).arg(keys.inbox(reader));
        call.arg(packing::nonce(nonce)).arg(millis(self.limits.active_for)).arg(roster::bit_of(reader));
        let packed: Option<Vec<u8>> =
            self.router.send(partition, Lane::Background, &call, Some(&BEGIN_BUILD)).await?;
        let watermark = packed.as_deref().and_then(packing::read_watermark);
        Ok(watermark.map(|watermark| Ticket { reader, nonce, watermark }))
    }

    async fn finish_build(&self, ticket: &Ticket, oldest_first: &[Ref], whole: bool) -> Result<bool> {
        let mut call = FINISH_BUILD.call(1);
        call.arg(self.keys.inbox(ticket.reader));
        call.arg(packing::head_while_building(ticket)).arg(self.limits.entries);
        for reference in oldest_first.iter().rev() {
            call.arg(&packing::reference(reference)[..]);
        }
        call.arg(packing::header(&ticket.watermark, whole));
        self.router.send(partition_of(ticket.reader), Lane::Background, &call, Some(&FINISH_BUILD)).await
    }

    async fn read(&self, reader: UserId, newest: usize) -> Result<Option<Slice>> {
        let partition = partition_of(reader);
        if self.router.link(partition).is_some_and(|link| link.is_slow()) {
            return Err(Kind::Down.because("it answers slowly").into());
        }
        let mut call = READ.call(2);
        call.arg(self.keys.watermark(partition)).arg(self.keys.inbox(reader));
        call.arg(-(newest.clamp(1, self.limits.entries) as i64)).arg(millis(self.limits.active_for));
        let packed: Option<PackedSlice> = self.router.send(partition, Lane::User, &call, Some(&READ)).await?;
        Ok(packed.and_then(packing::read_slice))
    }

    async fn put_snapshot(&self, id: u128, snapshot: Bytes, keep: Duration) -> Result<()> {
        let partition = partition_of_snapshot(id);
        let set = redis::Cmd::pset_ex(self.keys.snapshot(partition, id), &snapshot[..], millis(keep));
        self.router.send(partition, Lane::User, &set, None).await
    }

    async fn snapshot(&self, id: u128) -> Result<Option<Bytes>> {
        let partition = partition_of_snapshot(id);
        let get = redis::Cmd::get(self.keys.snapshot(partition, id));
        let found: Option<Vec<u8>> = self.router.send(partition, Lane::User, &get, None).await?;
        Ok(found.map(Bytes::from))
    }
}
