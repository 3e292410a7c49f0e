//! Group commit. One thread takes every write that is waiting, decides them in one transaction, and answers
//! them after one flush.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Weak},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use fanline_model::{Code, Error, Result, Standing, Time, UserId};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use crate::{
    connections::Link,
    options::Options,
    sql::{Connection, Lock},
    write::{Committed, Decision, Stop, Transaction},
};

const MOST_WAITING: usize = 4096;
const MOST_IN_A_GROUP: usize = 1024;
/// In a smaller group, most of the work is the commit's own and not that of its writes.
const AMPLE_GROUP: usize = 32;
const LONGEST_GATHER: Duration = Duration::from_millis(5);

/// The part that whoever owns the store has in each commit.
pub trait Observer: Send + Sync {
    /// Has the last word on a new post that its author's tier would push.
    fn may_push(&self, author: UserId, standing: Standing, now: Time) -> bool;

    /// Told of each commit before its writers are answered.
    fn committed(&self, committed: Committed);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Company {
    /// Shares a transaction with the writes that wait beside it.
    Grouped,
    /// Gets a transaction of its own under this lock, so that a group stays short.
    Alone(Lock),
}

trait Job: Send {
    /// Keeps the outcome for `answer`. It may be run again, and only the last run counts.
    fn run(&mut self, transaction: &mut Transaction) -> Decision<()>;
    fn answer(self: Box<Self>, failure: Option<Error>);
}

struct Write<T, F> {
    work: F,
    outcome: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: FnMut(&mut Transaction) -> Decision<T> + Send> Job for Write<T, F> {
    fn run(&mut self, transaction: &mut Transaction) -> Decision<()> {
        let outcome = match (self.work)(transaction) {
            Ok(value) => Ok(value),
            Err(Stop::Refused(error)) => Err(error),
            Err(Stop::Missing) => return Err(Stop::Missing),
        };
        Ok(self.outcome.insert(outcome).as_ref().map(drop).map_err(Error::clone)?)
    }

    fn answer(self: Box<Self>, failure: Option<Error>) {
        if let Some(outcome) = failure.map(Err).or(self.outcome) {
            // The caller may have hung up.
            let _ = self.reply.send(outcome);
        }
    }
}

/// Only its caller keeps a waiting write alive, so that one who hangs up frees its body along with their share
/// of the memory for bodies.
type Waiting = Weak<Mutex<Option<Box<dyn Job>>>>;

enum Message {
    Write(Company, Waiting),
    Stop,
}

pub struct Writer {
    queue: mpsc::Sender<Message>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

/// The writer's thread.
struct Committer {
    link: Link,
    /// What a group takes.
    lock: Lock,
    options: Arc<Options>,
    observer: Arc<dyn Observer>,
}

impl Writer {
    pub fn start(
        link: Link,
        lock: Lock,
        options: Arc<Options>,
        observer: Arc<dyn Observer>,
    ) -> std::io::Result<Writer> {
        let (queue, messages) = mpsc::channel(MOST_WAITING);
        let committer = Committer { link, lock, options, observer };
        let thread = std::thread::Builder::new().name("writer".into()).spawn(|| committer.run(messages))?;
        Ok(Writer { queue, thread: Mutex::new(Some(thread)) })
    }

    pub async fn write<T: Send + 'static>(
        &self,
        company: Company,
        work: impl FnMut(&mut Transaction) -> Decision<T> + Send + 'static,
    ) -> Result<T> {
        let stopping = || Code::Unavailable.because("the server is stopping");
        let (reply, outcome) = oneshot::channel();
        let job: Box<dyn Job> = Box::new(Write { work, outcome: None, reply });
        let job = Arc::new(Mutex::new(Some(job)));
        match self.queue.try_send(Message::Write(company, Arc::downgrade(&job))) {
            Ok(()) => tokio::select! {
                biased;
                outcome = outcome => outcome.map_err(|_| stopping())?,
                () = self.queue.closed() => Err(stopping()),
            },
            Err(mpsc::error::TrySendError::Closed(_)) => Err(stopping()),
            Err(_) => Err(Code::Overloaded.because("too many writes are waiting for the database")),
        }
    }

