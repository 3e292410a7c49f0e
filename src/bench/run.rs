//! The steps of `fanline bench`.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use fanline_model::Strategy;

use super::{
    Child, Load, Machine, Mix, Report, Shares, StrategyRun, System, amount, check_under_load, fill,
    random_key, scratch,
};
use crate::generate::Network;

const DEFAULT_MAX_FOLLOWS: usize = 10_000;

pub struct Settings {
    pub strategies: Vec<Strategy>,
    pub shares: Shares,
    pub connections: usize,
    pub duration: Duration,
    /// By default, half of what the first strategy reaches flat out.
    pub rate: Option<f64>,
    pub database: Option<String>,
    pub redis: Option<String>,
    /// Where the temporary folder goes.
    pub scratch: PathBuf,
    /// More flags for `serve`.
    pub flags: Vec<String>,
}

pub async fn run(network: &Network, settings: &Settings) -> Result<Report> {
    let mut stores = Vec::new();
    if let Some(url) = &settings.database {
        stores.push(("PostgreSQL", scratch::empty_postgres(url).await?));
    }
    if let Some(url) = &settings.redis {
        stores.push(("Redis", scratch::empty_redis(url).await?));
    }
    let folder = tempfile::TempDir::with_prefix_in("fanline-bench-", &settings.scratch)
        .with_context(|| format!("cannot make a folder in {}", settings.scratch.display()))?;
    let (graph, key, program) = (&network.graph, random_key(), std::env::current_exe()?);
    // The mix adds up to one follow for each connection.
    let most_follows = graph.users().map(|user| graph.following(user).len()).max().unwrap_or(0);
    let needed = most_follows + settings.connections;
    let higher_limit = (needed > DEFAULT_MAX_FOLLOWS).then(|| format!("--max-follows={}", u32::MAX));
    let start = async |strategy: &str| {
        let mut command = Child::command(&program, &key);
        command.args(["serve", "--listen=127.0.0.1:0", "--strategy", strategy]).args(&settings.flags);
        command.arg("--data").arg(folder.path()).args(&higher_limit);
        // Not flags, which other users of the machine can read.
        command.envs(settings.database.iter().map(|url| ("FANLINE_DATABASE", url)));
        command.envs(settings.redis.iter().map(|url| ("FANLINE_REDIS", url)));
        anyhow::Ok(System::new(Child::start(&mut command, &key).await?, stores.clone()))
    };

    let (follows, posts) = (graph.followees().len() as u64, network.habits.posts);
    eprintln!("Loading {} follows and {} posts", amount(follows as f64), amount(posts as f64));
    let (loader, loading) = (start("hybrid").await?, Instant::now());
    fill(loader.api(), network).await?;
    let load_seconds = loading.elapsed().as_secs_f64();
    loader.child.stop().await?;

    let mut runs: Vec<StrategyRun> = Vec::new();
    for strategy in &settings.strategies {
        let system = start(strategy.name()).await?;
        let rate = runs.first().map_or(settings.rate, |first| first.fixed_rate.rate);
        runs.push(measure(&system, strategy.name(), network, settings, rate).await?);
        system.child.stop().await?;
    }
    Ok(Report {
        version: env!("CARGO_PKG_VERSION"),
        machine: Machine::this(),
        seed: network.habits.seed,
        users: graph.users().len() as u64,
        follows,
        most_followers: graph.users().map(|user| graph.followers(user).len() as u64).max().unwrap_or(0),
        posts,
        active_readers: network.readers.len() as u64,
        load_seconds,
        mix: settings.shares,
        connections: settings.connections,
        runs,
    })
}

async fn measure(
    system: &System,
    strategy: &str,
    network: &Network,
    settings: &Settings,
    rate: Option<f64>,
) -> Result<StrategyRun> {
    let load = Load { connections: settings.connections, duration: settings.duration, rate: None };
    let [flat_run, fixed_run] = ["flat out", "fixed rate"].map(|phase| format!("{strategy}: {phase}"));
    eprintln!("{strategy}: warming up {} readers", amount(network.readers.len() as f64));
    system.warm(&network.graph, &network.readers).await?;
    eprintln!("{strategy}: checking pages under load");
    let briefly = Load { duration: load.duration / 2, ..load };
    let checked = check_under_load(
        system.api(),
        network,
        &network.readers,
        briefly,
        Mix::scripts(network, settings.shares, "checked"),
    )
    .await?;
    eprintln!("{flat_run}");
    let flat_out = system.measure(load, Mix::scripts(network, settings.shares, &flat_run)).await?;
    eprintln!("{fixed_run}");
    let load = load.at(rate.unwrap_or((flat_out.requests_per_second / 2.0).round().max(1.0)));
    let fixed_rate = system.measure(load, Mix::scripts(network, settings.shares, &fixed_run)).await?;
    Ok(StrategyRun { strategy: strategy.to_owned(), checked, flat_out, fixed_rate })
}
