//! The readers whose inboxes should be built. Reads ask, and delivery answers later.

use std::collections::VecDeque;

use fanline_model::UserId;
use foldhash::HashSet;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Past this a request is dropped; the reader's next page asks again.
const MOST_WAITING: usize = 16_384;

#[derive(Default)]
pub struct BuildQueue {
    readers: Mutex<Readers>,
    requested: Notify,
}

#[derive(Default)]
struct Readers {
    ready: VecDeque<UserId>,
    /// All who are waiting, being built or to be tried again.
    unfinished: HashSet<UserId>,
}

impl BuildQueue {
    pub fn request(&self, reader: UserId) {
        let mut readers = self.readers.lock();
        if readers.unfinished.len() < MOST_WAITING && readers.unfinished.insert(reader) {
            readers.ready.push_back(reader);
            self.requested.notify_one();
        }
    }

    /// The reader cannot be queued again until [`BuildQueue::finish`].
    pub fn take(&self) -> Option<UserId> {
        self.readers.lock().ready.pop_front()
    }

    pub fn finish(&self, reader: UserId) {
        self.readers.lock().unfinished.remove(&reader);
    }

    pub async fn wait_for_request(&self) {
        self.requested.notified().await;
    }
}
