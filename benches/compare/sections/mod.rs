//! One module for each section of the benchmark.

mod burst;
mod celebrity;
mod cold;
mod communities;
mod costs;
mod delivery;
mod engagements;
mod import;
mod large;
mod memory;
mod mix;
mod neighbours;
mod notifications;
mod outage;
mod page;
mod recommendations;
mod release;
mod replicas;
mod scale;
mod small_nodes;
mod social;
mod streams;
mod sweep;
mod threshold;
mod witness;
mod writers;
mod writes;

use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use fanline::{
    bench::{Api, System},
    generate::Network,
};

use crate::{findings::Findings, lab::Lab};

const STRATEGIES: [&str; 3] = ["hybrid", "push", "pull"];
/// Longer than a server waits before it builds an inbox that was asked for.
const BUILD_PAUSE: Duration = Duration::from_millis(1_500);

/// In the order of a whole run. `scale` is first, since it loads a network that others use.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Section {
    /// Ten times the users and posts
    Scale,
    /// A warm first page against the HTTP ceiling, and a deep page against the first
    Page,
    /// The mix on the main graph: every strategy and back end, and the rivals
    Mix,
    /// The same on the graph with celebrities
    MixCelebrities,
    /// Push, pull and hybrid over follows, read-to-write ratio, depth and cache size
    Sweep,
    /// Three nodes that are short of memory, with and without Redis, against the rivals
    SmallNodes,
    /// Several values of --pull-above, while the workload shifts
    Threshold,
    /// The constants of `fanline plan`
    Costs,
    /// A cold reader with 5,000 follows against one with 300
    Cold,
    /// An author with 1,000,000 followers, and a post with as many likes
    Celebrity,
    /// Reads while the largest authors post in a burst
    Burst,
    /// Durable posts from 256 writers
    Writers,
    /// Importing the graph against a bare bulk insert, and users, comments and reactions against posts
    Import,
    /// Resident memory under a small budget
    Memory,
    /// Redis CPU and memory for delivery, against the usual recipe
    Delivery,
    /// Reads with Redis hanging and stopped
    Outage,
    /// The cost of the social rules and of ranking
    Social,
    /// Topics and groups in a home feed, expanded items, and a group of 1,000,000 members
    Communities,
    /// Badges, pages of notifications and empty syncs; likes and posts against --baseline
    Notifications,
    /// The recall of `discover` and of suggestions against baselines, and the cost of ranked pages
    Recommendations,
    /// Memory and the first answer after a restart with 10,000,000 likes
    Engagements,
    /// The primary's CPU for cold pages, with two standbys and with none
    Replicas,
    /// 10,000 live streams
    Streams,
    /// Follows, comments, deletes and seen marks against posts, with PostgreSQL 1 ms away
    Writes,
    /// A bystander's reads and writes beside each costly input, with PostgreSQL 1 ms away
    Neighbours,
    /// 10,000,000 users on both databases. It takes about three hours and 35 GB of disk, and runs only when it is named
    Large,
    /// This build against the one that --baseline names
    Release,
}

impl Section {
    pub fn name(self) -> String {
        self.to_possible_value().expect("no section is hidden").get_name().to_owned()
    }

    pub async fn run(self, lab: &Lab, findings: &mut Findings) -> Result<()> {
        match self {
            Section::Scale => scale::run(lab, findings).await,
            Section::Page => page::run(lab, findings).await,
            Section::Mix => mix::run(lab, lab.main(), findings).await,
            Section::MixCelebrities => mix::run(lab, lab.celebrities(), findings).await,
            Section::Sweep => sweep::run(lab, findings).await,
            Section::SmallNodes => small_nodes::run(lab, findings).await,
            Section::Threshold => threshold::run(lab, findings).await,
            Section::Costs => costs::run(lab, findings).await,
            Section::Cold => cold::run(lab, findings).await,
            Section::Celebrity => celebrity::run(lab, findings).await,
            Section::Burst => burst::run(lab, findings).await,
            Section::Writers => writers::run(lab, findings).await,
            Section::Import => import::run(lab, findings).await,
            Section::Memory => memory::run(lab, findings).await,
            Section::Delivery => delivery::run(lab, findings).await,
            Section::Outage => outage::run(lab, findings).await,
            Section::Social => social::run(lab, findings).await,
            Section::Communities => communities::run(lab, findings).await,
            Section::Notifications => notifications::run(lab, findings).await,
            Section::Recommendations => recommendations::run(lab, findings).await,
            Section::Engagements => engagements::run(lab, findings).await,
            Section::Replicas => replicas::run(lab, findings).await,
            Section::Streams => streams::run(lab, findings).await,
            Section::Writes => writes::run(lab, findings).await,
            Section::Neighbours => neighbours::run(lab, findings).await,
            Section::Large => large::run(lab, findings).await,
            Section::Release => release::run(lab, findings).await,
        }
    }
}

/// Builds are paced, not short of CPU, so servers that warm up together take no longer than one.
async fn warm_all<'a>(systems: impl IntoIterator<Item = &'a System>, network: &Network) -> Result<()> {
    let warming = systems.into_iter().map(|system| system.warm(&network.graph, &network.readers));
    futures_util::future::try_join_all(warming).await.map(drop)
}

/// Reads the pages until that brings no more inboxes.
async fn warm_pages(api: &Api, paths: &[String]) -> Result<()> {
    let mut built = None;
    loop {
        for path in paths {
            api.get(path).await?;
        }
        tokio::time::sleep(BUILD_PAUSE).await;
        let builds = Some(api.metrics().await?.get("fanline_inbox_builds_total"));
        if std::mem::replace(&mut built, builds) == builds {
            return Ok(());
        }
    }
}
