//! The parts of a server, put together behind one door. Each file here holds the calls for one kind of thing.

mod batch;
pub mod check;
pub mod dump;
mod edges;
mod engagement;
mod events;
mod export;
mod feeds;
mod groups;
mod housekeeping;
mod lists;
mod marks;
mod muted_words;
mod notifications;
mod posts;
mod reports;
mod stats;
mod users;

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use anyhow::Context;
pub use edges::Relation;
use fanline_model::{Result, Strategy, Time, limits::PUSH_CEILING};
use fanline_store::{
    Store,
    inbox::{InboxLimits, InboxStore, MemoryInboxes, redis::RedisInboxes},
    log,
    postgres::Postgres,
    sql::Backend,
    sqlite::Sqlite,
};
pub use fanline_store::{
    read::edges::EdgeList,
    stats::{Bucket, Histogram, Stats},
    write::{Admission, ListMember, Target},
};
pub use feeds::Trend;
pub use groups::Group;
pub use lists::UserList;
pub use marks::Marker;
pub use muted_words::MutedWord;
pub use reports::Report;
use tokio::{sync::Semaphore, task::JoinSet};
pub use users::User;

use crate::{
    build_queue::BuildQueue,
    delivery::{Builder, Delivery},
    events::Events,
    feed::Feeds,
    live::Live,
    metrics::Metrics,
    node::{Node, SharedCache},
    options::{INBOX_SHARE, Options, SNAPSHOT_SHARE},
    rank::{self, Ranker},
    suggest::Suggester,
    webhooks::{self, Webhook},
};

/// A scrape must be answered even while the database hangs.
const SCRAPE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Engine {
    options: Options,
    store: Arc<Store>,
    node: Arc<Node>,
    inboxes: Arc<dyn InboxStore>,
    feeds: Arc<Feeds>,
    live: Arc<Live>,
    ranker: Ranker,
    events: Arc<Events>,
    webhooks: Vec<Arc<Webhook>>,
    delivery: Arc<Delivery>,
    builder: Arc<Builder>,
    metrics: Arc<Metrics>,
    exports: Arc<Semaphore>,
    latest_stats: stats::Latest,
    suggester: Suggester,
}

/// The parts that tests step by hand, or break.
#[doc(hidden)]
pub struct Internals {
    pub store: Arc<Store>,
    pub node: Arc<Node>,
    pub inboxes: Arc<dyn InboxStore>,
    pub delivery: Arc<Delivery>,
    pub builder: Arc<Builder>,
}

impl Engine {
    pub async fn open(
        options: Options,
        ranking: &rank::Settings,
        webhook_settings: &[webhooks::Settings],
    ) -> anyhow::Result<Engine> {
        let own_options = options.clone();
        let open = move || Node::open(backend(&own_options)?, &own_options);
        let node =
            Arc::new(tokio::task::spawn_blocking(open).await.context("opening the database panicked")??);
        node.keep_engagements_filled();
        let inboxes = inbox_store(&options, &node).await?;
        let (metrics, queue) = (Arc::new(Metrics::default()), Arc::new(BuildQueue::default()));
        let feeds =
            Arc::new(Feeds::new(&options, node.clone(), inboxes.clone(), queue.clone(), metrics.clone()));
        let (events, mut webhooks) = (Arc::new(Events::new(feeds.clone())), Vec::new());
        for settings in webhook_settings {
            let opened = Webhook::open(settings, events.clone(), node.store.clone(), &metrics).await;
            webhooks.push(Arc::new(opened.with_context(|| format!("webhooks.{}", settings.name))?));
        }
        Ok(Engine {
            builder: Arc::new(Builder::new(&options, node.clone(), inboxes.clone(), queue, metrics.clone())),
            delivery: Arc::new(Delivery::new(&options, node.clone(), inboxes.clone(), metrics.clone())),
            live: Live::start(&options, feeds.clone()),
            ranker: Ranker::new(ranking)?,
            store: node.store.clone(),
            exports: Arc::new(Semaphore::new(dump::EXPORTS_AT_ONCE)),
            latest_stats: Default::default(),
            suggester: Suggester::new(options.public_follows),
            events,
            webhooks,
            options,
            feeds,
            node,
            inboxes,
            metrics,
        })
    }

    /// None of this work has to finish: each step of it is atomic, and any node can take the next.
    pub fn start_background_work(self: &Arc<Self>, tasks: &mut JoinSet<()>) {
        if self.keeps_inboxes() {
            tasks.spawn(self.delivery.clone().run());
            tasks.spawn(self.builder.clone().run(self.delivery.gather));
        }
        tasks.spawn(self.clone().keep_house());
        tasks.spawn(self.clone().scrub());
        tasks.spawn(self.clone().advance_shared_cache());
        for webhook in &self.webhooks {
            tasks.spawn(webhook.clone().run());
        }
    }

