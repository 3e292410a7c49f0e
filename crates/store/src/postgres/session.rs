//! One connection's socket, driven by the thread that waits on it, with a deadline on every wait.
//!
//! The server's own timeouts cannot end a wait for a server that is frozen or cut off.

use std::{
    error::Error as _,
    future::poll_fn,
    pin::{Pin, pin},
    task::Poll,
    time::Duration,
};

use fanline_model::{Code, Error};
use futures_util::FutureExt;
use tokio::{runtime::Runtime, time::timeout};
use tokio_postgres::{Client, Config, SimpleQueryMessage, SimpleQueryRow, error::SqlState};
use tokio_postgres_rustls::MakeRustlsConnect;

pub struct Session {
    pub client: Client,
    pub socket: Socket,
}

type Traffic = Pin<Box<dyn Future<Output = Result<(), tokio_postgres::Error>> + Send>>;

pub struct Socket {
    /// `None` once closed.
    traffic: Option<Traffic>,
    runtime: OwnRuntime,
}

/// May be dropped on an async thread, where a plain `Runtime` panics.
struct OwnRuntime(Option<Runtime>);

pub struct Failure {
    pub state: Option<SqlState>,
    /// One line, with no credentials and none of the query's values.
    pub cause: String,
}

impl Session {
    pub fn open(config: &Config, tls: MakeRustlsConnect, patience: Duration) -> Result<Session, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = OwnRuntime(Some(runtime.map_err(Failure::new)?));
        // The driver's own timeout would cover only TCP.
        let connected = runtime.block_on(async { timeout(patience, config.connect(tls)).await });
        let (client, traffic) = connected.map_err(|_| Failure::silence(patience))??;
        Ok(Session { client, socket: Socket { traffic: Some(Box::pin(traffic)), runtime } })
    }

    /// Runs statements that take no parameters in one round trip, and gives the last row.
    pub fn batch(&mut self, patience: Duration, sql: &str) -> Result<Option<SimpleQueryRow>, Failure> {
        let messages = self.socket.wait(patience, self.client.simple_query(sql))?;
        Ok(messages.into_iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row),
            _ => None,
        }))
    }
}

impl Socket {
    pub fn wait<T>(
        &mut self,
        patience: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Failure> {
        let Socket { traffic, runtime } = self;
        let mut work = pin!(work);
        let mut closed_by = None;
        let driven = poll_fn(|context| {
            if let Poll::Ready(result) = work.as_mut().poll(context) {
                return Poll::Ready(result);
            }
            if let Some(Poll::Ready(end)) = traffic.as_mut().map(|traffic| traffic.poll_unpin(context)) {
                // The last answer may have come just before the end, so the work gets to look.
                (*traffic, closed_by) = (None, end.err());
            }
            work.as_mut().poll(context)
        });
        match runtime.block_on(async { timeout(patience, driven).await }) {
            Ok(result) => {
                result.map_err(|error| closed_by.filter(|_| error.is_closed()).unwrap_or(error).into())
            }
            Err(_) => {
                self.close();
                Err(Failure::silence(patience))
            }
        }
    }

    /// Sends a request and leaves its answer to be skipped by the next wait.
    pub fn send(&mut self, request: impl Future) {
        let Socket { traffic, runtime } = self;
        runtime.block_on(async {
            request.now_or_never();
            traffic.take_if(|traffic| traffic.now_or_never().is_some());
        });
    }

    /// The server rolls back whatever is open.
    pub fn close(&mut self) {
        self.traffic = None;
    }

    pub fn is_closed(&self) -> bool {
        self.traffic.is_none()
    }
}

impl OwnRuntime {
    fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.0.as_ref().expect("it is taken only when dropped").block_on(work)
    }
}

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Failure {
    pub fn new(cause: impl ToString) -> Failure {
        Failure { state: None, cause: cause.to_string() }
    }

    fn silence(patience: Duration) -> Failure {
        Failure::new(format!("no answer in {} s", patience.as_secs()))
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Failure {
        let cause = match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(source)) => source.to_string(),
            (None, None) => error.to_string(),
        };
        Failure { state: error.code().cloned(), cause: cause.replace(char::is_control, " ") }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        Code::Unavailable.because(format!("PostgreSQL: {}", failure.cause))
    }
}
