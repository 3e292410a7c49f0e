//! Connections for reading, behind a bounded queue.
//!
//! Each has a thread of its own. The runtime's blocking pool would spread the work over dozens, and the allocator
//! keeps megabytes for each.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use fanline_model::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::{
    connections::{Connections, Link},
    sql::Connection,
};

pub const MOST_WAITING: usize = 4096;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A connection that only a burst needed is then left to other nodes, which may be short of them.
const IDLE_CONNECTION_KEPT_FOR: Duration = Duration::from_secs(60);

/// A thread with a connection. It ends when this is dropped.
type Reader = mpsc::Sender<Box<dyn FnOnce(&mut Link) + Send>>;

pub struct Pool {
    connections: Arc<Connections>,
    idle: Arc<Mutex<Vec<Reader>>>,
    permits: Arc<Semaphore>,
    waiting: Semaphore,
}

/// The right to use a connection.
#[derive(Clone)]
pub struct Permit {
    _permit: Arc<OwnedSemaphorePermit>,
}

impl Pool {
    pub fn new(connections: Arc<Connections>, size: usize) -> Pool {
        let (permits, waiting) = (Arc::new(Semaphore::new(size)), Semaphore::new(MOST_WAITING));
        Pool { connections, idle: Arc::default(), permits, waiting }
    }

    pub fn free_permit(&self) -> Option<Permit> {
        self.permits.clone().try_acquire_owned().ok().map(|permit| Permit { _permit: Arc::new(permit) })
    }

    pub async fn permit(&self) -> Result<Permit> {
        let _place = self.waiting.try_acquire().map_err(|_| too_many_waiting())?;
        let permit = tokio::time::timeout(LONGEST_WAIT, self.permits.clone().acquire_owned()).await;
        Ok(Permit { _permit: Arc::new(permit.ok().and_then(Result::ok).ok_or_else(too_many_waiting)?) })
    }

    pub async fn snapshot<T: Send + 'static>(
        &self,
        permit: &Permit,
        work: impl FnMut(&mut dyn Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let idle_reader = self.idle.lock().pop();
        let reader = idle_reader.map_or_else(|| self.start_reader(), Ok)?;
        // The query keeps the permit even if its caller hangs up.
        let (idle, permit, (reply, result)) = (self.idle.clone(), permit.clone(), oneshot::channel());
        let _ = reader.clone().send(Box::new(move |link| {
            let result = link.snapshot(work);
            idle.lock().push(reader);
            drop(permit);
            let _ = reply.send(result);
        }));
        result.await.map_err(|_| Code::Internal.because("a query panicked"))?
    }

    fn start_reader(&self) -> Result<Reader> {
        let (reader, queries): (Reader, _) = mpsc::channel();
        let mut link = Link::new(self.connections.clone());
        let run = move || {
            loop {
                match queries.recv_timeout(IDLE_CONNECTION_KEPT_FOR) {
                    Ok(query) => query(&mut link),
                    Err(mpsc::RecvTimeoutError::Timeout) => link.disconnect(),
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                }
            }
        };
        match std::thread::Builder::new().name("reader".into()).spawn(run) {
            Ok(_) => Ok(reader),
            Err(error) => Err(Code::Overloaded.because(format!("cannot start a thread: {error}"))),
        }
    }
}

pub fn too_many_waiting() -> Error {
    Code::Overloaded.because("too many reads are waiting for the database")
}
