//! PostgreSQL as the truth and the log, directly or through a pooler in transaction mode.

mod connection;
mod pooler;
mod session;
mod statements;
mod tls;
mod values;

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use fanline_model::{Code, Error, Result};
use tokio_postgres::config::{ChannelBinding, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::{
    connection::PostgresConnection,
    session::{Failure, Session},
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
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Postgres {
    config: tokio_postgres::Config,
    tls: MakeRustlsConnect,
    description: String,
}

impl Postgres {
    /// Checks the URL and reads the certificates that it names. It does not connect.
    pub fn new(url: &str) -> anyhow::Result<Postgres> {
        Postgres::from_url(url).context("--database")
    }

    /// A plain asynchronous connection, for tools that bring their own SQL.
    pub async fn client(&self) -> anyhow::Result<tokio_postgres::Client> {
        let connected = self.config.connect(self.tls.clone()).await;
        let (client, traffic) = connected.map_err(|error| cannot_connect(error.into()))?;
        tokio::spawn(traffic);
        Ok(client)
    }

    fn from_url(url: &str) -> anyhow::Result<Postgres> {
        let url = ServerUrl::parse(url, EXAMPLE, OPTIONS)?;
        ensure!(matches!(&*url.scheme, "postgres" | "postgresql"), "expected a URL like {EXAMPLE}");
        let port = url.option("port").map_or(Ok(5432), port_number)?;
        let hosts = match url.option("host") {
            Some(name) => {
                vec![Host { name: name.into(), port: url.hosts(port).pop().map_or(port, |it| it.port) }]
            }
            None => url.hosts(port),
        };
        ensure!(!hosts.is_empty(), "the URL names no host; expected one like {EXAMPLE}");

        let mut config = tokio_postgres::Config::new();
        for host in &hosts {
            config.host(&host.name).port(host.port);
        }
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
        config.connect_timeout(match url.option("connect_timeout").map(str::parse::<u16>) {
            None | Some(Ok(0)) => CONNECT_TIMEOUT,
            Some(Ok(seconds)) => Duration::from_secs(seconds.into()),
            Some(Err(_)) => bail!("connect_timeout must be a number of seconds"),
        });
        config.channel_binding(match url.option("channel_binding") {
            None | Some("prefer") => ChannelBinding::Prefer,
            Some("require") => ChannelBinding::Require,
            Some("disable") => ChannelBinding::Disable,
            Some(_) => bail!("channel_binding must be disable, prefer or require"),
        });
        // A standby would give stale reads, so of several hosts only the primary will do.
        ensure!(
            matches!(url.option("target_session_attrs"), None | Some("read-write" | "primary" | "any")),
            "target_session_attrs must be read-write: Fanline uses only the primary"
        );
        config.target_session_attrs(TargetSessionAttrs::ReadWrite).keepalives_idle(Duration::from_secs(60));

        let check = tls::Check::wanted(&url, &hosts)?;
        config.ssl_mode(if check.is_some() { SslMode::Require } else { SslMode::Disable });
        let description = format!("PostgreSQL at {}/{}", Host::list(&hosts), database.escape_debug());
        Ok(Postgres { config, tls: tls::connector(&url, check)?, description })
    }
}

impl Backend for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        let connection = Session::open(&self.config, self.tls.clone()).and_then(PostgresConnection::new);
        Ok(Box::new(connection.map_err(cannot_connect)?))
    }
}

fn cannot_connect(Failure { cause, .. }: Failure) -> Error {
    Code::Unavailable.because(format!("cannot connect to PostgreSQL: {cause}{}", tls::advice(&cause)))
}
