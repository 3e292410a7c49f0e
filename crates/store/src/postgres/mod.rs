//! PostgreSQL as the truth and the log, directly or through a pooler in transaction mode.

mod ahead;
mod connection;
mod hosts;
mod locks;
mod pooler;
mod schema;
mod session;
mod set_up;
mod statements;
mod tls;
mod values;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use fanline_model::{Code, Error, Result};
use tokio_postgres::{
    config::{ChannelBinding, SslMode},
    error::SqlState,
};

use self::{
    connection::PostgresConnection,
    hosts::{Hosts, Primary, Wanted},
    session::Failure,
};
use super::sql::{Backend, Connection, Dialect};
use crate::server_url::{Host, ServerUrl, port_number};

const EXAMPLE: &str = "postgres://USER:PASSWORD@HOST/DATABASE";
const OPTIONS: &[&str] = &[
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "channel_binding",
    "host",
    "port",
    "user",
    "password",
    "dbname",
    "options",
    "application_name",
    "connect_timeout",
    "target_session_attrs",
];
const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Postgres {
    hosts: Arc<Hosts>,
    description: String,
}

impl Postgres {
    /// Checks the URL and reads the certificates that it names. It does not connect.
    pub fn new(url: &str) -> anyhow::Result<Postgres> {
        Postgres::from_url(url, Wanted::Primary).context("--database")
    }

    /// The same for a server that may be a standby.
    pub fn replica(url: &str) -> anyhow::Result<Postgres> {
        Postgres::from_url(url, Wanted::Any).context("--replicas")
    }

    /// A plain asynchronous connection, for tools that bring their own SQL. Fanline's schema leads its search path,
    /// except through a pooler, where the setting would pass to other clients.
    pub async fn client(&self) -> anyhow::Result<tokio_postgres::Client> {
        let hosts = self.hosts.clone();
        let primary = tokio::task::spawn_blocking(move || hosts.connect()).await?;
        let Primary { config, schema, through_pooler, .. } = primary.map_err(cannot_connect)?;
        let connected = config.connect(self.hosts.tls.clone()).await;
        let (client, traffic) = connected.map_err(|error| cannot_connect(error.into()))?;
        tokio::spawn(traffic);
        if !through_pooler {
            client.batch_execute(&format!("SET search_path = {}, {}", schema.name, schema.on_path)).await?;
        }
        Ok(client)
    }

    fn from_url(url: &str, wanted: Wanted) -> anyhow::Result<Postgres> {
        let url = ServerUrl::parse(url, EXAMPLE, OPTIONS)?;
        ensure!(matches!(&*url.scheme, "postgres" | "postgresql"), "expected a URL like {EXAMPLE}");
        let hosts = hosts_of(&url)?;
        ensure!(!hosts.is_empty(), "the URL names no host; expected one like {EXAMPLE}");

        let mut config = tokio_postgres::Config::new();
        if let Some(user) = url.option("user").or(url.user.as_deref()) {
            config.user(user);
        }
        if let Some(password) = url.option("password").or(url.password.as_deref()) {
            config.password(password);
        }
        let database = url.option("dbname").unwrap_or(&url.path);
        if !database.is_empty() {
            config.dbname(database);
        }
        if let Some(options) = url.option("options") {
            config.options(options);
        }
        config.application_name(url.option("application_name").unwrap_or("fanline"));
        let timeout = match url.option("connect_timeout").map(str::parse::<u16>) {
            None | Some(Ok(0)) => CONNECT_TIMEOUT,
            Some(Ok(seconds)) => Duration::from_secs(seconds.into()),
            Some(Err(_)) => bail!("connect_timeout must be a number of seconds"),
        };
        config.channel_binding(match url.option("channel_binding") {
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("require") => ChannelBinding::Require,
            Some("disable") => ChannelBinding::Disable,
            Some(_) => bail!("channel_binding must be disable, prefer or require"),
        });
        // A standby would give stale reads, so of several hosts only the primary will do.
        ensure!(
            wanted == Wanted::Any
                || matches!(
                    url.option("target_session_attrs"),
                    None | Some("read-write" | "primary" | "any")
                ),
            "target_session_attrs must be read-write: name standbys in --replicas"
        );
        config.keepalives_idle(Duration::from_secs(60));

        let check = tls::Check::wanted(&url, &hosts)?;
        config.ssl_mode(if check.is_some() { SslMode::Require } else { SslMode::Disable });
        let description = format!("PostgreSQL at {}/{}", Host::list(&hosts), database.escape_debug());
        let hosts = Hosts::new(hosts, wanted, config, timeout, tls::connector(&url, check)?);
        Ok(Postgres { hosts: Arc::new(hosts), description })
    }
}

/// As in libpq, the options `host` and `port` are lists, and a single port is for every host.
fn hosts_of(url: &ServerUrl) -> anyhow::Result<Vec<Host>> {
    let mut hosts = url.hosts(DEFAULT_PORT);
    if let Some(names) = url.option("host") {
        let port = hosts.last().map_or(DEFAULT_PORT, |host| host.port);
        hosts = names.split(',').map(|name| Host::new(name, port)).collect::<anyhow::Result<_>>()?;
    }
    if let Some(ports) = url.option("port") {
        let ports: Vec<u16> = ports.split(',').map(port_number).collect::<anyhow::Result<_>>()?;
        ensure!([1, hosts.len()].contains(&ports.len()), "port must be one number, or one for each host");
        hosts.iter_mut().zip(ports.iter().cycle()).for_each(|(host, port)| host.port = *port);
    }
    Ok(hosts)
}

impl Backend for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        let connection = self.hosts.connect().and_then(PostgresConnection::new);
        Ok(Box::new(connection.map_err(cannot_connect)?))
    }
}

fn cannot_connect(Failure { cause, state }: Failure) -> Error {
    // PgBouncer gives no code of its own for its limit.
    let at_limit =
        state == Some(SqlState::TOO_MANY_CONNECTIONS) || cause.contains("no more connections allowed");
    let code = if at_limit { Code::Overloaded } else { Code::Unavailable };
    code.because(format!("cannot connect to PostgreSQL: {cause}{}", tls::advice(&cause)))
}
