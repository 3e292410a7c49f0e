//! The parts of a server, put together; and the calls that need both a read and a write.

pub mod check;
mod engagement;
mod housekeeping;
mod posts;
mod users;

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use anyhow::Context;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
pub use users::{Marker, User};

use crate::{
    config::Config,
    delivery::{Builder, Delivery},
    feed::Feeds,
    inbox::{InboxStore, MemoryInboxes, redis::RedisInboxes},
    live::Live,
    metrics::Metrics,
    model::{Result, Strategy},
    node::Node,
    rank::Ranker,
    store::{Store, log, postgres::Postgres, sql::Backend, sqlite::Sqlite},
};

/// Percentages of `--memory`. With the node's caches they leave a tenth for the allocator's free space.
pub const INBOX_SHARE: u64 = 22;
const SNAPSHOT_SHARE: u64 = 4;
/// A scrape must be answered even while the database hangs.
const SCRAPE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Engine {
    pub config: Config,
    pub store: Arc<Store>,
    pub node: Arc<Node>,
    pub inboxes: Arc<dyn InboxStore>,
    pub feeds: Feeds,
    pub live: Arc<Live>,
    pub ranker: Ranker,
    pub delivery: Arc<Delivery>,
    pub builder: Arc<Builder>,
    pub metrics: Arc<Metrics>,
    /// Cancelled when the server begins to drain.
    pub stopping: CancellationToken,
}

impl Engine {
    pub async fn open(config: Config, key: &str) -> anyhow::Result<Engine> {
        let (settings, key) = (config.clone(), key.to_owned());
        let open = move || Node::open(backend(&settings)?, &settings, &key);
        let node =
            Arc::new(tokio::task::spawn_blocking(open).await.context("opening the database panicked")??);
        let inboxes = inbox_store(&config, &node.store).await?;
        let metrics = Arc::new(Metrics::default());
        let builder = Arc::new(Builder::new(&config, node.clone(), inboxes.clone(), metrics.clone()));
        Ok(Engine {
            feeds: Feeds::new(&config, node.clone(), inboxes.clone(), builder.clone(), metrics.clone()),
            delivery: Arc::new(Delivery::new(&config, node.clone(), inboxes.clone(), metrics.clone())),
            live: Live::start(&config, node.clone(), metrics.clone()),
            ranker: Ranker::new(&config.ranking)?,
            store: node.store.clone(),
            stopping: CancellationToken::new(),
            config,
            node,
            inboxes,
            builder,
            metrics,
        })
    }

    /// None of this work has to finish: each step of it is atomic, and any node can take the next.
    pub fn start_background_work(self: &Arc<Self>, tasks: &mut JoinSet<()>) {
        if self.config.strategy != Strategy::Pull {
            tasks.spawn(self.delivery.clone().run());
            tasks.spawn(self.builder.clone().run(self.delivery.gather));
        }
        tasks.spawn(self.clone().keep_house());
    }

    pub async fn reach_database(&self) -> Result<()> {
        if self.store.is_shared() {
            self.node.catch_up().await
        } else {
            self.store.read(log::end).await.map(drop)
        }
    }

    /// The metrics, with those that are looked up and not counted brought up to date.
    pub async fn measure(&self) -> &Metrics {
        let metrics = &self.metrics;
        let reached = tokio::time::timeout(SCRAPE_PATIENCE, self.reach_database()).await;
        metrics.database_up.set(matches!(reached, Ok(Ok(()))).into());
        if self.config.strategy != Strategy::Pull {
            metrics.delivery_lag.set(self.delivery.lag().await.as_secs_f64());
        }
        metrics.commits.inner().fetch_max(self.store.commits(), Relaxed);
        metrics.posts_over_budget.inner().fetch_max(self.store.push_budget().refusals(), Relaxed);
        metrics.users.set(self.node.users() as i64);
        metrics.cache_bytes.set(self.node.cache_bytes() as i64);
        metrics.inbox_bytes.set(self.inboxes.local_bytes() as i64);
        metrics
    }
}

fn backend(config: &Config) -> anyhow::Result<Arc<dyn Backend>> {
    Ok(match &config.database {
        Some(url) => Arc::new(Postgres::new(url)?),
        None => Arc::new(Sqlite::open(&config.data)?),
    })
}

async fn inbox_store(config: &Config, store: &Store) -> anyhow::Result<Arc<dyn InboxStore>> {
    let (limits, percent) = (config.inbox_limits(), config.memory.as_u64() / 100);
    Ok(match &config.redis {
        Some(url) => Arc::new(RedisInboxes::connect(url, &store.installation.id, limits).await?),
        None => Arc::new(MemoryInboxes::new(limits, percent * INBOX_SHARE, percent * SNAPSHOT_SHARE)),
    })
}
