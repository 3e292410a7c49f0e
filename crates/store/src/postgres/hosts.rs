//! Finds the primary among the hosts of a URL.

use std::{
    net::ToSocketAddrs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    pooler,
    schema::Schema,
    session::{Failure, Session},
};
use crate::server_url::Host;

const NO_HOST: usize = usize::MAX;

const INTRODUCE: &str = "
    SELECT pg_backend_pid() AS process, current_setting('server_encoding') AS encoding,
           pg_is_in_recovery() AS is_standby, current_setting('transaction_read_only') AS read_only";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Primary,
    /// For a replica, whose one host counts as the primary does here.
    Any,
}

pub struct Hosts {
    hosts: Vec<Host>,
    wanted: Wanted,
    /// All but the host and the port.
    config: Config,
    /// For each address, from opening the socket to the first answer.
    timeout: Duration,
    pub tls: MakeRustlsConnect,
    /// The index of the host that last proved to be the primary.
    in_use: Arc<AtomicUsize>,
}

/// A new session, and what its server said of itself.
pub struct Primary {
    pub session: Session,
    /// Reaches this very server.
    pub config: Config,
    pub schema: Schema,
    pub through_pooler: bool,
    pub choice: Choice,
    is_read_only: bool,
}

/// The host that a connection was made to.
pub struct Choice {
    host: usize,
    in_use: Arc<AtomicUsize>,
}

impl Choice {
    /// Once one connection has found another primary, the rest must not go on reading from the former one.
    pub fn stands(&self) -> bool {
        self.in_use.load(Ordering::Relaxed) == self.host
    }
}

enum Answer {
    Primary(Box<Primary>),
    Standby,
}

impl Hosts {
    pub fn new(
        hosts: Vec<Host>,
        wanted: Wanted,
        config: Config,
        timeout: Duration,
        tls: MakeRustlsConnect,
    ) -> Hosts {
        Hosts { hosts, wanted, config, timeout, tls, in_use: Arc::new(NO_HOST.into()) }
    }

    /// Prefers a primary that takes writes. One that is read-only, as at a full disk, still serves reads.
    pub fn connect(&self) -> Result<Primary, Failure> {
        let in_use = self.in_use.load(Ordering::Relaxed);
        let mut order: Vec<usize> = (0..self.hosts.len()).collect();
        order.sort_by_key(|host| *host != in_use);
        let (mut read_only, mut failures) = (None, Vec::new());
        for host in order {
            match self.ask_host(host) {
                Ok(Answer::Primary(primary)) if primary.is_read_only => {
                    read_only = read_only.or(Some(primary))
                }
                Ok(Answer::Primary(primary)) => return Ok(self.choose(*primary)),
                Ok(Answer::Standby) => {}
                Err(failure) => failures.push((&self.hosts[host], failure)),
            }
        }
        // A former primary is often left read-only, and a host that did not answer may have replaced it.
        match read_only.filter(|primary| failures.is_empty() || primary.choice.stands()) {
            Some(primary) => Ok(self.choose(*primary)),
            None => Err(self.summarize(failures)),
        }
    }

    fn choose(&self, primary: Primary) -> Primary {
        self.in_use.store(primary.choice.host, Ordering::Relaxed);
        primary
    }

    fn summarize(&self, mut failures: Vec<(&Host, Failure)>) -> Failure {
        if failures.is_empty() {
            return Failure::new("the URL names only standbys, and Fanline uses only the primary");
        }
        if self.hosts.len() == 1 {
            return failures.remove(0).1;
        }
        let causes: Vec<_> =
            failures.iter().map(|(host, failure)| format!("{host}: {}", failure.cause)).collect();
        let state = failures.into_iter().find_map(|(_, failure)| failure.state);
        Failure { state, cause: causes.join("; ") }
    }

    /// Tries each address that the host's name has.
    fn ask_host(&self, host: usize) -> Result<Answer, Failure> {
        let Host { name, port } = &self.hosts[host];
        let mut config = self.config.clone();
        config.host(name).port(*port);
        if name.starts_with('/') {
            return self.ask_server(host, config);
        }
        let mut best = Err(Failure::new("the host's name has no address"));
        for address in (name.as_str(), *port).to_socket_addrs().map_err(Failure::new)? {
            let mut config = config.clone();
            config.hostaddr(address.ip());
            best = match (best, self.ask_server(host, config)) {
                (_, Ok(Answer::Primary(primary))) if !primary.is_read_only => {
                    return Ok(Answer::Primary(primary));
                }
                (kept @ Ok(Answer::Primary(_)), _) | (kept @ Ok(Answer::Standby), Err(_)) => kept,
                // What a server said is of more use than that another address has none.
                (kept @ Err(Failure { state: Some(_), .. }), Err(_)) => kept,
                (_, latest) => latest,
            };
        }
        best
    }

    fn ask_server(&self, host: usize, config: Config) -> Result<Answer, Failure> {
        let mut session = Session::open(&config, self.tls.clone(), self.timeout)?;
        let server = session.batch(self.timeout, INTRODUCE)?.expect("the introduction has one row");
        let field = |column: &str| server.get(column).unwrap_or_default();
        if field("is_standby") == "t" && self.wanted == Wanted::Primary {
            return Ok(Answer::Standby);
        }
        if !matches!(field("encoding"), "UTF8" | "SQL_ASCII") {
            return Err(Failure::new(format!(
                "the database's encoding is {}, and must be UTF8",
                field("encoding")
            )));
        }
        Ok(Answer::Primary(Box::new(Primary {
            schema: Schema::from_answer(session.batch(self.timeout, &Schema::query())?)?,
            through_pooler: pooler::is_between(&session.client, field("process")),
            choice: Choice { host, in_use: self.in_use.clone() },
            is_read_only: field("read_only") == "on" && self.wanted == Wanted::Primary,
            session,
            config,
        })))
    }
}
