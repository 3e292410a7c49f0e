//! Inboxes and the shared cache in Redis or Valkey: a single server, one that Sentinels watch, or a Cluster.
//!
//! Each method's effect is one command or script. A partition's keys share a hash tag.

mod address;
mod cache;
mod connect;
mod discovery;
mod failure;
mod keys;
mod lease;
mod monitor;
mod packing;
mod roster;
mod router;
mod scripts;
mod server;

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use async_trait::async_trait;
use bytes::Bytes;
use fanline_model::{Ref, Result, UserId};
use tokio_util::task::AbortOnDropHandle;

pub use self::{
    address::{Address, Layout},
    cache::{SharedKey, Stamp},
};
use self::{
    keys::Keys,
    lease::{Lease, Namespace},
    monitor::Monitor,
    packing::{PackedSlice, REFERENCE_BYTES},
    router::Router,
    scripts::{ADVANCE, BEGIN_BUILD, FINISH_BUILD, HEARTBEAT, READ},
    server::Caller,
};
use super::{InboxLimits, InboxStore, PARTITIONS, Share, Slice, Step, Ticket, Watermark, partition_of};
use crate::Store;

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
    router: Arc<Router>,
    _monitor: AbortOnDropHandle<()>,
    namespace: Namespace,
    /// `None` if the namespace is fixed.
    lease: Option<Lease>,
    /// Snapshots have random ids and never clash, so they stay here when the namespace changes.
    installation_keys: Keys,
    limits: InboxLimits,
    description: String,
    is_cluster: bool,
}

impl RedisInboxes {
    /// The inboxes of this database, apart from those of any copy of it. Fails on a wrong URL, password,
    /// certificate or ACL. If Redis is only down it warns, and keeps trying.
    pub async fn for_store(
        url: &str,
        store: Arc<Store>,
        limits: InboxLimits,
    ) -> anyhow::Result<RedisInboxes> {
        let inboxes = RedisInboxes::connect(url, &store.installation.id, limits).await?;
        let (namespace, lease) =
            (Namespace::new(inboxes.installation_keys.clone(), false), Lease::new(store));
        // The monitor has logged any outage, and each heartbeat tries again.
        let _ = lease.renew(&inboxes.router, &namespace).await;
        Ok(RedisInboxes { namespace, lease: Some(lease), ..inboxes })
    }

    /// Inboxes under a namespace that the caller has to itself.
    pub async fn connect(url: &str, namespace: &str, limits: InboxLimits) -> anyhow::Result<RedisInboxes> {
        let address = Address::parse(url).context("--redis")?;
        let (keys, description, router) =
            (Keys::new(namespace), address.describe(), Arc::<Router>::default());
        Ok(RedisInboxes {
            is_cluster: matches!(address.layout, Layout::Cluster),
            _monitor: Monitor::start(address, keys.clone(), router.clone()).await?,
            router,
            namespace: Namespace::new(keys.clone(), true),
            lease: None,
            installation_keys: keys,
            limits,
            description,
        })
    }

    /// Renews the right to write. [`InboxStore::share`] does so too.
    pub async fn renew_lease(&self) -> Result<()> {
        match &self.lease {
            Some(lease) => lease.renew(&self.router, &self.namespace).await,
            None => Ok(()),
        }
    }

