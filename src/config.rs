//! The settings of `serve`: one struct for flags, the environment and the TOML file.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;
use clap::{
    Parser,
    builder::{BoolishValueParser, TypedValueParser},
    value_parser,
};

use crate::{
    inbox::InboxLimits,
    model::{PushRates, Reach, Strategy, TierRules, check_kind},
    rank,
};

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
    #[arg(long, env = "FANLINE_STRATEGY", default_value = "hybrid")]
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

    /// The budget for caches and in-process inboxes
    #[arg(long, env = "FANLINE_MEMORY", default_value = "1GiB", value_name = "SIZE")]
    pub memory: ByteSize,

    /// The most users that one user may follow
    #[arg(long, env = "FANLINE_MAX_FOLLOWS", default_value_t = 10_000, value_name = "USERS")]
    pub max_follows: u64,

    /// Who sees a post that names no audience: public or friends
    #[arg(long, env = "FANLINE_DEFAULT_AUDIENCE", default_value = "public", value_name = "AUDIENCE", value_parser = default_audience)]
    pub default_audience: Reach,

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

    /// Make this node's API key the one that a PostgreSQL installation expects
    #[arg(long, env = "FANLINE_REPLACE_KEY", value_parser = BoolishValueParser::new())]
    pub replace_key: bool,

    /// From `FANLINE_API_KEY`. It is not a flag, since other users of a machine can read flags.
    #[arg(skip)]
    pub api_key: Option<String>,

    /// From the tables of the config file.
    #[arg(skip)]
    pub ranking: rank::Settings,

    #[arg(skip)]
    pub tuning: Tuning,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Sizes and intervals that users have no reason to change. Tests shrink them to reach the edges.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// Whether delivery, builds and erasure run by themselves. If not, a test steps them.
    pub background: bool,
    /// How long delivery gathers posts for one round; by default, as suits the inbox store.
    pub gather: Option<Duration>,
    /// A round of delivery takes no further post once it has this many references to append.
    pub round_deliveries: usize,
    /// New posts are not pushed while delivery is further behind than this.
    pub shed_after: Duration,
    /// By default, as suits the inbox store.
    pub push_rates: Option<PushRates>,
    pub builds_per_second: u32,
    /// The references that a build pulls. Deliveries fill the rest of the inbox.
    pub build_entries: usize,
    /// The keys that the first load of an outbox takes.
    pub outbox_window: usize,
    /// The rows that one step of an erasure removes.
    pub erasure_step: usize,
    pub log_retention: Duration,
    /// How long a client may take to send a request's headers, and how long it may pause in a body.
    pub read_timeout: Duration,
    /// How long a live stream may be silent before it is sent a comment.
    pub keep_alive: Duration,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            background: true,
            gather: None,
            round_deliveries: 100_000,
            shed_after: Duration::from_secs(30),
            push_rates: None,
            builds_per_second: 500,
            build_entries: 128,
            outbox_window: 32,
            erasure_step: 1_000,
            log_retention: Duration::from_secs(3600),
            read_timeout: Duration::from_secs(10),
            keep_alive: Duration::from_secs(15),
        }
    }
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
        ensure!(self.reactions.len() <= 64, "--reactions takes at most 64 kinds");
        self.ranking.check(&self.reactions)?;
        Ok(())
    }

    pub fn tier_rules(&self) -> TierRules {
        TierRules {
            strategy: self.strategy,
            pull_above: self.pull_above,
            push_below: self.push_below.unwrap_or(self.pull_above - self.pull_above / 5),
            stay: self.tier_stay,
            posts_per_minute: self.pull_rate,
        }
    }

    pub fn push_rates(&self) -> PushRates {
        let usual = if self.redis.is_some() { PushRates::REDIS } else { PushRates::IN_PROCESS };
        self.tuning.push_rates.unwrap_or(usual)
    }

    pub fn inbox_limits(&self) -> InboxLimits {
        InboxLimits { entries: self.inbox_size, active_for: self.active_for }
    }
}

/// Reads `90s`, `1h30m` or `7d`.
pub fn duration(text: &str) -> Result<Duration, String> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let exact = |span: jiff::Span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok();
    let span = text.parse().ok().and_then(exact).and_then(|span| span.try_into().ok());
    span.ok_or_else(|| "expected a duration such as 90s, 1h or 7d".into())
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
        "friends" => Ok(Reach::Friends),
        _ => Err("expected public or friends".into()),
    }
}

fn kind(text: &str) -> Result<String, String> {
    check_kind(text.trim()).map(|()| text.trim().to_owned())
}
