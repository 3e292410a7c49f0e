use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout};

use super::Engine;
use crate::{
    node::{ADVANCE_EVERY, LEFT_TO_OTHERS},
    options::Options,
};

const LOOK_EVERY: Duration = Duration::from_millis(500);
const TRIM_EVERY: Duration = Duration::from_secs(60);
/// Deleted text leaves the data folder this often, and after an erasure as soon as this allows.
const SCRUB_EVERY: Duration = Duration::from_secs(60);
const SCRUB_AFTER_ERASURE: Duration = Duration::from_secs(2);

impl Engine {
    /// Carries on erasures, trims the log and other history, and frees expired inboxes. A step that fails is taken later.
    pub(super) async fn keep_house(self: Arc<Self>) {
        let (Options { keep_changes, tuning, .. }, store) = (&self.options, &self.store);
        let retention = tuning.log_retention;
        let mut trimmed_at = Instant::now();
        loop {
            let began = Instant::now();
            let mut has_more = store.erase_step().await.unwrap_or(false);
            if trimmed_at.elapsed() >= TRIM_EVERY.min(retention).min(*keep_changes) {
                let trims = [
                    store.trim_log(retention).await,
                    store.trim_history(*keep_changes, tuning.keep_notifications).await,
                ];
                if trims.contains(&Ok(true)) {
                    has_more = true;
                } else {
                    self.inboxes.sweep();
                    trimmed_at = Instant::now();
                }
            }
            // Resting as long as a step took leaves at least half of the writer's time to others.
            sleep(if has_more { began.elapsed() } else { LOOK_EVERY }).await;
        }
    }

    pub(super) async fn advance_shared_cache(self: Arc<Self>) {
        let Some(shared) = self.node.shared_cache.get() else { return };
        loop {
            if !self.keeps_inboxes() {
                let _ = shared.renew_lease().await;
            }
            shared.advance(&self.node, LEFT_TO_OTHERS).await;
            sleep(ADVANCE_EVERY).await;
        }
    }

    /// The next node to start can then go on from the stamp, even if no other is running.
    pub(super) async fn leave_shared_cache(&self) {
        if let Some(shared) = self.node.shared_cache.get() {
            let _ = timeout(ADVANCE_EVERY, shared.advance(&self.node, Duration::MAX)).await;
        }
    }

    /// The first scrub is for an erasure that ended just before the server last stopped.
    pub(super) async fn scrub(self: Arc<Self>) {
        let (mut scrubbed_to, mut scrubbed_at) = (None, Instant::now());
        loop {
            sleep(SCRUB_AFTER_ERASURE).await;
            let head = self.node.mark().position;
            let is_due = scrubbed_to.is_none_or(|scrubbed_to| {
                self.node.last_erasure_finished() > scrubbed_to
                    || head != scrubbed_to && scrubbed_at.elapsed() >= SCRUB_EVERY
            });
            if is_due && self.store.scrub().await.unwrap_or(false) {
                (scrubbed_to, scrubbed_at) = (Some(head), Instant::now());
            }
        }
    }
}
