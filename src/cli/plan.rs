//! `fanline plan`: sizes a deployment from a follow file or a running server.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::{builder::TypedValueParser, value_parser};
use fanline_files::{Kind, Options, Reader};
use fanline_model::duration;
use fanline_server::api::Stats;
use reqwest::Method;

use crate::{
    client::{Target, terminal},
    generate::GraphBuilder,
    plan::{self, Load, Plan},
};

const DAY_SECONDS: f64 = 86_400.0;

#[derive(clap::Args)]
pub struct Args {
    /// A follow file, as for `import follows`; without one, the running server's network
    file: Option<PathBuf>,

    /// Feed reads a second [default: 20 a day for each active reader]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    reads_per_second: Option<f64>,

    /// Posts a second [default: 2 a day for each active reader]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    posts_per_second: Option<f64>,

    /// Likes, comments, follows and other writes a second [default: 5 for each post]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    other_writes_per_second: Option<f64>,

    /// The share of reads whose reader is not in the node's caches
    #[arg(long, default_value = "0.2", value_name = "SHARE", value_parser = super::share)]
    cold: f64,

    /// How many users an active reader follows [default: the average]
    #[arg(long, value_name = "USERS")]
    follows_per_reader: Option<u32>,

    /// Plan for a network of the same shape with this many users
    #[arg(long, value_name = "USERS", value_parser = value_parser!(u32).range(1..))]
    users: Option<u32>,

    /// The share of users who read their feeds, such as 0.2 or 20%
    #[arg(long, default_value = "0.1", value_name = "SHARE", value_parser = super::share)]
    active: f64,

    /// The posts that exist at the start [default: the server's, or none]
    #[arg(long, value_name = "POSTS")]
    past_posts: Option<u64>,

    /// Predict memory and disk for this long after the start
    #[arg(long, default_value = "365d", value_name = "DURATION", value_parser = duration)]
    after: Duration,

    /// The most entries in an inbox
    #[arg(long, default_value_t = 800, value_name = "ENTRIES", value_parser = value_parser!(u32).range(1..=10_000).map(|n| n as usize))]
    inbox_size: usize,

    /// Print the plan as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    flags: Options,

    #[command(flatten)]
    target: Target,
}

pub async fn run(args: Args) -> Result<()> {
    let network: Stats = match &args.file {
        Some(path) => read(path, &args.flags)?,
        None => {
            let client = args.target.client().context("name a follow file, or a server with its key")?;
            client.json(client.request(Method::GET, &["stats"])).await?
        }
    };
    ensure!(network.follows > 0, "there are no follows to plan for");
    let follows_per_reader = args.follows_per_reader.map_or(plan::mean_follows(&network), f64::from);
    let network = match args.users {
        Some(users) => plan::resized(network, users.into()),
        None => network,
    };
    ensure!(network.follows > 0, "--users: so few users would have no follows");
    let mut load = Load {
        other_writes_per_second: 0.0,
        cold: args.cold,
        follows_per_reader,
        reads_per_second: 0.0,
        posts_per_second: 0.0,
        active: args.active,
        past_posts: args.past_posts.unwrap_or(network.posts),
        after: args.after,
        inbox_size: args.inbox_size,
    };
    let once_a_day = load.readers(&network) / DAY_SECONDS;
    load.reads_per_second = args.reads_per_second.unwrap_or(20.0 * once_a_day);
    load.posts_per_second = args.posts_per_second.unwrap_or(2.0 * once_a_day);
    load.other_writes_per_second = args.other_writes_per_second.unwrap_or(5.0 * load.posts_per_second);
    let plan = Plan::new(network, load);
    Ok(terminal::print(&if args.json { serde_json::to_string_pretty(&plan)? } else { plan.to_string() })?)
}

fn read(path: &Path, flags: &Options) -> Result<Stats> {
    let file = Reader::open(path, Kind::Follows, flags)?;
    eprintln!("Reading {}: {}.", path.display(), file.describe());
    let mut graph = GraphBuilder::default();
    for follow in file.follows() {
        let follow = follow.with_context(|| path.display().to_string())?;
        graph.follow(follow.follower, follow.followee);
    }
    Ok(plan::stats_of(&graph.finish()))
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.0..=1e9).contains(rate)).ok_or("expected a number such as 500 or 0.5")
}
