//! Group commit. One thread takes every write that is waiting, runs them in one transaction, and answers
//! them after one flush.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Weak, atomic::Ordering},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use fanline_model::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::{
    connections::Link,
    sql::Connection,
    write::{Committed, Names, Rules, Transaction},
};

const MOST_WAITING: usize = 4096;
const MOST_IN_A_GROUP: usize = 1024;
/// In a smaller group, most of the work is the commit's own and not that of its writes.
const AMPLE_GROUP: usize = 32;
const LONGEST_GATHER: Duration = Duration::from_millis(5);

/// Told of each commit before its writers are answered.
pub type Listener = Box<dyn Fn(Committed) + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Small,
    /// Gets a transaction of its own, so that a group stays short.
    Large,
}

trait Job: Send {
    fn names(&self) -> &Names;
    /// Keeps the outcome for `answer`. May run again after a rollback.
    fn run(&mut self, transaction: &mut Transaction) -> Result<()>;
    fn answer(self: Box<Self>, failure: Option<Error>);
}

struct Write<T, F> {
    names: Names,
    work: F,
    outcome: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: FnMut(&mut Transaction) -> Result<T> + Send> Job for Write<T, F> {
    fn names(&self) -> &Names {
        &self.names
    }

    fn run(&mut self, transaction: &mut Transaction) -> Result<()> {
        let outcome = self.outcome.insert((self.work)(transaction));
        outcome.as_ref().map(drop).map_err(Error::clone)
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

pub struct Writer {
    /// `None` asks the thread to stop.
    queue: mpsc::Sender<Option<(Size, Waiting)>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Writer {
    pub fn start(link: Link, rules: Arc<Rules>, listener: Listener) -> std::io::Result<Writer> {
        let (queue, jobs) = mpsc::channel(MOST_WAITING);
        let run = move || commit_groups(jobs, link, &rules, &listener);
        let thread = std::thread::Builder::new().name("writer".into()).spawn(run)?;
        Ok(Writer { queue, thread: Mutex::new(Some(thread)) })
    }

    pub async fn write<T: Send + 'static>(
        &self,
        size: Size,
        names: Names,
        work: impl FnMut(&mut Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let stopping = || Code::Unavailable.because("the server is stopping");
        let (reply, outcome) = oneshot::channel();
        let job: Box<dyn Job> = Box::new(Write { names, work, outcome: None, reply });
        let job = Arc::new(Mutex::new(Some(job)));
        match self.queue.try_send(Some((size, Arc::downgrade(&job)))) {
            Ok(()) => tokio::select! {
                biased;
                outcome = outcome => outcome.map_err(|_| stopping())?,
                () = self.queue.closed() => Err(stopping()),
            },
            Err(mpsc::error::TrySendError::Closed(_)) => Err(stopping()),
            Err(_) => Err(Code::Overloaded.because("too many writes are waiting for the database")),
        }
    }

    /// Finishes the writes that are waiting, and closes the connection.
    pub async fn stop(&self) {
        let thread = self.thread.lock().take();
        if let (Some(thread), Ok(())) = (thread, self.queue.send(None).await) {
            let _ = tokio::task::spawn_blocking(|| thread.join()).await;
        }
    }
}

fn commit_groups(
    mut jobs: mpsc::Receiver<Option<(Size, Waiting)>>,
    mut link: Link,
    rules: &Rules,
    listener: &Listener,
) {
    let mut commit = |size: Size, waiting: Vec<Waiting>| {
        let mut group: Vec<_> = waiting.iter().filter_map(|job| job.upgrade()?.lock().take()).collect();
        if group.is_empty() {
            return;
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| link.run(|db| transact(db, rules, size, &mut group))));
        let failure = match outcome {
            Ok(Ok(None)) => None,
            Ok(Ok(Some(committed))) => {
                rules.commits.fetch_add(1, Ordering::Relaxed);
                listener(committed);
                None
            }
            Ok(Err(error)) => {
                tracing::warn!("{} writes failed: {error}", group.len());
                Some(error)
            }
            Err(_) => Some(Code::Internal.because("a write panicked")),
        };
        group.into_iter().for_each(|job| job.answer(failure.clone()));
    };
    let (mut arrived, mut large, mut stopping) = (Vec::new(), VecDeque::new(), false);
    // Small writes get a turn between any two large ones, so that an import does not hold them up.
    while !(stopping && large.is_empty()) {
        if large.is_empty() || (!jobs.is_empty() && large.len() < MOST_WAITING) {
            stopping |= jobs.blocking_recv_many(&mut arrived, MOST_IN_A_GROUP) == 0;
        }
        let mut small = Vec::new();
        for job in arrived.drain(..) {
            match job {
                Some((Size::Small, job)) => small.push(job),
                Some((Size::Large, job)) => large.push_back(job),
                None => stopping = true,
            }
        }
        let (began, writes) = (Instant::now(), small.len());
        commit(Size::Small, small);
        if let Some(job) = large.pop_front() {
            commit(Size::Large, vec![job]);
        } else if writes > 1 && writes.max(jobs.len()) < AMPLE_GROUP {
            // Writes are overlapping. Gathering for as long as a commit takes halves the number of commits.
            std::thread::sleep(began.elapsed().min(LONGEST_GATHER));
        }
    }
}

/// A write that is refused must leave nothing behind. Nearly all are refused before they change anything;
/// after one that is not, the group starts again without it, which spares every write a savepoint.
fn transact(
    db: &mut dyn Connection,
    rules: &Rules,
    size: Size,
    group: &mut [Box<dyn Job>],
) -> Result<Option<Committed>> {
    let mut left_out = vec![false; group.len()];
    'group: loop {
        let mut transaction = Transaction::begin(db, rules, size)?;
        let jobs = group.iter().zip(&left_out).filter(|(_, left_out)| !**left_out);
        transaction.prefetch(&jobs.map(|(job, _)| job.names()).collect::<Vec<_>>())?;
        for (job, left_out) in group.iter_mut().zip(&mut left_out).filter(|(_, left_out)| !**left_out) {
            let before = transaction.edits();
            match job.run(&mut transaction) {
                Err(error) if !error.is_refusal() => return Err(error),
                Err(_) if transaction.edits() != before => {
                    *left_out = true;
                    transaction.rollback()?;
                    continue 'group;
                }
                _ => {}
            }
        }
        return transaction.commit();
    }
}
