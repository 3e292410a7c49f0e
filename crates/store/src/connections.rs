//! A node's connections to its database.
//!
//! Each user of the database has a [`Link`], and normally a connection of its own. When the database will take no
//! more connections, links borrow each other's. When it has stopped answering, they fail at once.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use fanline_model::{Code, Error, Result};
use parking_lot::{Condvar, Mutex};

use super::sql::{Backend, Connection};

/// A failure that took this long was a wait for a server that does not answer.
const SLOW_FAILURE: Duration = Duration::from_secs(1);
/// How long the database is not asked again after it has refused one more connection.
const LIMIT_TRUSTED_FOR: Duration = Duration::from_secs(5);
const LONGEST_WAIT_TO_BORROW: Duration = Duration::from_secs(10);

pub struct Connections {
    backend: Arc<dyn Backend>,
    state: Mutex<State>,
    returned: Condvar,
    /// Each open connection holds a clone.
    open: Arc<()>,
}

#[derive(Default)]
struct State {
    /// The longest idle comes first.
    idle: Vec<Open>,
    /// When the database last refused one more connection.
    refused_at: Option<Instant>,
    has_warned_of_limit: bool,
    last_success: Option<Instant>,
    /// Set while the database is known not to answer.
    outage: Option<Error>,
}

struct Open {
    connection: Box<dyn Connection>,
    /// The link that used it last, or `None` if it is new.
    last_link: Option<usize>,
    _counted: Arc<()>,
}

impl Connections {
    pub fn new(backend: Arc<dyn Backend>) -> Arc<Connections> {
        Arc::new(Connections {
            backend,
            state: Mutex::default(),
            returned: Condvar::new(),
            open: Arc::new(()),
        })
    }

    fn take(self: &Arc<Self>, link: usize) -> Result<Open> {
        let deadline = Instant::now() + LONGEST_WAIT_TO_BORROW;
        loop {
            let mut state = self.state.lock();
            if let Some(outage) = &state.outage {
                return Err(outage.clone());
            }
            let at_limit =
                self.any_open() && state.refused_at.is_some_and(|at| at.elapsed() < LIMIT_TRUSTED_FOR);
            let own = state.idle.iter().position(|open| open.last_link == Some(link));
            if let Some(at) = own.or((at_limit && !state.idle.is_empty()).then_some(0)) {
                return Ok(state.idle.remove(at));
            }
            if Instant::now() > deadline {
                return Err(
                    Code::Overloaded.because("the database takes no more connections, and all are busy")
                );
            }
            if at_limit {
                // A connection that fails is never returned, so the wait is cut short to look again.
                self.returned.wait_for(&mut state, SLOW_FAILURE);
                continue;
            }
            drop(state);
            match self.connect() {
                Err(error) if error.code == Code::Overloaded && self.any_open() => {
                    let mut state = self.state.lock();
                    state.refused_at = Some(Instant::now());
                    if !std::mem::replace(&mut state.has_warned_of_limit, true) {
                        tracing::warn!("{error}; this node will share the connections that it has");
                    }
                }
                connected => return connected,
            }
        }
    }

    fn give_back(&self, open: Open) {
        let mut state = self.state.lock();
        state.idle.push(open);
        (state.last_success, state.outage) = (Some(Instant::now()), None);
        self.returned.notify_one();
    }

    fn any_open(&self) -> bool {
        Arc::strong_count(&self.open) > 1
    }

    fn connect(self: &Arc<Self>) -> Result<Open> {
        let began = Instant::now();
        let connection = self.backend.connect().inspect_err(|error| {
            let mut state = self.state.lock();
            let nothing_answers = began.elapsed() >= SLOW_FAILURE && state.last_success < Some(began);
            if nothing_answers && error.code == Code::Unavailable && state.outage.is_none() {
                let connections = Arc::downgrade(self);
                let probing = std::thread::Builder::new().name("probe".into()).spawn(|| probe(connections));
                state.outage = probing.is_ok().then(|| error.clone());
            }
        })?;
        Ok(Open { connection, last_link: None, _counted: self.open.clone() })
    }

    fn close_idle(&self, unwanted: impl Fn(&Open) -> bool) {
        // They are dropped outside the lock.
        let _closed: Vec<_> = self.state.lock().idle.extract_if(.., |open| unwanted(open)).collect();
    }
}

/// Waits for the database in place of the requests, and ends the outage once it answers, even with a refusal.
fn probe(connections: Weak<Connections>) {
    while let Some(connections) = connections.upgrade() {
        let began = Instant::now();
        let answered = connections.backend.connect().is_ok() || began.elapsed() < SLOW_FAILURE;
        let mut state = connections.state.lock();
        if answered || state.outage.is_none() {
            state.outage = None;
            return;
        }
    }
}

/// One user's way to the database. Its connection is made when first needed, and again after any failure.
pub struct Link {
    connections: Arc<Connections>,
    number: usize,
}

impl Link {
    pub fn new(connections: Arc<Connections>) -> Link {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        Link { connections, number: MADE.fetch_add(1, Ordering::Relaxed) }
    }

    /// A kept connection may have been cut while it was idle, so a failure on one gets another try.
    pub fn run<T>(&mut self, mut work: impl FnMut(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let mut may_retry = true;
        loop {
            let (mut open, began) = (self.connections.take(self.number)?, Instant::now());
            may_retry &= open.last_link.replace(self.number).is_some();
            match work(&mut *open.connection) {
                Ok(value) => {
                    self.connections.give_back(open);
                    return Ok(value);
                }
                Err(error) if error.code == Code::Unavailable && std::mem::take(&mut may_retry) => {
                    drop(open);
                    // There is room for a new connection now, and a borrowed one may have been cut too.
                    self.connections.state.lock().refused_at = None;
                    if began.elapsed() >= SLOW_FAILURE {
                        // Each of the others would make a request wait as long.
                        self.connections.close_idle(|_| true);
                    }
                }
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

    /// Gives its idle connection back to the database.
    pub fn disconnect(&mut self) {
        self.connections.close_idle(|open| open.last_link == Some(self.number));
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.disconnect();
    }
}
