//! The settings of `serve`: one struct for flags, the environment and the TOML file.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;
use clap::{
    Parser,
    builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser},
    value_parser,
};
pub use fanline_feeds::{CACHE_SHARE, INBOX_SHARE, Tuning, rank, webhooks};
use fanline_feeds::{Options, StoreOptions};
use fanline_model::{PushRates, Reach, Strategy, TierRules, check_kind, duration};

/// Does not derive `Debug`: it holds credentials.
#[derive(Clone, Parser)]
pub struct Config {
    /// A TOML file whose keys are these flags; flags win, then the environment
    #[arg(long, env = "FANLINE_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// The address to serve on
    #[arg(long, env = "FANLINE_LISTEN", default_value = "127.0.0.1:7420", value_name = "ADDRESS", value_parser = address)]
    pub listen: SocketAddr,

    /// The folder for the SQLite database and the API key
    #[arg(long, env = "FANLINE_DATA", default_value = "./fanline-data", value_name = "FOLDER")]
    pub data: PathBuf,

    /// Keep the data in PostgreSQL: postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(
        long,
        env = "FANLINE_DATABASE",
        hide_env_values = true,
        hide_default_value = true,
        value_name = "URL"
    )]
    pub database: Option<String>,

    /// PostgreSQL standbys that fill this node's caches, each as a URL like that of --database
    #[arg(
        long,
        env = "FANLINE_REPLICAS",
        hide_env_values = true,
        hide_default_value = true,
        value_name = "URLS",
        value_delimiter = ','
    )]
    pub replicas: Vec<String>,

    /// The most connections that fill this node's caches [default: 8 to PostgreSQL]
    #[arg(long, env = "FANLINE_POOL_SIZE", value_name = "CONNECTIONS", value_parser = value_parser!(u32).range(1..=256).map(|n| n as usize))]
    pub pool_size: Option<usize>,

    /// Keep inboxes in Redis or Valkey: redis://, redis+cluster:// or redis+sentinel://
    #[arg(
        long,
        env = "FANLINE_REDIS",
        hide_env_values = true,
        hide_default_value = true,
        value_name = "URL"
    )]
    pub redis: Option<String>,

    /// How posts reach readers; the feeds are the same under each
    #[arg(long, env = "FANLINE_STRATEGY", default_value = "hybrid", value_parser = strategy())]
    pub strategy: Strategy,

    /// Pull the posts of authors with more followers than this
    #[arg(long, env = "FANLINE_PULL_ABOVE", default_value_t = 1_000, value_name = "FOLLOWERS")]
    pub pull_above: u64,

    /// Push them again once they have fewer than this [default: 80% of --pull-above]
    #[arg(long, env = "FANLINE_PUSH_BELOW", value_name = "FOLLOWERS")]
    pub push_below: Option<u64>,

    /// The least time that an author stays in the pull tier
    #[arg(long, env = "FANLINE_TIER_STAY", default_value = "1h", value_name = "DURATION", value_parser = duration)]
    pub tier_stay: Duration,

    /// Pull the posts of authors who post more often than this in a minute
    #[arg(long, env = "FANLINE_PULL_RATE", default_value_t = 60, value_name = "POSTS", value_parser = value_parser!(u32).range(1..))]
    pub pull_rate: u32,

    /// The most entries in an inbox; a feed goes on past it
    #[arg(long, env = "FANLINE_INBOX_SIZE", default_value_t = 800, value_name = "ENTRIES", value_parser = value_parser!(u32).range(1..=10_000).map(|n| n as usize))]
    pub inbox_size: usize,

    /// How long an inbox is kept for a reader who stays away
    #[arg(long, env = "FANLINE_ACTIVE_FOR", default_value = "7d", value_name = "DURATION", value_parser = duration)]
    pub active_for: Duration,

    /// How long events are kept, and how far back a client can sync; the same on every node
    #[arg(long, env = "FANLINE_KEEP_CHANGES", default_value = "7d", value_name = "DURATION", value_parser = duration)]
    pub keep_changes: Duration,

    /// The budget for caches and in-process inboxes
    #[arg(long, env = "FANLINE_MEMORY", default_value = "1GiB", value_name = "SIZE")]
    pub memory: ByteSize,

    /// The most users that one user may follow
    #[arg(long, env = "FANLINE_MAX_FOLLOWS", default_value_t = 10_000, value_name = "USERS")]
    pub max_follows: u64,

    /// Who sees a post that names no audience: public, followers or friends
    #[arg(long, env = "FANLINE_DEFAULT_AUDIENCE", default_value = "public", value_name = "AUDIENCE", value_parser = default_audience)]
    pub default_audience: Reach,

    /// Let tokens list the followers and follows of users whose posts they may see
    #[arg(long, env = "FANLINE_PUBLIC_FOLLOWS", value_parser = BoolishValueParser::new())]
    pub public_follows: bool,

    /// The kinds of reaction
    #[arg(long, env = "FANLINE_REACTIONS", default_value = "like,love,laugh,wow,sad,angry", value_name = "KINDS", value_delimiter = ',', value_parser = kind)]
    pub reactions: Vec<String>,

    /// The requests that one user's tokens may make in a second, on each node; bursts of five times that pass
    #[arg(long, env = "FANLINE_TOKEN_RATE", default_value_t = 50, value_name = "REQUESTS", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub token_rate: u32,

    /// The most live streams that this node holds open
    #[arg(long, env = "FANLINE_MAX_STREAMS", default_value_t = 20_000, value_name = "STREAMS", value_parser = value_parser!(u32).range(..=30_000).map(|n| n as usize))]
    pub max_streams: usize,

    /// Let web pages from these origins call the API: https://app.example, or * for any
    #[arg(long, env = "FANLINE_CORS_ORIGINS", value_name = "ORIGINS", value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<String>,

    /// How the log on standard error is written; FANLINE_LOG sets its level
    #[arg(long, env = "FANLINE_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    pub log_format: LogFormat,

    /// Log a line for every request
    #[arg(long, env = "FANLINE_ACCESS_LOG", value_parser = BoolishValueParser::new())]
    pub access_log: bool,

    /// Start although the other nodes have another API key: for when the old key is lost
    #[arg(long, env = "FANLINE_REPLACE_KEY", value_parser = BoolishValueParser::new())]
    pub replace_key: bool,

    /// From `FANLINE_API_KEY`. It is not a flag, since other users of a machine can read flags.
    #[arg(skip)]
    pub api_key: Option<String>,

    /// From `FANLINE_OLD_API_KEY`: accepted too, while the key is being changed.
    #[arg(skip)]
    pub old_api_key: Option<String>,

    /// From the tables of the config file.
    #[arg(skip)]
    pub ranking: rank::Settings,

    #[arg(skip)]
    pub webhooks: Vec<webhooks::Settings>,

    #[arg(skip)]
    pub tuning: Tuning,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

