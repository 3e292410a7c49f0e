//! The stores of one server under test. Each server has its own, so that their costs are its alone.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use fanline::bench::{Api, Child, Meter, System};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    delay::DelayProxy,
    lab::Lab,
    stores::{Postgres, Redis},
};

/// The flags of a node that caches next to nothing.
pub const KEEP_NOTHING: [&str; 4] = ["--memory", "64KiB", "--strategy", "pull"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Embedded,
    SqliteRedis,
    PostgresRedis,
}

impl Backend {
    pub const BOTH: [Backend; 2] = [Backend::Embedded, Backend::PostgresRedis];

    pub fn database(self) -> &'static str {
        if self == Backend::PostgresRedis { "postgres" } else { "sqlite" }
    }

    pub fn name(self) -> &'static str {
        match self {
            Backend::Embedded => "Embedded",
            Backend::SqliteRedis => "SQLite + Redis",
            Backend::PostgresRedis => "PostgreSQL + Redis",
        }
    }
}

pub struct Stage<'a> {
    /// The build that serves and imports.
    pub binary: &'a Path,
    pub key: String,
    pub postgres: Option<Postgres>,
    pub redis: Option<Redis>,
    delay: Option<DelayProxy>,
    /// Last, so that it outlives the servers that use it.
    folder: TempDir,
}

impl<'a> Stage<'a> {
    pub async fn empty(lab: &'a Lab, backend: Backend) -> Result<Stage<'a>> {
        Stage::open(lab, lab.folder()?, backend).await
    }

    pub async fn open(lab: &'a Lab, folder: TempDir, backend: Backend) -> Result<Stage<'a>> {
        let postgres = match backend {
            Backend::PostgresRedis => Some(Postgres::start(folder.path()).await?),
            _ => None,
        };
        let redis = if backend == Backend::Embedded { None } else { Some(Redis::start().await?) };
        Ok(Stage { binary: &lab.options.fanline, key: lab.key.clone(), postgres, redis, delay: None, folder })
    }

    /// Uses data that stays where it is, and keeps what is written to it.
    pub async fn in_place(lab: &'a Lab, kept: &Path, backend: Backend) -> Result<Stage<'a>> {
        let folder = lab.folder()?;
        let store = if backend == Backend::PostgresRedis { "postgres" } else { "data" };
        fs::create_dir_all(kept.join(store))?;
        std::os::unix::fs::symlink(kept.join(store), folder.path().join(store))?;
        Stage::open(lab, folder, backend).await
    }

    /// Of the tables and their indexes.
    pub async fn disk_bytes(&self) -> Result<u64> {
        let Some(postgres) = &self.postgres else { return Ok(self.sqlite_file().metadata()?.len()) };
        let row =
            postgres.connect().await?.query_one("SELECT pg_database_size(current_database())", &[]).await?;
        Ok(row.get::<_, i64>(0) as u64)
    }

    /// With its share of the table's indexes.
    pub async fn bytes_of_a_row(&self, table: &str) -> Result<f64> {
        let Some(postgres) = &self.postgres else {
            let sql = format!(
                "SELECT 1.0 * sum(pgsize) / (SELECT count(*) FROM {table}) FROM dbstat
                 WHERE name IN (SELECT name FROM sqlite_schema WHERE tbl_name = '{table}')"
            );
            return Ok(rusqlite::Connection::open(self.sqlite_file())?.query_row(&sql, [], |row| row.get(0))?);
        };
        let sql = format!("SELECT pg_total_relation_size('{table}')::float8 / count(*) FROM {table}");
        Ok(postgres.connect().await?.query_one(&sql, &[]).await?.get(0))
    }

    /// What `fanline plan --json` says of a running server.
    pub async fn plan(&self, system: &System, flags: &[&str]) -> Result<serde_json::Value> {
        let mut plan = Child::command(self.binary, &self.key);
        plan.args(["plan", "--json"]).args(flags).arg(format!("--url=http://{}", system.api().address));
        let output = plan.output().await?;
        ensure!(output.status.success(), "no plan was made: {}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Leaves the data in a state that can be copied, with no housekeeping left for a later run to pay for.
    pub async fn close(self) -> Result<TempDir> {
        if let Some(postgres) = self.postgres {
            postgres.close().await?;
        }
        Ok(self.folder)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.folder().join("data/fanline.db")
    }

    pub fn postgres(&self) -> &Postgres {
        self.postgres.as_ref().expect("the stage has PostgreSQL")
    }

    /// Puts PostgreSQL a millisecond away from the servers that start after this.
    pub async fn delay_postgres(mut self) -> Result<Stage<'a>> {
        self.delay = Some(DelayProxy::before(self.postgres()).await?);
        Ok(self)
    }

    /// Through the proxy, if there is one.
    pub fn database_url(&self) -> Option<String> {
        let delayed = self.delay.as_ref().map(|proxy| proxy.url.clone());
        delayed.or_else(|| self.postgres.as_ref().map(Postgres::url))
    }

    pub fn delay(&self) -> &DelayProxy {
        self.delay.as_ref().expect("PostgreSQL was put behind the proxy")
    }

    /// `fanline serve`, with default settings but for `flags`.
    pub async fn start(&self, flags: &[&str]) -> Result<System> {
        let mut command = Child::command(self.binary, &self.key);
        self.launch(self.with_stores(command.arg("serve")).args(flags)).await
    }

    /// A client that reads and writes with a token of this user.
    pub async fn as_user(&self, system: &System, user: &str) -> Result<Api> {
        let output = Child::command(self.binary, &self.key).args(["token", user, "--write"]).output().await?;
        ensure!(output.status.success(), "no token was signed: {}", String::from_utf8_lossy(&output.stderr));
        Api::new(system.api().address, String::from_utf8(output.stdout)?.trim().to_owned())
    }

    /// Runs `fanline import WHAT FILE`, and gives the seconds that it took.
    pub async fn import(&self, system: &System, what: &str, file: &Path) -> Result<f64> {
        let mut import = Child::command(self.binary, &self.key);
        import.args(["import", what]).arg(file).arg(format!("--url=http://{}", system.api().address));
        let start = Instant::now();
        let output = import.output().await?;
        ensure!(output.status.success(), "the import failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(start.elapsed().as_secs_f64())
    }

    pub async fn launch(&self, command: &mut Command) -> Result<System> {
        let postgres = self.postgres.as_ref().map(|postgres| ("PostgreSQL", Meter::Process(postgres.id())));
        let redis = self.redis.as_ref().map(|redis| ("Redis", redis.meter()));
        Ok(System::new(Child::start(command, &self.key).await?, postgres.into_iter().chain(redis)))
    }

    fn with_stores<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.args(["--listen", "127.0.0.1:0", "--data"]).arg(self.folder().join("data"));
        command.args(self.database_url().into_iter().flat_map(|url| ["--database".into(), url]));
        command.args(self.redis.iter().flat_map(|redis| ["--redis".into(), redis.url()]))
    }
}
