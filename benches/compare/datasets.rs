//! Loads each network once for each kind of database, and hands out copies.

use std::{
    collections::BTreeSet,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use fanline::{
    bench::{Api, fill},
    generate::{Network, Social, User},
};
use fanline_model::Batch;
use tempfile::TempDir;

use crate::{
    lab::Lab,
    stage::{Backend, Stage},
};

const MIGRATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/store/src/migrations");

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
        let feed =
            |user| self.network.unmuted_follows(user).map(|author| written[author as usize]).sum::<usize>();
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

    /// The same follows, posts and readers, with no block, mute or like.
    pub fn without_social(&self) -> Dataset {
        let mut network = self.network.clone();
        network.social = Social::default();
        Dataset { name: self.name, network }
    }
}

impl Lab {
    /// Stores that hold the network, and that nothing has read or written since.
    pub async fn stage(&self, dataset: &Dataset, backend: Backend) -> Result<Stage<'_>> {
        let load = async || {
            let stage = Stage::empty(self, backend).await?;
            let system = stage.start(&[]).await?;
            fill(system.api(), &dataset.network).await?;
            system.child.stop().await?;
            stage.close().await
        };
        Stage::open(self, self.copy_of(dataset, backend.database(), load).await?, backend).await
    }

    /// As `stage`, with what `add` writes on top. `addition` names that in the cache.
    pub async fn stage_with(
        &self,
        dataset: &Dataset,
        backend: Backend,
        addition: &str,
        add: impl AsyncFnOnce(&Api) -> Result<()>,
    ) -> Result<Stage<'_>> {
        let load = async || {
            let stage = self.stage(dataset, backend).await?;
            let system = stage.start(&[]).await?;
            add(system.api()).await?;
            system.child.stop().await?;
            stage.close().await
        };
        let kind = format!("{}-{addition}", backend.database());
        Stage::open(self, self.copy_of(dataset, &kind, load).await?, backend).await
    }

    /// As `stage_with` on SQLite, for an addition that is these batches.
    pub async fn stage_with_batches(
        &self,
        dataset: &Dataset,
        addition: &str,
        batches: impl Iterator<Item = Batch>,
    ) -> Result<Stage<'_>> {
        let add = async |api: &Api| {
            for batch in batches {
                api.post("/v1/batch?import=true", &batch).await?;
            }
            Ok(())
        };
        self.stage_with(dataset, Backend::Embedded, addition, add).await
    }

    pub async fn copy_of(
        &self,
        dataset: &Dataset,
        kind: &str,
        load: impl AsyncFnOnce() -> Result<TempDir>,
    ) -> Result<TempDir> {
        let kept = self.kept(dataset, kind)?;
        if !kept.exists() {
            let start = std::time::Instant::now();
            fs::rename(Box::pin(load()).await?.keep(), &kept)?;
            eprintln!("Loaded the {} ({kind}) in {:.0} s", dataset.name, start.elapsed().as_secs_f64());
        }
        let copy = self.folder()?;
        // `cp` keeps the owner, which PostgreSQL insists on. Without the flush, a measured commit would flush the copy.
        run(Command::new("cp").arg("-a").arg(kept.join(".")).arg(copy.path()))?;
        flush(copy.path())?;
        Ok(copy)
    }

    /// Offers the cache a folder that holds the network in SQLite and nothing else.
    pub fn keep(&self, dataset: &Dataset, loaded: &Path) -> Result<()> {
        let kept = self.kept(dataset, Backend::Embedded.database())?;
        if !kept.exists() {
            fs::rename(loaded, kept)?;
        }
        Ok(())
    }

    /// Named by the network, the binary's path and every migration: kept data is of no use once one has changed.
    fn kept(&self, dataset: &Dataset, kind: &str) -> Result<PathBuf> {
        let (Network { graph, habits, social, .. }, mut hasher) = (&dataset.network, DefaultHasher::new());
        (graph.followees(), habits.posts, social).hash(&mut hasher);
        dataset.network.history().take(100).for_each(|post| (post.author, post.text).hash(&mut hasher));
        let migrations = fs::read_dir(MIGRATIONS)?.map(|entry| fs::read(entry?.path()));
        migrations.collect::<Result<BTreeSet<_>, _>>()?.hash(&mut hasher);
        (include_str!("rivals/schema.sql"), &self.options.fanline, &self.key).hash(&mut hasher);
        Ok(self.cache.join(format!("{}-{kind}-{:016x}", dataset.name.replace(' ', "-"), hasher.finish())))
    }
}

/// Flushed, so that no measured commit pays for it.
pub fn write(path: PathBuf, text: String) -> Result<PathBuf> {
    fs::write(&path, text)?;
    fs::File::open(&path)?.sync_all()?;
    Ok(path)
}

pub fn flush(folder: &Path) -> Result<()> {
    run(Command::new("sync").arg("-f").arg(folder))
}

fn run(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(())
}
