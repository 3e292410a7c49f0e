//! What a ranked walk's cursor holds, and where its window waits for the next page.

use std::time::Duration;

use bytes::Bytes;
use fanline_model::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{
    diversity::Trail,
    window::{FORMAT, Used, Window},
};
use crate::feed::{Feeds, scan::Walk};

/// In base 64, and with the rest of a request line, this stays under the 8 KiB that proxies commonly allow.
const MOST_CARRIED_BYTES: usize = 5_000;
const USUAL_ENTRY_BYTES: usize = 13;

#[derive(Serialize, Deserialize)]
pub enum Cursor {
    /// A ranked walk whose window is in a format that this release does not read.
    Outdated,
    /// A walk that could not be ranked when it began.
    Chronological(Walk),
    Ranked {
        snapshot: Snapshot,
        used: Used,
        trail: Trail,
        /// The items shown so far.
        place: u32,
    },
}

pub fn walk_expired() -> Error {
    Code::CursorExpired.because("cursor: this walk's order is gone; begin a new walk")
}

#[derive(Serialize, Deserialize)]
pub enum Snapshot {
    Stored(u128),
    /// Travels in the cursor, for want of a store that the next node can read.
    Carried(Vec<u8>),
}

impl Snapshot {
    /// Fails only if the store does and the window is too large to carry.
    pub async fn save(feeds: &Feeds, window: &mut Window, keep: Duration) -> Result<Snapshot> {
        let others_cannot_read_it = feeds.node.store.is_shared() && !feeds.inboxes.is_remote();
        if others_cannot_read_it && let Some(carried) = Snapshot::carry(window) {
            return Ok(carried);
        }
        let id = rand::random();
        match feeds.inboxes.put_snapshot(id, Bytes::from(encode(window)), keep).await {
            Ok(()) => Ok(Snapshot::Stored(id)),
            Err(error) => Snapshot::carry(window).ok_or(error),
        }
    }

    /// `None` if the window is too large, even without the recommendations that can be found again.
    fn carry(window: &mut Window) -> Option<Snapshot> {
        loop {
            let bytes = encode(window);
            let Some(excess @ 1..) = bytes.len().checked_sub(MOST_CARRIED_BYTES) else {
                return Some(Snapshot::Carried(bytes));
            };
            if (0..excess.div_ceil(USUAL_ENTRY_BYTES)).take_while(|_| window.shed()).count() == 0 {
                return None;
            }
        }
    }

    /// A store that is down counts as having lost it: a new walk works without the store, and a retry does not.
    pub async fn load(&self, feeds: &Feeds) -> Result<Window> {
        let read =
            |bytes: &[u8]| postcard::from_bytes(bytes).ok().filter(|window: &Window| window.format == FORMAT);
        let window = match self {
            Snapshot::Stored(id) => feeds.inboxes.snapshot(*id).await.ok().flatten().and_then(|it| read(&it)),
            Snapshot::Carried(bytes) => read(bytes),
        };
        window.ok_or_else(walk_expired)
    }
}

fn encode(window: &Window) -> Vec<u8> {
    let room = Vec::with_capacity(64 + USUAL_ENTRY_BYTES * window.entries.len());
    postcard::to_extend(window, room).expect("a window is plain data")
}
