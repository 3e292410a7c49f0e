//! The stores of one server under test. Each server has its own, so that their costs are its alone.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use fanline::bench::{Child, Meter, System};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    lab::Lab,
    roles::Role,
    stores::{Postgres, Redis},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Embedded,
    SqliteRedis,
    PostgresRedis,
}

impl Backend {
    pub const BOTH: [Backend; 2] = [Backend::Embedded, Backend::PostgresRedis];

    pub fn name(self) -> &'static str {
        match self {
            Backend::Embedded => "Embedded",
            Backend::SqliteRedis => "SQLite + Redis",
            Backend::PostgresRedis => "PostgreSQL + Redis",
        }
    }
}

pub struct Stage<'a> {
    lab: &'a Lab,
    pub key: String,
    pub postgres: Option<Postgres>,
    pub redis: Option<Redis>,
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
        Ok(Stage { lab, key: fanline::bench::random_key(), postgres, redis, folder })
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

    /// The real binary.
    pub async fn start(&self, flags: &[&str]) -> Result<System> {
        let mut command = Child::command(&self.lab.options.fanline, &self.key);
        self.launch(self.with_stores(command.arg("serve")).args(flags)).await
    }

    /// The same server with no limit on the rate of inbox builds, for sections that need very many inboxes.
    pub async fn start_eager(&self, flags: &[&str]) -> Result<System> {
        self.launch(self.with_stores(&mut Role::EagerFanline.command(&self.key)?).args(flags)).await
    }

    /// Runs `fanline import WHAT FILE`, and gives the seconds that it took.
    pub async fn import(&self, system: &System, what: &str, file: &Path) -> Result<f64> {
        let mut import = Child::command(&self.lab.options.fanline, &self.key);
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
        command.args(["--listen", "127.0.0.1:0", "--replace-key", "--data"]).arg(self.folder().join("data"));
        command.args(self.postgres.iter().flat_map(|postgres| ["--database".into(), postgres.url()]));
        command.args(self.redis.iter().flat_map(|redis| ["--redis".into(), redis.url()]))
    }
}
