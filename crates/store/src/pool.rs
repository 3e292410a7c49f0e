//! Connections for reading, behind a bounded queue.
//!
//! Each has a thread of its own. The runtime's blocking pool would spread the work over dozens, and the allocator
//! keeps megabytes for each.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use fanline_model::{Code, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::sql::{Backend, Connection};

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

/// A thread with a connection. It ends when this is dropped.
type Reader = mpsc::Sender<Box<dyn FnOnce(&mut Link) + Send>>;

pub struct Pool {
    backend: Arc<dyn Backend>,
    idle: Arc<Mutex<Vec<Reader>>>,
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
        let idle_reader = self.idle.lock().pop();
        let reader = idle_reader.map_or_else(|| self.start_reader(), Ok)?;
        // The query keeps the turn even if its caller hangs up.
        let (idle, turn, (reply, result)) = (self.idle.clone(), turn.clone(), oneshot::channel());
        let _ = reader.clone().send(Box::new(move |link| {
            let result = link.snapshot(work);
            idle.lock().push(reader);
            drop(turn);
            let _ = reply.send(result);
        }));
        result.await.map_err(|_| Code::Internal.because("a query panicked"))?
    }

    fn start_reader(&self) -> Result<Reader> {
        let ((reader, queries), mut link): ((Reader, _), _) =
            (mpsc::channel(), Link::new(self.backend.clone()));
        let run = move || queries.into_iter().for_each(|query| query(&mut link));
        match std::thread::Builder::new().name("reader".into()).spawn(run) {
            Ok(_) => Ok(reader),
            Err(error) => Err(Code::Overloaded.because(format!("cannot start a thread: {error}"))),
        }
    }
}