    /// Finishes the writes that are waiting, and lets go of the database. The background work must have been ended.
    pub async fn close(&self) {
        self.release_webhooks().await;
        self.store.close().await;
        self.leave_shared_cache().await;
    }

    /// Where the data is, with no credentials.
    pub fn describe_database(&self) -> String {
        self.store.describe()
    }

    /// Where the inboxes are, with no credentials.
    pub fn describe_inboxes(&self) -> &str {
        self.inboxes.describe()
    }

    /// Applies every write that any node has acknowledged so far. Each read begins by doing so.
    pub async fn catch_up(&self) -> Result<()> {
        self.node.catch_up().await
    }

    pub async fn reach_database(&self) -> Result<()> {
        if self.store.is_shared() {
            self.node.catch_up().await
        } else {
            self.store.read(log::end).await.map(drop)
        }
    }

    pub fn metrics(&self) -> &Arc<Metrics> {
        &self.metrics
    }

    /// The metrics, with those that are looked up and not counted brought up to date.
    pub async fn measure(&self) -> &Metrics {
        let metrics = &self.metrics;
        let reached = tokio::time::timeout(SCRAPE_PATIENCE, self.reach_database()).await;
        metrics.database_up.set(matches!(reached, Ok(Ok(()))).into());
        if metrics.database_up.get() == 1 {
            let _ = tokio::time::timeout(SCRAPE_PATIENCE, self.measure_webhooks()).await;
        }
        if self.keeps_inboxes() {
            metrics.delivery_lag.set(self.delivery.lag().await.as_secs_f64());
        }
        metrics.commits.inner().fetch_max(self.node.own_commits(), Relaxed);
        metrics.posts_over_budget.inner().fetch_max(self.node.push_gate.budget.refusals(), Relaxed);
        let [served, passed_on] = self.store.replicas.counts();
        metrics.replica_loads.inner().fetch_max(served, Relaxed);
        metrics.replica_fallbacks.inner().fetch_max(passed_on, Relaxed);
        let [hits, misses] = self.node.shared_cache.get().map(SharedCache::counts).unwrap_or_default();
        metrics.shared_cache_hits.inner().fetch_max(hits, Relaxed);
        metrics.shared_cache_misses.inner().fetch_max(misses, Relaxed);
        metrics.push_threshold.set(self.push_threshold() as i64);
        metrics.users.set(self.node.users() as i64);
        metrics.cache_bytes.set(self.node.cache_bytes() as i64);
        metrics.engagement_bytes.set(self.node.engagement_bytes() as i64);
        metrics.inbox_bytes.set(self.inboxes.local_bytes() as i64);
        metrics
    }

    #[doc(hidden)]
    pub fn internals(&self) -> Internals {
        Internals {
            store: self.store.clone(),
            node: self.node.clone(),
            inboxes: self.inboxes.clone(),
            delivery: self.delivery.clone(),
            builder: self.builder.clone(),
        }
    }

    /// The most followers with which an author is pushed now, however little they are read.
    fn push_threshold(&self) -> u64 {
        let tiers = self.options.store.tiers;
        match tiers.strategy {
            Strategy::Hybrid => self.node.push_gate.budget.threshold(Time::now()).min(tiers.pull_above),
            Strategy::Push => PUSH_CEILING,
            Strategy::Pull => 0,
        }
    }

    fn keeps_inboxes(&self) -> bool {
        self.options.store.tiers.strategy != Strategy::Pull
    }
}

fn backend(options: &Options) -> anyhow::Result<Arc<dyn Backend>> {
    Ok(match &options.database {
        Some(url) => Arc::new(Postgres::new(url)?),
        None => Arc::new(Sqlite::open(&options.data)?),
    })
}

async fn inbox_store(options: &Options, node: &Node) -> anyhow::Result<Arc<dyn InboxStore>> {
    let limits = InboxLimits { entries: options.inbox_size, active_for: options.active_for };
    let percent = options.memory / 100;
    Ok(match &options.redis {
        Some(url) => {
            let redis = Arc::new(RedisInboxes::for_store(url, node.store.clone(), limits).await?);
            if options.shares_cache() {
                node.shared_cache.get_or_init(|| SharedCache::new(redis.clone()));
            }
            redis
        }
        None => Arc::new(MemoryInboxes::new(limits, percent * INBOX_SHARE, percent * SNAPSHOT_SHARE)),
    })
}