    /// Leaves out the readers whom `roster` does not list, provided that Redis still has that very roster.
    async fn try_step(&self, keys: &Keys, step: &Step, roster: Option<&[u8]>) -> Result<Option<i64>> {
        let is_listed = |reader| roster.is_none_or(|roster| roster::lists(roster, reader));
        let listed = step.by_reader().filter(|(reader, _)| is_listed(*reader));
        let pushes: Vec<_> = listed.flat_map(|(_, references)| references.chunks(u8::MAX.into())).collect();
        let mut call = ADVANCE.call(2 + pushes.len());
        call.arg(keys.watermark(step.partition)).arg(keys.roster(step.partition));
        // Redis spends as much on taking in an argument as on storing it, so all references go in one.
        let (mut counts, mut packed) = (Vec::new(), Vec::new());
        for references in pushes {
            call.arg(keys.inbox(references[0].0));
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
        self.router.send(step.partition, Caller::Background, &call, Some(&ADVANCE)).await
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
        self.renew_lease().await?;
        // If nodes disagree on where they meet, they only waste work.
        let (keys, partition) = (self.namespace.keys_for_writing()?, self.router.first_reachable_partition());
        let mut call = HEARTBEAT.call(1);
        call.arg(keys.nodes(partition)).arg(node).arg(millis(NODE_SILENCE));
        let alive: Vec<u64> =
            self.router.send(partition, Caller::Background, &call, Some(&HEARTBEAT)).await?;
        Ok(Share { index: alive.iter().filter(|other| **other < node).count(), nodes: alive.len() })
    }

    async fn watermark(&self, partition: usize) -> Result<Option<Watermark>> {
        let get = redis::Cmd::get(self.namespace.keys().watermark(partition));
        let packed: Option<Vec<u8>> = self.router.send(partition, Caller::Background, &get, None).await?;
        Ok(packed.as_deref().and_then(packing::read_watermark))
    }

    async fn advance(&self, step: &Step) -> Result<Option<u64>> {
        let keys = self.namespace.keys_for_writing()?;
        let mut roster: Option<Vec<u8>> = None;
        if roster::is_worth_reading(step) {
            let get = redis::Cmd::get(keys.roster(step.partition));
            roster = self.router.send(step.partition, Caller::Background, &get, None).await?;
        }
        let mut appended = self.try_step(&keys, step, roster.as_deref()).await?;
        if appended == Some(ROSTER_CHANGED) {
            appended = self.try_step(&keys, step, None).await?;
        }
        Ok(appended.map(i64::unsigned_abs))
    }

    async fn begin_build(&self, reader: UserId) -> Result<Option<Ticket>> {
        let keys = self.namespace.keys_for_writing()?;
        let (nonce, partition) = (rand::random(), partition_of(reader));
        let mut call = BEGIN_BUILD.call(3);
        call.arg(keys.watermark(partition)).arg(keys.roster(partition)).arg(keys.inbox(reader));
        call.arg(packing::nonce(nonce)).arg(millis(self.limits.active_for)).arg(roster::bit_of(reader));
        let packed: Option<Vec<u8>> =
            self.router.send(partition, Caller::Background, &call, Some(&BEGIN_BUILD)).await?;
        let watermark = packed.as_deref().and_then(packing::read_watermark);
        Ok(watermark.map(|watermark| Ticket { reader, nonce, watermark }))
    }

    async fn finish_build(&self, ticket: &Ticket, oldest_first: &[Ref], whole: bool) -> Result<bool> {
        let mut call = FINISH_BUILD.call(1);
        call.arg(self.namespace.keys_for_writing()?.inbox(ticket.reader));
        call.arg(packing::head_while_building(ticket)).arg(self.limits.entries);
        for reference in oldest_first.iter().rev() {
            call.arg(&packing::reference(reference)[..]);
        }
        call.arg(packing::header(&ticket.watermark, whole));
        self.router.send(partition_of(ticket.reader), Caller::Background, &call, Some(&FINISH_BUILD)).await
    }

    async fn read(&self, reader: UserId, newest: usize) -> Result<Option<Slice>> {
        let (keys, partition) = (self.namespace.keys(), partition_of(reader));

        let mut call = READ.call(2);
        call.arg(keys.watermark(partition)).arg(keys.inbox(reader));
        call.arg(-(newest.clamp(1, self.limits.entries) as i64)).arg(millis(self.limits.active_for));
        let packed: Option<PackedSlice> = self.router.send_unless_slow(partition, &call, Some(&READ)).await?;
        Ok(packed.and_then(packing::read_slice))
    }

    async fn put_snapshot(&self, id: u128, snapshot: Bytes, keep: Duration) -> Result<()> {
        let partition = partition_of_snapshot(id);
        let set =
            redis::Cmd::pset_ex(self.installation_keys.snapshot(partition, id), &snapshot[..], millis(keep));
        self.router.send(partition, Caller::User, &set, None).await
    }

    async fn snapshot(&self, id: u128) -> Result<Option<Bytes>> {
        let partition = partition_of_snapshot(id);
        let get = redis::Cmd::get(self.installation_keys.snapshot(partition, id));
        let found: Option<Vec<u8>> = self.router.send(partition, Caller::User, &get, None).await?;
        Ok(found.map(Bytes::from))
    }
}
