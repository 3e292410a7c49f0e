//! The truth and its change log, in SQLite or PostgreSQL.
//!
//! `read` and `write` hold every query, written once against [`sql::Connection`].

mod api_key;
mod connections;
pub mod dump;
mod identity;
pub mod inbox;
pub mod log;
mod migrations;
mod options;
pub mod plain;
mod pool;
pub mod postgres;
pub mod read;
pub mod server_url;
pub mod sql;
pub mod sqlite;
pub mod stats;
mod tls;
mod user_row;
pub mod write;
mod writer;

use std::sync::{Arc, atomic::Ordering};

use connections::Connections;
pub use connections::Link;
use fanline_model::{PushBudget, Result};
pub use migrations::Installation;
pub use options::Options;
pub use pool::{Pool, Turn};
use sql::{Backend, Connection, Dialect};
pub use tls::install_tls;
pub use user_row::{Erasure, UserRow};
use write::{Names, Rules, Transaction};
use writer::Writer;
pub use writer::{Listener, Size};

pub struct Store {
    pub installation: Installation,
    pub pool: Pool,
    backend: Arc<dyn Backend>,
    connections: Arc<Connections>,
    rules: Arc<Rules>,
    writer: Writer,
}

impl Store {
    /// Blocks while it migrates.
    pub fn open(backend: Arc<dyn Backend>, options: &Options, listener: Listener) -> anyhow::Result<Store> {
        let mut db = backend.connect()?;
        let installation = migrations::migrate(&mut *db, backend.dialect())?;
        let readers = match backend.dialect() {
            Dialect::Sqlite => std::thread::available_parallelism()?.get().clamp(4, 8),
            Dialect::Postgres => {
                api_key::agree(&mut *db, &installation.id, &options.api_keys, options.replace_key)?;
                8
            }
        };
        let rules = Arc::new(Rules::new(options));
        let connections = Connections::new(backend.clone());
        let writer = Writer::start(Link::new(connections.clone()), rules.clone(), listener)?;
        Ok(Store {
            installation,
            pool: Pool::new(connections.clone(), options.pool_size.unwrap_or(readers)),
            backend,
            connections,
            rules,
            writer,
        })
    }

    pub fn describe(&self) -> String {
        self.backend.describe()
    }

    /// Whether other nodes may be writing too.
    pub fn is_shared(&self) -> bool {
        self.backend.dialect() == Dialect::Postgres
    }

    /// A connection outside the pool, for long or constant work.
    pub fn link(&self) -> Link {
        Link::new(self.connections.clone())
    }

    /// Runs queries on one snapshot. They may be run a second time.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut dyn Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.pool.snapshot(&self.pool.turn().await?, work).await
    }

    /// Returns once the work is on disk and the listener has been told. The work may be run more than once,
    /// and one run at most is committed. The rows that `names` lists are fetched for the whole group at once.
    pub async fn write<T: Send + 'static>(
        &self,
        size: Size,
        names: Names,
        work: impl FnMut(&mut Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.write(size, names, work).await
    }

    /// While set, new posts are left to be pulled.
    pub fn shed_pushes(&self, shedding: bool) {
        self.rules.shedding.store(shedding, Ordering::Relaxed);
    }

    pub fn push_budget(&self) -> &PushBudget {
        &self.rules.push_budget
    }

    pub fn commits(&self) -> u64 {
        self.rules.commits.load(Ordering::Relaxed)
    }

    pub async fn close(&self) {
        self.writer.stop().await;
        let backend = self.backend.clone();
        let _ = tokio::task::spawn_blocking(move || backend.release()).await;
    }
}
