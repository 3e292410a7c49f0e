//! What a ranked walk's cursor holds, and where its window waits for the next page.

use std::time::Duration;

use bytes::Bytes;
use fanline_model::{Code, Result};
use serde::{Deserialize, Serialize};

use super::{
    diversity::Trail,
    window::{FORMAT, Used, Window},
};
use crate::feed::{Feeds, scan::Walk};

/// In base 64, and with the rest of a request line, this stays under the 8 KiB that proxies commonly allow.
const MOST_CARRIED_BYTES: usize = 5_000;

#[derive(Serialize, Deserialize)]
pub enum Cursor {
    Ranked {
        snapshot: Snapshot,
        used: Used,
        trail: Trail,
    },
    /// A walk that could not be ranked when it began.
    Chronological(Walk),
}

#[derive(Serialize, Deserialize)]
pub enum Snapshot {
    Stored(u128),
    /// Travels in the cursor, for want of a store that the next node can read.
    Carried(Vec<u8>),
}

impl Snapshot {
    /// Fails only if the store does and the window is too large to carry.
    pub async fn save(feeds: &Feeds, window: &Window, keep: Duration) -> Result<Snapshot> {
        let room = Vec::with_capacity(64 + 12 * window.entries.len());
        let bytes = Bytes::from(postcard::to_extend(window, room).expect("a window is plain data"));
        let can_carry = bytes.len() <= MOST_CARRIED_BYTES;
        let others_cannot_read_it = feeds.node.store.is_shared() && !feeds.inboxes.is_remote();
        if !(can_carry && others_cannot_read_it) {
            let id = rand::random();
            match feeds.inboxes.put_snapshot(id, bytes.clone(), keep).await {
                Ok(()) => return Ok(Snapshot::Stored(id)),
                Err(error) if !can_carry => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Snapshot::Carried(bytes.into()))
    }

    /// A store that is down counts as having lost it: a new walk works without the store, and a retry does not.
    pub async fn load(&self, feeds: &Feeds) -> Result<Window> {
        let read =
            |bytes: &[u8]| postcard::from_bytes(bytes).ok().filter(|window: &Window| window.format == FORMAT);
        let window = match self {
            Snapshot::Stored(id) => feeds.inboxes.snapshot(*id).await.ok().flatten().and_then(|it| read(&it)),
            Snapshot::Carried(bytes) => read(bytes),
        };
        window
            .ok_or_else(|| Code::CursorExpired.because("cursor: this walk's order is gone; begin a new walk"))
    }
}
