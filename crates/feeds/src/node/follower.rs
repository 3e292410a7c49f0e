//! Follows the log on a thread of its own, so that no queue of cache misses can hold it up.

use std::{
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use fanline_model::{Code, Result};
use fanline_store::{Link, log, read::users};
use parking_lot::RwLock;
use tokio::sync::oneshot;

use super::state::State;

/// How often a node that has no reads looks for other nodes' writes.
const IDLE_POLL: Duration = Duration::from_millis(100);
const LONGEST_GATHER: Duration = Duration::from_micros(500);

pub struct Follower {
    requests: mpsc::Sender<oneshot::Sender<Result<()>>>,
}

impl Follower {
    pub fn start(state: Arc<RwLock<State>>, mut link: Link, shared: bool) -> anyhow::Result<Follower> {
        start_afresh(&state, &mut link)?;
        let (requests, queue) = mpsc::channel::<oneshot::Sender<_>>();
        let patience = if shared { IDLE_POLL } else { Duration::MAX };
        let follow = move || {
            let mut was_well = true;
            loop {
                let first = match queue.recv_timeout(patience) {
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                    first => first.ok(),
                };
                // Those who wait together share a query, which starts after the last of them arrived.
                let waiting: Vec<_> = first.into_iter().chain(queue.try_iter()).collect();
                let (began, is_crowded) = (Instant::now(), waiting.len() > 1);
                let outcome = catch_up(&state, &mut link);
                match (&outcome, std::mem::replace(&mut was_well, outcome.is_ok())) {
                    (Err(error), true) => tracing::warn!("cannot follow the change log: {error}"),
                    (Ok(()), false) => tracing::info!("following the change log again"),
                    _ => {}
                }
                for reply in waiting {
                    let _ = reply.send(outcome.clone());
                }
                // Reads are overlapping. Gathering for as long as a query takes halves the number of queries.
                if is_crowded {
                    std::thread::sleep(began.elapsed().min(LONGEST_GATHER));
                }
            }
        };
        std::thread::Builder::new().name("follower".into()).spawn(follow)?;
        Ok(Follower { requests })
    }

    pub async fn catch_up(&self) -> Result<()> {
        let (reply, outcome) = oneshot::channel();
        // If the thread is gone, the reply is dropped with the request.
        let _ = self.requests.send(reply);
        outcome.await.map_err(|_| Code::Internal.because("the node has stopped following the log"))?
    }
}

fn catch_up(state: &RwLock<State>, link: &mut Link) -> Result<()> {
    loop {
        let (mut previous, told) = {
            let state = state.read();
            (state.recent.end(), state.last_own_commit)
        };
        let Some(commits) = link.run(|db| log::after(db, previous))? else {
            start_afresh(state, link)?;
            tracing::warn!(
                "the database was restored or reloaded, or its log has moved on; all caches were dropped"
            );
            continue;
        };
        let at_end = commits.len() < log::COMMITS_IN_A_READ;
        for commit in commits {
            let commit = commit?;
            // The writer may have applied this commit already.
            let mark = commit.mark;
            state.write().apply_after(previous, commit);
            previous = mark;
        }
        if at_end {
            state.write().caught_up_with(told);
            return Ok(());
        }
    }
}

fn start_afresh(state: &RwLock<State>, link: &mut Link) -> Result<()> {
    let (mark, last_user, leaving) =
        link.snapshot(|db| Ok((log::end(db)?, users::last_number(db)?, users::leaving(db)?)))?;
    state.write().reset(mark, last_user, leaving);
    Ok(())
}
