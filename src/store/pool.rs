//! Connections for reading, behind a bounded queue.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::sql::{Backend, Connection};
use crate::model::{Code, Result};

const MOST_WAITING: usize = 4096;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// One connection, made when first needed and again after any failure.
pub struct Link {
    backend: Arc<dyn Backend>,
    connection: Option<Box<dyn Connection>>,
}

impl Link {
    pub fn new(backend: Arc<dyn Backend>) -> Link {
        Link { backend, connection: None }
    }

    /// A kept connection may have been cut while it was idle, so a failure on one gets a second try.
    pub fn run<T>(&mut self, mut work: impl FnMut(&mut dyn Connection) -> Result<T>) -> Result<T> {
        loop {
            let was_kept = self.connection.is_some();
            let mut connection = self.connection.take().map_or_else(|| self.backend.connect(), Ok)?;
            match work(&mut *connection) {
                Ok(value) => {
                    self.connection = Some(connection);
                    return Ok(value);
                }
                Err(error) if was_kept && error.code == Code::Unavailable => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Everything that `work` reads comes from one snapshot.
    pub fn snapshot<T>(&mut self, mut work: impl FnMut(&mut dyn Connection) -> Result<T>) -> Result<T> {
        self.run(|db| {
            db.begin_read()?;
            let value = work(db)?;
            db.rollback()?;
            Ok(value)
        })
    }
}

pub struct Pool {
    backend: Arc<dyn Backend>,
    idle: Arc<Mutex<Vec<Link>>>,
    turns: Arc<Semaphore>,
    waiting: Semaphore,
}

/// The right to use a connection.
#[derive(Clone)]
pub struct Turn {
    _permit: Arc<OwnedSemaphorePermit>,
}

impl Pool {
    pub fn new(backend: Arc<dyn Backend>, size: usize) -> Pool {
        let (turns, waiting) = (Arc::new(Semaphore::new(size)), Semaphore::new(MOST_WAITING));
        Pool { backend, idle: Arc::default(), turns, waiting }
    }

    pub fn free_turn(&self) -> Option<Turn> {
        self.turns.clone().try_acquire_owned().ok().map(|permit| Turn { _permit: Arc::new(permit) })
    }

    pub async fn turn(&self) -> Result<Turn> {
        let overloaded = || Code::Overloaded.because("too many reads are waiting for the database");
        let _place = self.waiting.try_acquire().map_err(|_| overloaded())?;
        let permit = tokio::time::timeout(LONGEST_WAIT, self.turns.clone().acquire_owned()).await;
        Ok(Turn { _permit: Arc::new(permit.ok().and_then(Result::ok).ok_or_else(overloaded)?) })
    }

    pub async fn snapshot<T: Send + 'static>(
        &self,
        turn: &Turn,
        work: impl FnMut(&mut dyn Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut link = self.idle.lock().pop().unwrap_or_else(|| Link::new(self.backend.clone()));
        // The query keeps the turn even if its caller hangs up.
        let (idle, turn) = (self.idle.clone(), turn.clone());
        let task = tokio::task::spawn_blocking(move || {
            let result = link.snapshot(work);
            idle.lock().push(link);
            drop(turn);
            result
        });
        task.await.map_err(|_| Code::Internal.because("a query panicked"))?
    }
}
