//! Fills the caches from the database.
//!
//! Most of what a small load costs is its statements, and not its rows. So light loads take turns, and all that have waited
//! for a turn are made as one.

use std::{collections::VecDeque, num::NonZero, sync::Arc, time::Duration};

use fanline_model::{Code, Error, Mark, Result};
use fanline_store::{MOST_WAITING, Permit, log, sql::Connection, too_many_waiting};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, oneshot},
    time::timeout,
};

use super::{
    Node,
    lacking::{Found, Lacking},
};

const MOST_TOGETHER: usize = 32;
/// After this a load goes ahead without its turn, so that a slow one holds up nobody else for long.
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_millis(5);

pub struct LightLoads {
    /// A task is on its way for each [`MOST_TOGETHER`] of these, and one for the rest.
    waiting: Mutex<VecDeque<Waiter>>,
    turns: Semaphore,
}

/// What the node had applied when something was found lacking. A load must be no older.
#[derive(Clone, Copy)]
pub struct Known {
    pub generation: u64,
    pub mark: Mark,
}

struct Waiter {
    lacking: Arc<Lacking>,
    known: Known,
    reply: oneshot::Sender<Result<Arc<Found>>>,
}

impl LightLoads {
    pub fn new() -> LightLoads {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        LightLoads { waiting: Mutex::default(), turns: Semaphore::new(cores.div_ceil(2)) }
    }

    /// Says whether another task is now needed.
    fn add(&self, waiter: Waiter) -> Result<bool> {
        let mut waiting = self.waiting.lock();
        if waiting.len() == MOST_WAITING {
            return Err(too_many_waiting());
        }
        waiting.push_back(waiter);
        Ok(waiting.len() % MOST_TOGETHER == 1)
    }

    /// Leaves out those who have hung up.
    fn take(&self) -> Vec<Waiter> {
        let mut waiting = self.waiting.lock();
        let count = waiting.len().min(MOST_TOGETHER);
        waiting.drain(..count).filter(|waiter| !waiter.reply.is_closed()).collect()
    }
}

impl Node {
    /// For a light load.
    pub(super) async fn load_with_others(
        self: &Arc<Self>,
        lacking: Arc<Lacking>,
        known: Known,
    ) -> Result<Found> {
        let (reply, answer) = oneshot::channel();
        if self.light_loads.add(Waiter { lacking: lacking.clone(), known, reply })? {
            // In a task of its own, so that no request depends on another's being there to the end.
            tokio::spawn(self.clone().load_for_waiters());
        }
        let all = answer.await.map_err(|_| Code::Internal.because("a load panicked"))??;
        Ok(all.part(&lacking))
    }

    async fn load_for_waiters(self: Arc<Self>) {
        let _turn = timeout(LONGEST_WAIT_FOR_A_TURN, self.light_loads.turns.acquire()).await;
        let (permit, mut waiters) = (self.store.pool.permit().await, self.light_loads.take());
        let latest = waiters.iter().map(|it| it.known).max_by_key(|it| (it.generation, it.mark.position));
        let Some(latest) = latest else { return };
        for waiter in waiters.extract_if(.., |it| it.known.generation != latest.generation) {
            let _ = waiter.reply.send(Err(restored()));
        }
        let all = Arc::new(Lacking::of_all(waiters.iter().map(|it| &*it.lacking)));
        let found = async { self.load(permit?, all, latest).await.map(Arc::new) }.await;
        for waiter in waiters {
            let _ = waiter.reply.send(found.clone());
        }
    }

    pub(super) async fn load(&self, permit: Permit, lacking: Arc<Lacking>, known: Known) -> Result<Found> {
        let (is_shared, is_logged) = (self.store.is_shared(), lacking.facts.are_logged());
        let load = move |db: &mut dyn Connection| lacking.load(db, known.mark, is_shared);
        // A standby that has been promoted may hold the node's mark, and then writes of its own.
        let is_ours = |&(end, _): &(Mark, _)| async move {
            self.reach(end.position).await.is_ok() && self.recent(|log| log.holds(end))
        };
        // A standby is often a little behind, and would find that out only after the whole load.
        let if_caught_up = {
            let load = load.clone();
            move |db: &mut dyn Connection| if log::holds(db, known.mark)? { load(db) } else { Ok(None) }
        };
        let of_replica = if is_logged { self.store.replicas.read(if_caught_up, is_ours).await } else { None };
        let (_, found) = match of_replica {
            Some(found) => found,
            None => self.store.pool.snapshot(&permit, load).await?.ok_or_else(restored)?,
        };
        // The node must not see part of a commit through a fill before it has applied the rest.
        self.reach(found.read_at).await?;
        self.install(&found, known.generation)?;
        if let Some(shared) = self.shared_cache.get() {
            shared.add(self, &found, known.generation);
        }
        Ok(found)
    }

    /// The node has applied all that was found.
    pub(super) fn install(&self, found: &Found, generation: u64) -> Result<()> {
        let (Found { facts, outboxes, read_at }, mut state) = (found, self.state.write());
        if state.generation != generation {
            return Err(restored());
        }
        state.caches.install(facts, *read_at);
        facts.authors.iter().for_each(|(user, row)| state.authors.install(*user, *row, *read_at));
        outboxes.iter().for_each(|((id, _), stretch)| state.outboxes.install(*id, stretch, *read_at));
        Ok(())
    }
}

pub fn restored() -> Error {
    Code::Unavailable.because("the database was restored or reloaded during this request")
}
