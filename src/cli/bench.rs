//! `fanline bench`: measures a server of its own on a follow file or a generated graph.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::value_parser;
use fanline_model::{Strategy, Time};

use crate::{
    bench::{self, Report, Settings, Shares},
    client::terminal,
    generate::{Habits, Network, Shape},
};

const POSTS_FOR_EACH_USER: u64 = 10;

/// None of these comes from the environment, whose settings describe a real server.
#[derive(clap::Args)]
pub struct Args {
    /// A follow file, as `import follows` takes [default: a generated power-law graph]
    file: Option<PathBuf>,

    /// The users of a generated graph; its celebrity has ten times as many followers, up to 1,000,000
    #[arg(long, default_value_t = 10_000, conflicts_with = "file", value_parser = value_parser!(u32).range(2..=10_000_000))]
    users: u32,

    /// The posts that exist at the start [default: 10 for each user]
    #[arg(long, value_parser = value_parser!(u64).range(..=1_000_000_000))]
    posts: Option<u64>,

    /// The share of users who read their feeds, such as 0.2 or 20%
    #[arg(long, default_value = "0.1", value_name = "SHARE", value_parser = super::share)]
    active: f64,

    /// The same seed gives the same network and the same requests
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// The shares of first pages, later pages, posts, reactions and follows
    #[arg(long, default_value = "72,18,5,4,1", value_name = "SHARES")]
    mix: Shares,

    /// How long each measurement lasts
    #[arg(long, default_value = "5s", value_parser = duration)]
    duration: Duration,

    /// Requests a second in the fixed-rate run [default: half of the flat-out rate]
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_000_000))]
    rate: Option<u32>,

    /// Connections that send requests at once
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u16).range(1..=4096))]
    connections: u16,

    /// Also write every figure to this file as JSON; with no file, print the JSON instead of the tables
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    json: Option<PathBuf>,

    /// The strategies to measure, one after another on the same data
    #[arg(long, default_value = "hybrid,push,pull", value_delimiter = ',', value_parser = fanline_server::config::strategy(), help_heading = "The server")]
    strategy: Vec<Strategy>,

    /// As for serve
    #[arg(long, value_name = "FOLLOWERS", help_heading = "The server")]
    pull_above: Option<u64>,

    /// As for serve
    #[arg(long, value_name = "ENTRIES", help_heading = "The server")]
    inbox_size: Option<u32>,

    /// As for serve
    #[arg(long, value_name = "SIZE", help_heading = "The server")]
    memory: Option<ByteSize>,

    /// An empty PostgreSQL database to use as scratch; the generated data stays in it
    #[arg(long, value_name = "URL", help_heading = "The server")]
    database: Option<String>,

    /// An empty Redis to use as scratch; the inboxes stay in it
    #[arg(long, value_name = "URL", help_heading = "The server")]
    redis: Option<String>,

    /// Where to make the temporary folder, and so which disk is measured [default: the system's]
    #[arg(long, value_name = "FOLDER", help_heading = "The server")]
    scratch: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Reading the file")]
    file_flags: fanline_files::Options,
}

pub async fn run(args: Args) -> Result<()> {
    let json = args.json.clone();
    if let Some(folder) = json.as_ref().and_then(|file| file.parent()).filter(|it| !it.as_os_str().is_empty())
    {
        ensure!(folder.is_dir(), "--json: there is no folder {}", folder.display());
    }
    // `--json follows.csv`, meant as a flag and the input, must not overwrite the graph.
    if let Some(file) = json.as_ref().filter(|file| file.is_file()) {
        let is_ours =
            std::fs::read(file).is_ok_and(|held| held.is_empty() || held.starts_with(b"{\n  \"version\""));
        ensure!(
            is_ours,
            "--json: {} exists and is not an earlier report, so it is left alone",
            file.display()
        );
    }
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build, which is many times slower than a release build.");
    }
    let measure = move || {
        let network = args.network()?;
        on_one_thread(bench::run(&network, &args.settings()))
    };
    publish(&tokio::task::spawn_blocking(measure).await??, json)
}

/// Keeps the load generator to one thread. An interruption drops the work, which ends its servers and folders.
pub fn on_one_thread<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        tokio::select! {
            biased;
            () = super::serve::stop_signal()? => anyhow::bail!("interrupted"),
            outcome = Box::pin(work) => outcome,
        }
    })
}

fn publish(report: &Report, json: Option<PathBuf>) -> Result<()> {
    let figures = serde_json::to_string_pretty(report)?;
    match json {
        Some(file) if file.as_os_str() == "-" => terminal::print(&figures)?,
        file => {
            terminal::print(format!("\n{report}").trim_end())?;
            if let Some(file) = file {
                std::fs::write(&file, figures + "\n")
                    .with_context(|| format!("cannot write {}", file.display()))?;
            }
        }
    }
    let wrong = report
        .runs
        .iter()
        .flat_map(|run| run.checked.wrong.iter().map(|it| format!("{}: {it}", run.strategy)));
    let wrong = Vec::from_iter(wrong.take(10));
    ensure!(wrong.is_empty(), "pages differed from the plain SQL answer:\n{}", wrong.join("\n"));
    Ok(())
}

impl Args {
    fn network(&self) -> Result<Network> {
        let graph = match &self.file {
            Some(file) => {
                let name = terminal::safe(&file.to_string_lossy());
                eprintln!("Reading {name}");
                bench::read_graph(file, self.file_flags.clone()).context(name)?
            }
            None => Shape::of(self.users).graph(self.seed),
        };
        let members = if self.file.is_some() { graph.users().end } else { self.users };
        let posts = self.posts.unwrap_or(u64::from(members) * POSTS_FOR_EACH_USER);
        let habits = Habits { active: self.active, posts, now: Time::now(), seed: self.seed };
        Ok(Network::new(graph, members, habits).with_social())
    }

    fn settings(self) -> Settings {
        let flags = [
            self.pull_above.map(|followers| format!("--pull-above={followers}")),
            self.inbox_size.map(|entries| format!("--inbox-size={entries}")),
            self.memory.map(|memory| format!("--memory={}", memory.0)),
        ];
        Settings {
            strategies: self.strategy,
            shares: self.mix,
            connections: self.connections.into(),
            duration: self.duration,
            rate: self.rate.map(f64::from),
            database: self.database,
            redis: self.redis,
            scratch: self.scratch.unwrap_or_else(std::env::temp_dir),
            flags: flags.into_iter().flatten().collect(),
        }
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let duration = fanline_model::duration(text)?;
    let allowed = Duration::from_millis(100)..=Duration::from_secs(24 * 3600);
    allowed.contains(&duration).then_some(duration).ok_or_else(|| "expected between 100ms and 24h".into())
}
