//! Each webhook's place among the events, and the lease of the node that delivers it. Like marks, these writes are
//! not in the log. Their times are the database's, so nodes' clocks need not agree.

use std::time::Duration;

use fanline_model::{EventType, Id, Time};

use super::{Decision, Transaction};
use crate::{
    events::{self, Place},
    tables::WebhookRow,
};

/// What one node asks for.
#[derive(Clone)]
pub struct Lease {
    pub webhook: Id,
    /// Where the webhook begins if it is new: at the oldest event, or else after the newest.
    pub starts_at_oldest: bool,
    /// Chosen at random by each node.
    pub holder: i64,
    pub length: Duration,
}

#[derive(Clone, Copy)]
pub struct Progress {
    /// Everything before this has been delivered.
    pub place: Place,
    pub failures: u32,
    /// How long from now the next request must wait.
    pub pause: Duration,
}

pub struct Claim {
    pub progress: Progress,
    /// The stored place had been trimmed, and was moved to the oldest event.
    pub has_skipped: bool,
}

impl Transaction<'_> {
    /// Leaves a webhook that exists as it is.
    pub fn add_webhook(&mut self, lease: &Lease) -> Decision<WebhookRow> {
        if let Some(row) = self.tables.webhooks.get(&lease.webhook)? {
            return Ok(row.clone());
        }
        let place = if lease.starts_at_oldest { events::start(self.db)? } else { events::end(self.db)? };
        let name = lease.webhook.clone();
        let row = WebhookRow { name, place, holder: 0, held_until: Time(0), failures: 0, retry_at: Time(0) };
        self.tables.webhooks.set(lease.webhook.clone(), row.clone());
        Ok(row)
    }

    /// `None` while another node holds the lease.
    pub fn claim_webhook(&mut self, lease: &Lease) -> Decision<Option<Claim>> {
        let row = self.add_webhook(lease)?;
        // A lease that ends later than any could was given by a clock that was ahead.
        let is_held = self.now < row.held_until && row.held_until <= self.now.plus(lease.length);
        if is_held && row.holder != lease.holder {
            return Ok(None);
        }
        let (mut place, mut has_skipped) = (row.place, false);
        if !events::holds(self.db, place)? {
            place = events::start(self.db)?;
            // A dump drops the earlier events, but those were an empty server's.
            let oldest = events::after(self.db, place, 1)?.and_then(|mut stretch| stretch.events.pop());
            has_skipped = oldest.is_none_or(|oldest| oldest.event.kind != EventType::DumpLoaded);
        }
        let progress = Progress { place, failures: row.failures, pause: row.retry_at.since(self.now) };
        self.set_webhook(lease, progress);
        Ok(Some(Claim { progress, has_skipped }))
    }

    /// Also renews the lease. False if another node has taken it.
    pub fn save_webhook(&mut self, lease: &Lease, mut progress: Progress) -> Decision<bool> {
        let row = self.tables.webhooks.get(&lease.webhook)?.filter(|row| row.holder == lease.holder);
        let Some(stored_place) = row.map(|row| row.place) else { return Ok(false) };
        // After a restore, the node's place is one that never was, and the stored one is where to go on.
        if progress.place != stored_place && !events::holds(self.db, progress.place)? {
            progress.place = stored_place;
        }
        self.set_webhook(lease, progress);
        Ok(true)
    }

    fn set_webhook(&mut self, lease: &Lease, Progress { place, failures, pause }: Progress) {
        let (held_until, retry_at) = (self.now.plus(lease.length), self.now.plus(pause));
        let row = WebhookRow {
            name: lease.webhook.clone(),
            place,
            holder: lease.holder,
            held_until,
            failures,
            retry_at,
        };
        self.tables.webhooks.set(lease.webhook.clone(), row);
    }
}
