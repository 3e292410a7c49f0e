//! What the sections share: sizes, networks, and the folder in which loaded data is kept.

use std::{
    cell::OnceCell,
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use fanline::{
    bench::{Load, random_key, read_graph},
    generate::{Graph, Habits, Network, Shape},
};
use fanline_model::Time;
use tempfile::TempDir;

use crate::{Options, datasets::Dataset};

pub const SEED: u64 = 1;
const ACTIVE: f64 = 0.1;

pub struct Lab {
    pub options: Options,
    pub cache: PathBuf,
    /// The end of every history, kept with the cache so that data loaded on different days agree.
    now: Time,
    /// Kept with the cache too, since a database accepts only the API key that it was made with.
    pub key: String,
    main: OnceCell<Dataset>,
    small: OnceCell<Dataset>,
    celebrities: OnceCell<Dataset>,
    _lock: File,
}

impl Lab {
    pub fn open(options: Options) -> Result<Lab> {
        fs::create_dir_all(&options.scratch)?;
        let scratch = options.scratch.canonicalize()?;
        let cache = scratch.join(if options.smoke { "fanline-smoke" } else { "fanline-full" });
        let lock = File::create(cache.with_extension("lock"))?;
        lock.try_lock().with_context(|| format!("another benchmark is using {}", cache.display()))?;
        if options.fresh && cache.exists() {
            fs::remove_dir_all(&cache)?;
        }
        fs::create_dir_all(&cache)?;
        let kept = |name: &str, first_value: String| {
            if !cache.join(name).exists() {
                fs::write(cache.join(name), first_value)?;
            }
            fs::read_to_string(cache.join(name))
        };
        let now = kept("now", Time::now().to_string())?.parse().map_err(anyhow::Error::msg)?;
        let key = kept("key", random_key())?;
        let (main, small, celebrities) = Default::default();
        let lab = Lab { options, cache, now, key, main, small, celebrities, _lock: lock };
        if let Some(file) = lab.graph_file() {
            let graph = read_graph(file, Default::default()).with_context(|| file.display().to_string())?;
            let members = graph.users().end;
            let _ = lab.main.set(lab.dataset("real graph", graph, members, 1_000_000));
        }
        Ok(lab)
    }

    pub fn graph_file(&self) -> Option<&Path> {
        self.options.graph.as_deref().filter(|_| !self.options.smoke)
    }

    pub fn size<T>(&self, full: T, smoke: T) -> T {
        if self.options.smoke { smoke } else { full }
    }

    /// Flat out, for the usual length of one measurement.
    pub fn window(&self) -> Load {
        Load::flat_out(self.options.window.unwrap_or(Duration::from_millis(self.size(1_000, 200))))
    }

    /// Flat out, for this many times the usual length.
    pub fn windows(&self, count: u32) -> Load {
        Load::flat_out(self.window().duration * count)
    }

    pub fn wants(&self, server: &str) -> bool {
        self.options.only.as_ref().is_none_or(|only| server.to_lowercase().contains(&only.to_lowercase()))
    }

    pub fn folder(&self) -> Result<TempDir> {
        let folder = TempDir::with_prefix_in("run-", &self.cache)?;
        // PostgreSQL runs as another user when this process is root.
        fs::set_permissions(&folder, fs::metadata(&self.cache)?.permissions())?;
        Ok(folder)
    }

    /// The graph that was given, or a generated one of about the size of ego-Twitter.
    pub fn main(&self) -> &Dataset {
        self.main.get_or_init(|| {
            let shape =
                Shape { members: self.size(81_000, 1_000), mean_follows: 22.0, celebrity_followers: 0 };
            self.dataset("generated graph", shape.graph(SEED), shape.members, self.size(1_000_000, 10_000))
        })
    }

    /// For sections whose figures do not depend on the network's size.
    pub fn small(&self) -> &Dataset {
        self.small.get_or_init(|| {
            let shape = Shape { members: self.size(10_000, 300), mean_follows: 20.0, celebrity_followers: 0 };
            self.dataset("small graph", shape.graph(SEED), shape.members, u64::from(shape.members) * 10)
        })
    }

    pub fn celebrities(&self) -> &Dataset {
        self.celebrities.get_or_init(|| self.generated("celebrity graph", self.size(100_000, 1_200)))
    }

    /// The main graph with twice the readers, and with fewer and longer posts.
    pub fn much_read(&self) -> Dataset {
        let Network { graph, habits, .. } = &self.main().network;
        let habits = Habits { active: 2.0 * ACTIVE, posts: habits.posts / 5 * 2, ..*habits };
        let mut network = Network::new(graph.clone(), graph.users().end, habits);
        network.sentences = 3;
        Dataset { name: self.main().name, network: network.with_social() }
    }

    /// With ten posts for each member.
    pub fn generated(&self, name: &'static str, members: u32) -> Dataset {
        self.dataset(name, Shape::of(members).graph(SEED), members, u64::from(members) * 10)
    }

    pub fn dataset(&self, name: &'static str, graph: Graph, members: u32, posts: u64) -> Dataset {
        let habits = Habits { active: ACTIVE, posts, now: self.now, seed: SEED };
        Dataset { name, network: Network::new(graph, members, habits).with_social() }
    }
}
