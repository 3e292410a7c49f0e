//! A webhook is a stored place among the events, and a lease that lets one node at a time deliver from there.
//!
//! Each node runs a task for each webhook. The one that holds the lease sends requests one after another, and saves
//! its place once a second. A place is never saved before the receiver has accepted all that comes before it, so
//! whatever goes wrong, events are repeated and never skipped.

mod endpoint;
mod settings;

use std::{sync::Arc, time::Duration};

use endpoint::{Endpoint, Failure};
use fanline_model::{Result, Time, limits};
use fanline_store::{
    Store,
    events::Place,
    read,
    write::{Claim, Lease, Progress, Transaction},
};
use parking_lot::Mutex;
use serde_json::json;
pub use settings::Settings;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use crate::{
    events::{Events, Found, Item, Start, Types},
    metrics::{Metrics, WebhookSeries},
};

/// How long a node that has died keeps the others waiting.
const LEASE: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const SAVE_EVERY: Duration = Duration::from_secs(1);
const CLAIM_EVERY: Duration = Duration::from_secs(1);
/// How long a node that is stopping tries to save its place.
const PATIENCE_AT_STOP: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub struct Webhook {
    settings: Settings,
    endpoint: Endpoint,
    events: Arc<Events>,
    store: Arc<Store>,
    series: WebhookSeries,
    lease: Lease,
    /// `None` unless this node is delivering.
    turn: Mutex<Option<Turn>>,
}

/// What the node that delivers has in memory.
#[derive(Clone, Copy, PartialEq)]
struct Turn {
    place: Place,
    /// In a row.
    failures: u32,
    retry_at: Instant,
    /// When the node last asked for the lease and got it. The database began counting no earlier.
    renewed_at: Instant,
}

impl Webhook {
    /// A new webhook's place is stored before the node takes any write, so that it misses none of them.
    pub async fn open(
        settings: &Settings,
        events: Arc<Events>,
        store: Arc<Store>,
        metrics: &Metrics,
    ) -> anyhow::Result<Webhook> {
        let lease = Lease {
            webhook: settings.name.clone(),
            starts_at_oldest: settings.starts_at_oldest,
            holder: rand::random(),
            // A node that is alone need not wait for the one that ran before it.
            length: if store.is_shared() { LEASE } else { Duration::ZERO },
        };
        let new = lease.clone();
        store.write_webhook(move |transaction| transaction.add_webhook(&new).map(drop)).await?;
        let (endpoint, series) = (Endpoint::new(settings)?, metrics.webhook_series(&settings.name));
        Ok(Webhook {
            settings: settings.clone(),
            endpoint,
            events,
            store,
            series,
            lease,
            turn: Mutex::new(None),
        })
    }

    pub async fn run(self: Arc<Self>) {
        let mut was_well = true;
        loop {
            let outcome = self.take_turn().await;
            if let (Err(error), true) = (&outcome, std::mem::replace(&mut was_well, outcome.is_ok())) {
                tracing::warn!("the webhook {} is waiting for the database: {error}", self.settings.name);
            }
            sleep(CLAIM_EVERY).await;
        }
    }

    /// Saves the place and ends the lease, so that any node can go on at once.
    pub async fn release(&self) {
        let Some(turn) = self.turn.lock().take() else { return };
        let lease = Lease { length: Duration::ZERO, ..self.lease.clone() };
        let _ = timeout(PATIENCE_AT_STOP, self.save(lease, turn)).await;
    }

    /// Sets the metric of lag from the stored place, so that every node gives the same.
    pub async fn measure(&self) -> Result<()> {
        let (name, all) = (self.settings.name.clone(), Types::default());
        let Some(place) = self.store.read(move |db| read::webhooks::place(db, &name)).await? else {
            return Ok(());
        };
        let scanned = match self.events.scan(Start::After(place), &all, 1).await? {
            None => self.events.scan(Start::Oldest, &all, 1).await?,
            scanned => scanned,
        };
        let oldest = scanned.and_then(|scanned| Some(scanned.found.first()?.at));
        self.series.lag.set(oldest.map_or(0.0, |at| Time::now().since(at).as_secs_f64()));
        Ok(())
    }

    /// Delivers for as long as this node holds the lease, if it can get it.
    async fn take_turn(&self) -> Result<()> {
        let lease = self.lease.clone();
        let claim = move |transaction: &mut Transaction| transaction.claim_webhook(&lease);
        // Asked first without the lock, since nearly always another node holds the lease.
        if self.store.rehearse(claim.clone()).await?.is_none() {
            return Ok(());
        }
        let asked_at = Instant::now();
        let claim = self.store.write_webhook(claim).await?;
        let Some(Claim { progress: Progress { place, failures, pause }, has_skipped }) = claim else {
            return Ok(());
        };
        if has_skipped {
            self.series.gaps.inc();
            tracing::error!(
                "the webhook {} fell more than --keep-changes behind and has missed events; it goes on from the oldest that is kept",
                self.settings.name
            );
        }
        let retry_at = Instant::now() + pause.min(LONGEST_PAUSE);
        *self.turn.lock() = Some(Turn { place, failures, retry_at, renewed_at: asked_at });
        let outcome = tokio::select! {
            () = self.keep_saving() => Ok(()),
            outcome = self.deliver() => outcome,
        };
        self.release().await;
        outcome
    }

