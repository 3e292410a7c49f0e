//! The command line: one file for each command.

pub mod bench;
mod check;
mod completions;
mod config_file;
mod demo;
mod evaluate;
mod export;
mod feed;
mod follow;
pub mod import;
mod moderate;
mod plan;
mod post;
pub mod serve;
mod token;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use fanline_server::config::Config;

/// A feed server: tell it who follows whom and what they post, and it serves each person's home feed
#[derive(Parser)]
#[command(name = "fanline", version, after_help = "To see it work, run: fanline demo")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Try it out on a made-up town, in a temporary folder
    Demo(demo::Args),
    /// Run the server
    Serve(Box<Config>),
    /// Load users, follows, posts and the rest, Stream's export, or a dump into a running server
    Import(Box<import::Args>),
    /// Write a post
    Post(post::Args),
    /// Make one user follow another
    Follow(follow::Args),
    /// Show a user's home feed
    Feed(feed::Args),
    /// Work through reports, and hide, delete, suspend, erase or export
    Moderate(moderate::Args),
    /// Sign a user token
    Token(token::Args),
    /// Write a dump of everything that a running server holds
    Export(export::Args),
    /// Compare sampled live feeds with the plain SQL answer
    Check(check::Args),
    /// Predict what each strategy costs on your network, and recommend a configuration
    Plan(plan::Args),
    /// Measure how well each ranking and source recommends, on your own engagements
    Evaluate(Box<evaluate::Args>),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Measure a scratch server on your follow file or a generated graph
    Bench(Box<bench::Args>),
}

pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> anyhow::Result<()> {
    let mut cli = Cli::parse();
    if let Command::Serve(config) = &cli.command
        && let Some(path) = &config.config
    {
        let (serve, ranking, webhooks) =
            config_file::load(path, Cli::command().find_subcommand("serve").expect("it is declared above"))?;
        cli = Cli::from_arg_matches(&Cli::command().mut_subcommand("serve", |_| serve).get_matches())?;
        if let Command::Serve(config) = &mut cli.command {
            (config.ranking, config.webhooks) = (ranking, webhooks);
        }
    }
    fanline_server::install_tls();
    // The usual soft limit of 1,024 files is too few for a server's connections, or a benchmark's.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match cli.command {
            Command::Demo(args) => demo::run(args).await,
            Command::Serve(config) => serve::run(*config).await,
            Command::Import(args) => import::run(*args).await,
            Command::Post(args) => post::run(args).await,
            Command::Follow(args) => follow::run(args).await,
            Command::Feed(args) => feed::run(args).await,
            Command::Moderate(args) => moderate::run(args).await,
            Command::Bench(args) => bench::run(*args).await,
            Command::Token(args) => token::run(args).await,
            Command::Export(args) => export::run(args).await,
            Command::Check(args) => check::run(args).await,
            Command::Plan(args) => plan::run(args).await,
            Command::Evaluate(args) => evaluate::run(*args).await,
            Command::Completions(args) => completions::run(args).await,
        }
    });
    // A thread that is blocked on standard input or a hung database must not keep the process alive.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    let is_possible = |share: &f64| *share > 0.0 && *share <= 1.0;
    share.ok().filter(is_possible).ok_or("expected a share above 0 and at most 1, such as 0.2 or 20%")
}
