//! The shared cache: a partial copy of the database, all of it as of one mark.
//!
//! Each part has a stamp with that mark. An entry is added only under an unchanged stamp, and the stamp moves only in the
//! step that deletes what has changed meanwhile. So whatever Redis loses or goes back to, the entries are true at the stamp.

use std::time::Duration;

use bytes::{Buf, Bytes};
use fanline_model::{Mark, Position, Result};

use super::{
    RedisInboxes, millis,
    scripts::{CACHE_ADD, CACHE_ADVANCE},
    server::Caller,
};
use crate::inbox::{Epoch, PARTITIONS};

/// Reading does not renew an entry. This also bounds how long deleted text can stay if its deletion is missed.
const ENTRY_LIFE: Duration = Duration::from_hours(1);
const EPOCH_BYTES: usize = 8;

/// An entry's name. It holds no user's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SharedKey {
    /// An ASCII letter.
    pub kind: u8,
    pub number: i64,
}

/// Entries of another epoch do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub epoch: Epoch,
    pub as_of: Mark,
}

impl Stamp {
    fn pack(self) -> Vec<u8> {
        [self.epoch.0 as i64, self.as_of.position.0, self.as_of.tag].map(i64::to_be_bytes).concat()
    }

    fn unpack(mut bytes: &[u8]) -> Option<Stamp> {
        let epoch = Epoch(bytes.try_get_u64().ok()?);
        let as_of = Mark { position: Position(bytes.try_get_i64().ok()?), tag: bytes.try_get_i64().ok()? };
        Some(Stamp { epoch, as_of })
    }
}

impl RedisInboxes {
    /// One server has one part, so that a page's entries come in one command.
    pub fn cache_parts(&self) -> usize {
        if self.is_cluster { PARTITIONS } else { 1 }
    }

    pub fn cache_part_of(&self, key: SharedKey) -> usize {
        key.number as usize % self.cache_parts()
    }

    /// The part's stamp, and the entry for each key. `None` if it has no stamp.
    pub async fn read_cache(
        &self,
        part: usize,
        wanted: &[SharedKey],
    ) -> Result<Option<(Stamp, Vec<Option<Bytes>>)>> {
        let keys = self.namespace.keys();
        let mut get = redis::Cmd::with_capacity(2 + wanted.len(), 64 * (2 + wanted.len()));
        get.arg("MGET").arg(keys.stamp(part));
        keys.add_entries(&mut get, part, wanted.iter().copied());
        let values: Vec<Option<Vec<u8>>> = self.router.send_unless_slow(part, &get, None).await?;
        let mut values = values.into_iter();
        let Some(stamp) = values.next().flatten().as_deref().and_then(Stamp::unpack) else { return Ok(None) };
        let epoch = stamp.epoch.0.to_be_bytes();
        let entry = |value: Option<Vec<u8>>| {
            value
                .filter(|value| value.starts_with(&epoch))
                .map(|value| Bytes::from(value).split_off(EPOCH_BYTES))
        };
        Ok(Some((stamp, values.map(entry).collect())))
    }

    pub async fn cache_stamp(&self, part: usize) -> Result<Option<Stamp>> {
        let get = redis::Cmd::get(self.namespace.keys().stamp(part));
        let packed: Option<Vec<u8>> = self.router.send(part, Caller::Background, &get, None).await?;
        Ok(packed.as_deref().and_then(Stamp::unpack))
    }

    /// Stores entries that were true at the stamp, unless it has moved.
    pub async fn add_to_cache(
        &self,
        part: usize,
        stamp: Stamp,
        entries: &[(SharedKey, Vec<u8>)],
    ) -> Result<bool> {
        let keys = self.namespace.keys_for_writing()?;
        let mut call = CACHE_ADD.call(1 + entries.len());
        call.arg(keys.stamp(part));
        keys.add_entries(&mut call, part, entries.iter().map(|(key, _)| *key));
        call.arg(stamp.pack()).arg(millis(ENTRY_LIFE));
        for (_, value) in entries {
            call.arg([&stamp.epoch.0.to_be_bytes()[..], value].concat());
        }
        self.router.send(part, Caller::Background, &call, Some(&CACHE_ADD)).await
    }

    /// If the stamp is still `from`: deletes the entries that changed up to `to`, and moves it there.
    pub async fn advance_cache(
        &self,
        part: usize,
        from: Option<Stamp>,
        to: Stamp,
        changed: &[SharedKey],
    ) -> Result<bool> {
        let keys = self.namespace.keys_for_writing()?;
        let mut call = CACHE_ADVANCE.call(1 + changed.len());
        call.arg(keys.stamp(part));
        keys.add_entries(&mut call, part, changed.iter().copied());
        call.arg(from.map(Stamp::pack).unwrap_or_default()).arg(to.pack());
        self.router.send(part, Caller::Background, &call, Some(&CACHE_ADVANCE)).await
    }
}
