use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::Engine;

const LOOK_EVERY: Duration = Duration::from_millis(500);
const TRIM_EVERY: Duration = Duration::from_secs(60);

impl Engine {
    /// Carries on erasures, trims the log and frees expired inboxes. A step that fails is taken later.
    pub(super) async fn keep_house(self: Arc<Self>) {
        let retention = self.options.tuning.log_retention;
        let mut trimmed_at = Instant::now();
        loop {
            let began = Instant::now();
            let mut has_more = self.store.erase_step().await.unwrap_or(false);
            if trimmed_at.elapsed() >= TRIM_EVERY.min(retention) {
                if self.store.trim_log(retention).await.unwrap_or(false) {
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
}