    pub fn waiting(&self) -> usize {
        self.queue.max_capacity() - self.queue.capacity()
    }

    /// Finishes the writes that are waiting, and closes the connection.
    pub async fn stop(&self) {
        let thread = self.thread.lock().take();
        if let (Some(thread), Ok(())) = (thread, self.queue.send(Message::Stop).await) {
            let _ = tokio::task::spawn_blocking(|| thread.join()).await;
        }
    }
}

impl Committer {
    fn run(mut self, mut messages: mpsc::Receiver<Message>) {
        let (mut arrived, mut lone_writes, mut stopping) = (Vec::new(), VecDeque::new(), false);
        // A group gets a turn between any two lone writes, so that an import does not hold it up.
        while !(stopping && lone_writes.is_empty()) {
            if lone_writes.is_empty() || (!messages.is_empty() && lone_writes.len() < MOST_WAITING) {
                stopping |= messages.blocking_recv_many(&mut arrived, MOST_IN_A_GROUP) == 0;
            }
            let mut group = Vec::new();
            for message in arrived.drain(..) {
                match message {
                    Message::Write(Company::Grouped, job) => group.push(job),
                    Message::Write(company, job) => lone_writes.push_back((company, job)),
                    Message::Stop => stopping = true,
                }
            }
            let began = Instant::now();
            self.commit(Company::Grouped, &group);
            if let Some((company, job)) = lone_writes.pop_front() {
                self.commit(company, &[job]);
            } else if group.len() > 1 && group.len().max(messages.len()) < AMPLE_GROUP {
                // Writes are overlapping. Gathering for as long as a commit takes halves the number of commits.
                std::thread::sleep(began.elapsed().min(LONGEST_GATHER));
            }
        }
    }

    fn commit(&mut self, company: Company, waiting: &[Waiting]) {
        let mut jobs: Vec<_> = waiting.iter().filter_map(|job| job.upgrade()?.lock().take()).collect();
        if jobs.is_empty() {
            return;
        }
        let Committer { link, lock, options, observer } = self;
        let transact = |db: &mut dyn Connection| {
            let mut transaction = match company {
                Company::Grouped => Transaction::begin(db, options, *lock)?,
                Company::Alone(lock) => Transaction::begin_large(db, options, lock)?,
            };
            match decide_all(&mut transaction, &mut jobs)? {
                0 => transaction.rollback().map(|()| None),
                _ => transaction.commit(|author, standing, now| observer.may_push(author, standing, now)),
            }
        };
        let failure = match catch_unwind(AssertUnwindSafe(|| link.run(transact))) {
            Ok(Ok(committed)) => {
                committed.into_iter().for_each(|committed| observer.committed(committed));
                None
            }
            Ok(Err(error)) => {
                tracing::warn!("{} writes failed: {error}", jobs.len());
                Some(error)
            }
            Err(_) => Some(Code::Internal.because("a write panicked")),
        };
        jobs.into_iter().for_each(|job| job.answer(failure.clone()));
    }
}

/// Decides the jobs in order, and gives the number that were accepted.
///
/// After one that lacks a row, the others are tried only to find what they lack too. So the number of loads follows
/// the longest chain of rows that one write needs, and not the number of writes.
fn decide_all(transaction: &mut Transaction, mut jobs: &mut [Box<dyn Job>]) -> Result<usize> {
    let mut accepted = 0;
    loop {
        let mut first_missing = None;
        for (index, job) in jobs.iter_mut().enumerate() {
            match transaction.attempt(|transaction| job.run(transaction)) {
                Ok(()) => accepted += usize::from(first_missing.is_none()),
                Err(Stop::Missing) => {
                    _ = first_missing.get_or_insert_with(|| (index, transaction.savepoint()))
                }
                Err(Stop::Refused(error)) if !error.is_refusal() => return Err(error),
                Err(Stop::Refused(_)) => {}
            }
        }
        let Some((index, savepoint)) = first_missing else { return Ok(accepted) };
        transaction.undo_to(savepoint);
        transaction.load()?;
        jobs = &mut jobs[index..];
    }
}
