//! Loads each network once for each kind of database, and hands out copies.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use fanline::{
    bench::fill,
    generate::{Network, User},
};
use fanline_model::Batch;
use tempfile::TempDir;

use crate::{
    lab::Lab,
    stage::{Backend, Stage},
};

/// Kept data is of no use once the tables have changed.
const SCHEMAS: [&str; 2] =
    [include_str!("../../crates/store/src/migrations/001.sql"), include_str!("rivals/schema.sql")];

pub struct Dataset {
    pub name: &'static str,
    pub network: Network,
}

impl Dataset {
    /// Those of `users` whose feeds hold more than this many posts.
    pub fn with_feeds_over(&self, posts: usize, users: impl Iterator<Item = User>) -> Vec<User> {
        let graph = &self.network.graph;
        let mut written = vec![0; graph.users().len()];
        self.network.history().for_each(|post| written[post.author as usize] += 1);
        let feed = |user| graph.following(user).iter().map(|&author| written[author as usize]).sum::<usize>();
        users.filter(|&user| feed(user) > posts).collect()
    }

    pub fn write_follows(&self, folder: &Path) -> Result<PathBuf> {
        let graph = &self.network.graph;
        let lines = graph.follows().map(|(from, to)| format!("{} {}\n", graph.name(from), graph.name(to)));
        write(folder.join("follows.txt"), lines.collect())
    }

    pub fn write_posts(&self, folder: &Path) -> Result<PathBuf> {
        let line = |post| serde_json::to_string(&self.network.request_for(post)).map(|json| json + "\n");
        write(folder.join("posts.jsonl"), self.network.history().map(line).collect::<Result<_, _>>()?)
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (SCHEMAS, self.network.graph.followees(), self.network.habits.posts).hash(&mut hasher);
        self.network.history().take(100).for_each(|post| (post.author, post.text).hash(&mut hasher));
        hasher.finish()
    }
}

impl Lab {
    /// Stores that hold the network, and that nothing has read or written since.
    pub async fn stage(&self, dataset: &Dataset, backend: Backend) -> Result<Stage<'_>> {
        let kind = if backend == Backend::PostgresRedis { "postgres" } else { "sqlite" };
        let load = async || {
            let stage = Stage::empty(self, backend).await?;
            let system = stage.start(&[]).await?;
            fill(system.api(), &dataset.network).await?;
            system.child.stop().await?;
            stage.close().await
        };
        Stage::open(self, self.copy_of(dataset, kind, load).await?, backend).await
    }

    /// As `stage` on SQLite, with these batches on top. `addition` names them in the cache.
    pub async fn stage_with(
        &self,
        dataset: &Dataset,
        addition: &str,
        batches: impl Iterator<Item = Batch>,
    ) -> Result<Stage<'_>> {
        let load = async || {
            let stage = self.stage(dataset, Backend::Embedded).await?;
            let system = stage.start(&[]).await?;
            for batch in batches {
                system.api().post("/v1/batch?import=true", &batch).await?;
            }
            system.child.stop().await?;
            stage.close().await
        };
        Stage::open(
            self,
            self.copy_of(dataset, &format!("sqlite-{addition}"), load).await?,
            Backend::Embedded,
        )
        .await
    }

    pub async fn copy_of(
        &self,
        dataset: &Dataset,
        kind: &str,
        load: impl AsyncFnOnce() -> Result<TempDir>,
    ) -> Result<TempDir> {
        let kept = self.kept(dataset, kind);
        if !kept.exists() {
            let start = std::time::Instant::now();
            fs::rename(Box::pin(load()).await?.keep(), &kept)?;
            eprintln!("Loaded the {} ({kind}) in {:.0} s", dataset.name, start.elapsed().as_secs_f64());
        }
        let copy = self.folder()?;
        // `cp` keeps the owner, which PostgreSQL insists on. Without the `sync`, a measured commit would flush the copy.
        run(Command::new("cp").arg("-a").arg(kept.join(".")).arg(copy.path()))?;
        run(Command::new("sync").arg("-f").arg(copy.path()))?;
        Ok(copy)
    }

    /// Offers the cache a folder that holds the network in SQLite and nothing else.
    pub fn keep(&self, dataset: &Dataset, loaded: &Path) -> Result<()> {
        let kept = self.kept(dataset, "sqlite");
        if !kept.exists() {
            fs::rename(loaded, kept)?;
        }
        Ok(())
    }

    fn kept(&self, dataset: &Dataset, kind: &str) -> PathBuf {
        self.cache.join(format!("{}-{kind}-{:016x}", dataset.name.replace(' ', "-"), dataset.fingerprint()))
    }
}

/// Flushed, so that no measured commit pays for it.
fn write(path: PathBuf, text: String) -> Result<PathBuf> {
    fs::write(&path, text)?;
    fs::File::open(&path)?.sync_all()?;
    Ok(path)
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(())
}
