//! The load generator: many connections, each following a script, flat out or at a fixed arrival rate.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use hdrhistogram::Histogram;
use tokio::sync::Semaphore;

use super::{Api, Connection, Request};

/// How long after a run's end its last answers may take.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    Post,
    OtherWrite,
}

/// What one connection asks for.
pub trait Script {
    /// Writes the next request, or gives `None` if there are no more.
    fn next(&mut self, request: &mut Request) -> Option<Kind>;

    /// Sees the body of each successful read.
    fn read(&mut self, _body: &[u8]) {}
}

pub type BoxedScript<'a> = Box<dyn FnMut(&mut Request) -> Option<Kind> + 'a>;

impl<F: FnMut(&mut Request) -> Option<Kind>> Script for F {
    fn next(&mut self, request: &mut Request) -> Option<Kind> {
        self(request)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub connections: usize,
    pub duration: Duration,
    /// Requests a second. Without it, each connection asks again as soon as it is answered.
    pub rate: Option<f64>,
}

impl Load {
    pub fn flat_out(duration: Duration) -> Load {
        Load { connections: 64, duration, rate: None }
    }

    /// For scripts that end by themselves.
    pub fn until_done() -> Load {
        Load::flat_out(Duration::from_secs(3600))
    }

    pub fn at(self, rate: f64) -> Load {
        Load { rate: Some(rate), ..self }
    }
}

pub struct Outcome {
    pub elapsed: Duration,
    /// Latencies of successful requests, in microseconds from when each was due.
    pub reads: Histogram<u64>,
    pub writes: Histogram<u64>,
    pub posts: u64,
    pub read_bytes: u64,
    /// Turned away with 429 or 503.
    pub refused: u64,
    /// Due before the end, and still waiting for a connection then: the server did not keep up.
    pub unsent: u64,
}

impl Outcome {
    pub fn answered(&self) -> u64 {
        self.reads.len() + self.writes.len()
    }
}

/// Fails on any answer but success, 429 and 503: figures for a server that errs would mean nothing.
pub async fn drive<S: Script>(api: &Api, load: Load, mut script: impl FnMut(u64) -> S) -> Result<Outcome> {
    let connections = try_join_all((0..load.connections).map(|_| Connection::open(api.address))).await?;
    let schedule = Schedule::start(load);
    let outcome = RefCell::new(Outcome {
        elapsed: Duration::ZERO,
        reads: Histogram::new(3)?,
        writes: Histogram::new(3)?,
        posts: 0,
        read_bytes: 0,
        refused: 0,
        unsent: 0,
    });
    let conversations = connections.into_iter().zip(0..).map(|(connection, number)| {
        converse(connection, Request::new(&api.key), script(number), &schedule, &outcome)
    });
    let all = tokio::time::timeout(load.duration + PATIENCE, try_join_all(conversations));
    all.await.context("the server stopped answering")??;
    Ok(Outcome { elapsed: schedule.start.elapsed(), unsent: schedule.unsent.get(), ..outcome.into_inner() })
}

async fn converse(
    mut connection: Connection,
    mut request: Request,
    mut script: impl Script,
    schedule: &Schedule,
    outcome: &RefCell<Outcome>,
) -> Result<()> {
    while let Some(due) = schedule.next().await {
        let Some(kind) = script.next(&mut request) else { break };
        let (status, body) = connection.call(&request).await.with_context(|| request.line())?;
        let micros = due.elapsed().as_micros() as u64;
        let outcome = &mut *outcome.borrow_mut();
        match (status, kind) {
            (429 | 503, _) => outcome.refused += 1,
            (300.., _) => {
                anyhow::bail!("{} gave {status}: {}", request.line(), String::from_utf8_lossy(body))
            }
            (_, Kind::Read) => {
                outcome.reads.record(micros)?;
                outcome.read_bytes += body.len() as u64;
                script.read(body);
            }
            _ => {
                outcome.writes.record(micros)?;
                outcome.posts += u64::from(kind == Kind::Post);
            }
        }
    }
    Ok(())
}

/// Says when each request is due. At a fixed rate that does not depend on the answers, so a stall
/// counts against every request that should have started during it.
struct Schedule {
    start: Instant,
    load: Load,
    arrivals: Arc<Semaphore>,
    taken: Cell<u64>,
    unsent: Cell<u64>,
}

impl Schedule {
    /// Requests that were due in time may still start this long after the end.
    const GRACE: Duration = Duration::from_secs(1);

    fn start(load: Load) -> Schedule {
        let (start, arrivals) = (Instant::now(), Arc::new(Semaphore::new(0)));
        if let Some(rate) = load.rate {
            let arrivals = arrivals.clone();
            // A thread, because the runtime's timers are up to a millisecond late: longer than most reads take.
            std::thread::spawn(move || {
                let mut released = 0;
                while !arrivals.is_closed() {
                    let due = (start.elapsed().as_secs_f64() * rate) as usize + 1;
                    arrivals.add_permits(due - released);
                    released = due;
                    std::thread::sleep(
                        Duration::from_secs_f64(due as f64 / rate).saturating_sub(start.elapsed()),
                    );
                }
            });
        }
        Schedule { start, load, arrivals, taken: Cell::new(0), unsent: Cell::new(0) }
    }

    async fn next(&self) -> Option<Instant> {
        let Some(rate) = self.load.rate else {
            return Some(Instant::now()).filter(|now| *now < self.start + self.load.duration);
        };
        self.arrivals.acquire().await.ok()?.forget();
        let number = self.taken.replace(self.taken.get() + 1);
        let total = (self.load.duration.as_secs_f64() * rate).ceil() as u64;
        let too_late = self.start.elapsed() > self.load.duration + Schedule::GRACE;
        if too_late || number + 1 >= total {
            self.arrivals.close();
        }
        if too_late {
            self.unsent.set(total - number);
            return None;
        }
        Some(self.start + Duration::from_secs_f64(number as f64 / rate))
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.arrivals.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_request_is_due_by_the_rate_however_late_it_is_taken() {
        let schedule = Schedule::start(Load::until_done().at(1_000.0));
        tokio::time::sleep(Duration::from_millis(30)).await;
        for number in 0..20 {
            let due = schedule.next().await.unwrap() - schedule.start;
            assert_eq!((due.as_secs_f64() * 1_000.0).round(), f64::from(number));
        }
    }

    #[tokio::test]
    async fn requests_that_never_started_are_counted() {
        let schedule = Schedule::start(Load::flat_out(Duration::from_millis(100)).at(100.0));
        tokio::time::sleep(Schedule::GRACE + Duration::from_millis(150)).await;
        assert_eq!((schedule.next().await, schedule.unsent.get()), (None, 10));
    }
}
