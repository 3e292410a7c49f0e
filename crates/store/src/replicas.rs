//! PostgreSQL standbys, which fill caches so that the primary need not.
//!
//! Nothing here makes an answer true. The caller's work checks that its snapshot has come far enough, and the caller
//! then checks that it is of the primary's history. A standby that fails in any way only leaves the work to the primary.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use fanline_model::Result;
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use crate::{
    connections::Connections,
    pool::Pool,
    sql::{Backend, Connection},
};

/// The longest that a read waits for a standby's answer.
const PATIENCE: Duration = Duration::from_millis(500);
/// A healthy standby is about a millisecond behind, so it is asked again after each of these.
const WAITS_FOR_REPLAY: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(4)];
/// How long a standby is left alone after it has been of no use.
const REST_WHEN_BEHIND: Duration = Duration::from_millis(250);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(2);

pub struct Replicas {
    all: Vec<Replica>,
    turn: AtomicUsize,
    served: AtomicU64,
    passed_on: AtomicU64,
}

struct Replica {
    description: String,
    pool: Pool,
    health: Mutex<Health>,
}

struct Health {
    rests_until: Instant,
    is_failing: bool,
}

impl Replicas {
    /// It does not connect, so a standby that is down does not keep a node from starting.
    pub fn new(backends: Vec<Arc<dyn Backend>>, pool_size: usize) -> Replicas {
        let replica = |backend: Arc<dyn Backend>| Replica {
            description: backend.describe(),
            pool: Pool::new(Connections::new(backend), pool_size),
            health: Mutex::new(Health { rests_until: Instant::now(), is_failing: false }),
        };
        let (turn, served, passed_on) = Default::default();
        Replicas { all: backends.into_iter().map(replica).collect(), turn, served, passed_on }
    }

    /// Runs `work` on one snapshot of the next standby in turn. It gives `None` if that is too far behind.
    /// `is_true` has the last word on what it found.
    pub async fn read<T: Send + 'static, Verdict: Future<Output = bool>>(
        &self,
        work: impl FnMut(&mut dyn Connection) -> Result<Option<T>> + Clone + Send + 'static,
        is_true: impl FnOnce(&T) -> Verdict,
    ) -> Option<T> {
        if self.all.is_empty() {
            return None;
        }
        let found = self.ask_one(work, is_true).await;
        if found.is_some() { &self.served } else { &self.passed_on }.fetch_add(1, Relaxed);
        found
    }

    /// The reads that a standby served, and those that were left to the primary.
    pub fn counts(&self) -> [u64; 2] {
        [&self.served, &self.passed_on].map(|count| count.load(Relaxed))
    }

    async fn ask_one<T: Send + 'static, Verdict: Future<Output = bool>>(
        &self,
        work: impl FnMut(&mut dyn Connection) -> Result<Option<T>> + Clone + Send + 'static,
        is_true: impl FnOnce(&T) -> Verdict,
    ) -> Option<T> {
        let (first, now) = (self.turn.fetch_add(1, Relaxed) % self.all.len(), Instant::now());
        let in_turn = self.all[first..].iter().chain(&self.all[..first]);
        let (replica, permit) = in_turn
            .filter(|replica| replica.health.lock().rests_until <= now)
            .find_map(|replica| Some((replica, replica.pool.free_permit()?)))?;
        let ask = async {
            for wait in WAITS_FOR_REPLAY {
                match replica.pool.snapshot(&permit, work.clone()).await {
                    Ok(None) => sleep(wait).await,
                    answer => return answer,
                }
            }
            replica.pool.snapshot(&permit, work).await
        };
        let failure = match timeout(PATIENCE, ask).await {
            Ok(Ok(Some(found))) => match is_true(&found).await {
                true => {
                    replica.recover();
                    return Some(found);
                }
                false => "it has writes that the primary has not, as after a promotion".into(),
            },
            Ok(Ok(None)) => {
                replica.health.lock().rests_until = Instant::now() + REST_WHEN_BEHIND;
                return None;
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer in {} ms", PATIENCE.as_millis()),
        };
        replica.fail(&failure);
        None
    }
}

impl Replica {
    fn recover(&self) {
        if std::mem::take(&mut self.health.lock().is_failing) {
            tracing::info!("the replica {} is in use again", self.description);
        }
    }

    fn fail(&self, cause: &str) {
        let resting = Health { rests_until: Instant::now() + REST_AFTER_FAILURE, is_failing: true };
        if !std::mem::replace(&mut *self.health.lock(), resting).is_failing {
            tracing::warn!("the primary is taking the reads of the replica {}: {cause}", self.description);
        }
    }
}