impl Config {
    /// The defaults with these flags on top, whatever the environment says.
    pub fn from_flags<S: AsRef<str>>(flags: impl IntoIterator<Item = S>) -> Result<Config> {
        use clap::{CommandFactory, FromArgMatches};
        let command = Config::command().no_binary_name(true).mut_args(|arg| arg.env(None));
        let matches = command.try_get_matches_from(flags.into_iter().map(|flag| flag.as_ref().to_owned()))?;
        Ok(Config::from_arg_matches(&matches)?)
    }

    pub fn check(&self) -> Result<()> {
        if let Some(below) = self.push_below.filter(|below| *below > self.pull_above) {
            bail!("--push-below ({below}) cannot be more than --pull-above ({})", self.pull_above);
        }
        ensure!(!self.active_for.is_zero(), "--active-for cannot be zero; --strategy pull keeps no inboxes");
        ensure!(!self.keep_changes.is_zero(), "--keep-changes cannot be zero");
        ensure!(self.replicas.is_empty() || self.database.is_some(), "--replicas needs --database");
        ensure!(self.reactions.len() <= 64, "--reactions takes at most 64 kinds");
        self.ranking.check(&self.reactions)?;
        Ok(())
    }

    /// `api_keys` are those that this node accepts, the current one first.
    pub fn engine_options(&self, api_keys: Vec<String>) -> Options {
        let usual_rates = if self.redis.is_some() { PushRates::REDIS } else { PushRates::IN_PROCESS };
        let tiers = TierRules {
            strategy: self.strategy,
            pull_above: self.pull_above,
            push_below: self.push_below.unwrap_or(self.pull_above - self.pull_above / 5),
            stay: self.tier_stay,
            posts_per_minute: self.pull_rate,
        };
        let store = StoreOptions {
            api_keys,
            replace_key: self.replace_key,
            pool_size: self.pool_size,
            replicas: self.replicas.clone(),
            tiers,
            clock_error: self.tuning.clock_error,
            max_follows: self.max_follows,
            default_audience: self.default_audience,
            reactions: self.reactions.clone(),
            erasure_step: self.tuning.erasure_step,
        };
        Options {
            data: self.data.clone(),
            database: self.database.clone(),
            redis: self.redis.clone(),
            store,
            memory: self.memory.as_u64(),
            inbox_size: self.inbox_size,
            active_for: self.active_for,
            push_rates: self.tuning.push_rates.unwrap_or(usual_rates),
            max_streams: self.max_streams,
            keep_changes: self.keep_changes,
            public_follows: self.public_follows,
            tuning: self.tuning.clone(),
        }
    }
}

pub fn strategy() -> impl TypedValueParser<Value = Strategy> {
    let describe = |strategy: Strategy| {
        PossibleValue::new(strategy.name()).help(match strategy {
            Strategy::Hybrid => "Push ordinary authors' posts, and pull those of large or very busy ones",
            Strategy::Push => "Push every author's posts",
            Strategy::Pull => "Keep no inboxes",
        })
    };
    let named = |name: String| Strategy::ALL.into_iter().find(|strategy| strategy.name() == name);
    PossibleValuesParser::new(Strategy::ALL.map(describe))
        .map(move |name| named(name).expect("the name was listed"))
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let first = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut all| all.next());
    first.ok_or_else(|| "expected a host and port such as 127.0.0.1:7420".into())
}

/// Spells an origin as browsers send it, since the two are compared exactly.
fn origin(text: &str) -> Result<String, String> {
    let is_bare =
        |url: &url::Url| matches!(&url[url::Position::BeforePath..], "" | "/") && url.username().is_empty();
    let url = url::Url::parse(text).ok().filter(is_bare);
    match url.filter(|url| url.host_str().is_some_and(|host| !host.contains('*'))) {
        Some(url) => Ok(url[..url::Position::BeforePath].to_owned()),
        None if text.trim() == "*" => Ok("*".into()),
        None => Err("expected * alone, or an origin such as https://app.example, with no path".into()),
    }
}

fn default_audience(text: &str) -> Result<Reach, String> {
    match text {
        "public" => Ok(Reach::Public),
        "followers" => Ok(Reach::Followers),
        "friends" => Ok(Reach::Friends),
        _ => Err("expected public, followers or friends".into()),
    }
}

fn kind(text: &str) -> Result<String, String> {
    check_kind(text.trim()).map(|()| text.trim().to_owned())
}