    /// Ends when the lease is lost, which also cuts off a request that is under way.
    async fn keep_saving(&self) {
        let mut saved = self.turn();
        loop {
            sleep(SAVE_EVERY).await;
            let (turn, asked_at) = (self.turn(), Instant::now());
            let is_due = self.lease_end().is_some() && turn.renewed_at.elapsed() >= RENEW_EVERY;
            if turn == saved && !is_due {
                continue;
            }
            let saving = self.save(self.lease.clone(), turn);
            let outcome = match self.lease_end() {
                Some(end) => timeout_at(end, saving).await.unwrap_or(Ok(false)),
                None => saving.await,
            };
            match outcome {
                Ok(true) => {
                    self.change_turn(|turn| turn.renewed_at = asked_at);
                    saved = Turn { renewed_at: asked_at, ..turn };
                }
                Err(_) if self.lease_end().is_none_or(|end| Instant::now() + SAVE_EVERY < end) => {}
                Ok(false) | Err(_) => return,
            }
        }
    }

    /// False if another node has taken the lease.
    async fn save(&self, lease: Lease, Turn { place, failures, retry_at, .. }: Turn) -> Result<bool> {
        let progress =
            Progress { place, failures, pause: retry_at.saturating_duration_since(Instant::now()) };
        self.store.write_webhook(move |transaction| transaction.save_webhook(&lease, progress)).await
    }

    /// Ends if the place is gone. The next claim then finds where to go on.
    async fn deliver(&self) -> Result<()> {
        'scans: loop {
            let Turn { place, retry_at, .. } = self.turn();
            sleep_until(retry_at).await;
            let mark = self.events.mark();
            let scanned =
                self.events.scan(Start::After(place), &self.settings.types, limits::EVENTS_AT_ONCE).await?;
            let Some(scanned) = scanned else { return Ok(()) };
            for found in scanned.found.chunks(self.settings.batch.unwrap_or(1)) {
                // Who may see a notification is decided just before its request, and again before a retry.
                let items = self.events.items(found).await?;
                // A process that was frozen may get here before its timers have fired.
                if self.lease_end().is_some_and(|end| Instant::now() >= end) {
                    return Ok(());
                }
                if !self.send(found, &items).await {
                    continue 'scans;
                }
            }
            self.change_turn(|turn| turn.place = scanned.end);
            if scanned.is_last {
                self.events.commit_after(mark).await;
            }
        }
    }

    /// Moves the place past `found` if the receiver accepts its items, and says whether it did.
    async fn send(&self, found: &[Found], items: &[Item]) -> bool {
        self.change_turn(|turn| turn.place = found[0].before);
        if let (Some(first), Some(last)) = (items.first(), items.last()) {
            let (id, body) = match self.settings.batch {
                None => (first.id.clone(), serde_json::to_vec(first)),
                Some(_) => {
                    (format!("{}_{}", first.id, last.id), serde_json::to_vec(&json!({"items": items})))
                }
            };
            match self.endpoint.send(&id, body.expect("events are plain data")).await {
                Ok(()) => self.note_success(items.len()),
                Err(failure) => {
                    self.note_failure(failure);
                    return false;
                }
            }
        }
        self.change_turn(|turn| turn.place = found[found.len() - 1].after);
        true
    }

    fn note_success(&self, events: usize) {
        self.series.events.inc_by(events as u64);
        if self.turn().failures > 0 {
            tracing::info!("the webhook {} works again", self.settings.name);
            self.change_turn(|turn| turn.failures = 0);
        }
    }

    fn note_failure(&self, Failure { cause, asked_pause }: Failure) {
        let failures = self.turn().failures.saturating_add(1);
        let pause = pause_after(failures, asked_pause);
        self.change_turn(|turn| (turn.failures, turn.retry_at) = (failures, Instant::now() + pause));
        self.series.failures.inc();
        tracing::warn!(
            "the webhook {} failed ({failures} in a row), and is tried again in {pause:.1?}: {cause}",
            self.settings.name
        );
    }

    /// `None` if there is no other node to lose the lease to.
    fn lease_end(&self) -> Option<Instant> {
        self.store.is_shared().then(|| self.turn().renewed_at + LEASE)
    }

    fn turn(&self) -> Turn {
        self.turn.lock().expect("this node is delivering")
    }

    fn change_turn(&self, change: impl FnOnce(&mut Turn)) {
        change(self.turn.lock().as_mut().expect("this node is delivering"));
    }
}

/// Doubles with each failure. Up to a quarter is taken off at random, so that retries do not keep time with their cause.
fn pause_after(failures: u32, asked: Duration) -> Duration {
    let doubled = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(failures - 1)).min(LONGEST_PAUSE);
    doubled.mul_f64(rand::random_range(0.75..=1.0)).max(asked).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_doubles_up_to_five_minutes_and_a_receiver_can_lengthen_it_only_that_far() {
        for (failures, asked, least, most) in [
            (1, 0, 0.075, 0.1),
            (5, 0, 1.2, 1.6),
            (13, 0, 225.0, 300.0),
            (u32::MAX, 0, 225.0, 300.0),
            (1, 20, 20.0, 20.0),
            (1, u64::MAX, 300.0, 300.0),
        ] {
            let pause = pause_after(failures, Duration::from_secs(asked)).as_secs_f64();
            assert!((least..=most).contains(&pause), "{pause} after {failures}");
        }
    }
}
