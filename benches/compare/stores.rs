//! The tests' throwaway PostgreSQL and Redis, set up for measuring.

use std::path::Path;

use anyhow::{Context, Result};
use fanline::bench::Meter;
use redis::{AsyncConnectionConfig, InfoDict, aio::MultiplexedConnection, io::tcp::TcpSettings};
use tokio_postgres::{Client, NoTls};

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/servers"]
mod servers {
    pub mod postgres;
    pub mod process;
    pub mod redis;
}

/// Commits are flushed, as by default. The data fits in the buffers, and no checkpoint falls in a run.
const SETTINGS: [&str; 7] = [
    "shared_buffers=1GB",
    "random_page_cost=1.1",
    "work_mem=16MB",
    "maintenance_work_mem=256MB",
    "checkpoint_timeout=1h",
    "min_wal_size=32MB",
    "max_wal_size=4GB",
];

pub struct Postgres(servers::postgres::Postgres);

impl Postgres {
    pub async fn start(folder: &Path) -> Result<Postgres> {
        let home = servers::process::Home::kept(&folder.join("postgres"));
        Ok(Postgres(servers::postgres::Postgres::start_in(home, &SETTINGS)))
    }

    pub fn standby(&self) -> Postgres {
        Postgres(self.0.standby())
    }

    pub fn id(&self) -> u32 {
        self.0.pid()
    }

    pub fn port(&self) -> u16 {
        self.0.port
    }

    pub fn url(&self) -> String {
        self.0.url()
    }

    /// A session that finds Fanline's tables, and the rivals', by their bare names, whatever their schema.
    pub async fn connect(&self) -> Result<Client> {
        let db = connect(&self.url()).await?;
        let use_schema_of_posts = "SELECT set_config('search_path', quote_ident(schemaname), false)
                                   FROM pg_tables WHERE tablename = 'posts'";
        db.batch_execute(use_schema_of_posts).await?;
        Ok(db)
    }

    /// Stops with nothing left to vacuum or recover, and no spent log to copy.
    pub async fn close(mut self) -> Result<()> {
        let db = self.connect().await?;
        for sql in
            ["VACUUM (ANALYZE, FREEZE)", "ALTER SYSTEM SET wal_recycle = off", "SELECT pg_reload_conf()"]
        {
            db.batch_execute(sql).await?;
        }
        db.batch_execute("CHECKPOINT").await?;
        db.batch_execute("ALTER SYSTEM RESET wal_recycle").await?;
        self.0.stop();
        Ok(())
    }
}

pub async fn connect(url: &str) -> Result<Client> {
    let (client, traffic) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(traffic);
    Ok(client)
}

pub struct Redis {
    pub server: servers::redis::Redis,
    connection: MultiplexedConnection,
}

pub struct Holdings {
    pub keys: u64,
    pub bytes: u64,
}

impl Redis {
    pub async fn start() -> Result<Redis> {
        let server = servers::redis::Redis::start();
        Ok(Redis { connection: open(&server.url()).await?, server })
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn connection(&self) -> MultiplexedConnection {
        self.connection.clone()
    }

    pub fn meter(&self) -> Meter {
        Meter::Redis(self.connection())
    }

    /// Leaves out the clients' buffers.
    pub async fn holdings(&self) -> Result<Holdings> {
        let mut ask = redis::pipe();
        ask.cmd("DBSIZE").cmd("INFO").arg("memory");
        let (keys, info): (u64, InfoDict) = ask.query_async(&mut self.connection()).await?;
        let field = |name| info.get::<u64>(name).context("Redis does not say what memory it uses");
        Ok(Holdings { keys, bytes: field("used_memory")? - field("mem_clients_normal")? })
    }
}

pub async fn open(url: &str) -> Result<MultiplexedConnection> {
    let info = redis::IntoConnectionInfo::into_connection_info(url)?;
    let client = redis::Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true)))?;
    let patient = AsyncConnectionConfig::new().set_response_timeout(None);
    Ok(client.get_multiplexed_async_connection_with_config(&patient).await?)
}
