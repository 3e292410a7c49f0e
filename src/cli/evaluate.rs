//! `fanline evaluate`: measures each ranking and source on an application's own engagements, with a server of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{Command, CommandFactory, FromArgMatches, value_parser};
use fanline_files::{BadLine, Entry, Item, Kind, Options, Reader, Source};
use fanline_model::limits;
use fanline_server::{Server, config::Config};
use foldhash::HashSet;

use super::{
    config_file,
    import::name_of,
    serve::{start_logging, stop_signal},
};
use crate::{
    bench::{Api, Table},
    client::terminal::{self, count},
    evaluate::{History, HoldOut, Score, Trial, ask, engagements, load, most_liked},
};

/// None of these comes from the environment, whose settings describe a real server.
#[derive(clap::Args)]
pub struct Args {
    /// A table or JSON with the columns user and post, and optionally kind and created_at; - is standard input
    file: PathBuf,

    /// The posts, as `import posts` takes them [default: each post has an author of its own, and no text]
    #[arg(long, value_name = "FILE")]
    posts: Option<PathBuf>,

    /// The flags of `import posts` for that file, such as "--map topics=tags"
    #[arg(long, value_name = "FLAGS", requires = "posts", allow_hyphen_values = true)]
    posts_flags: Option<String>,

    /// The follows, as `import follows` takes them
    #[arg(long, value_name = "FILE")]
    follows: Option<PathBuf>,

    /// The flags of `import follows` for that file, such as "--mutual"
    #[arg(long, value_name = "FLAGS", requires = "follows", allow_hyphen_values = true)]
    follows_flags: Option<String>,

    /// Your server's config file, for its rankings and sources; its database is not touched
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Hold out one engagement in this many
    #[arg(long, default_value_t = 5, value_name = "NUMBER", value_parser = value_parser!(u32).range(2..))]
    one_in: u32,

    /// Hold out the latest engagements, and not a draw from all times
    #[arg(long)]
    latest: bool,

    /// How many of a feed's first posts count
    #[arg(long, default_value_t = 20, value_name = "POSTS", value_parser = value_parser!(u16).range(1..=limits::PAGE_ITEMS as i64))]
    top: u16,

    /// The most users whose feeds are read
    #[arg(long, default_value_t = 2_000, value_name = "USERS", value_parser = value_parser!(u32).range(1..))]
    readers: u32,

    #[command(flatten, next_help_heading = "Reading the engagements")]
    options: Options,
}

pub async fn run(args: Args) -> Result<()> {
    start_logging();
    let mut config = server_config(args.config.as_deref())?;
    config.check()?;
    let hold_out = HoldOut { one_in: args.one_in, latest: args.latest, readers: args.readers as usize };
    let trial = Trial::new(args.history()?, hold_out).with_context(|| name_of(&args.file))?;
    terminal::print(&summary(&trial, args.posts.is_some()))?;

    let stop = stop_signal()?;
    let folder = tempfile::Builder::new().prefix("fanline-evaluate-").tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    config.data = folder.path().join("data");
    let server = Server::start(config).await?;
    let outcome = tokio::select! {
        outcome = measure(&server, &trial, args.top.into()) => outcome,
        () = stop => Err(anyhow!("interrupted")),
    };
    server.stop().await;
    Ok(terminal::print(&outcome?)?)
}

/// Takes from the file only what shapes feeds, so that none of a real server's stores or webhooks is ever reached.
fn server_config(file: Option<&Path>) -> Result<Config> {
    let mut config = Config::from_flags(["--listen=127.0.0.1:0", "--strategy=pull"])?;
    if let Some(file) = file {
        let (serve, ranking, _webhooks) =
            config_file::load(file, &Config::command().mut_args(|arg| arg.env(None)))?;
        let theirs = Config::from_arg_matches(&serve.try_get_matches_from(["serve"])?)?;
        config.ranking = ranking;
        config.reactions = theirs.reactions;
        config.memory = theirs.memory;
        config.max_follows = theirs.max_follows;
        config.default_audience = theirs.default_audience;
    }
    Ok(config)
}

impl Args {
    fn history(&self) -> Result<History> {
        let engagements = read(&self.file, Kind::Reactions, &self.options, "", engagements)?;
        let mut history = History { engagements, ..History::default() };
        if let Some(path) = &self.posts {
            let options = flags(self.posts_flags.as_deref()).context("--posts-flags")?;
            let post = |entry: Entry| if let Item::Post(post) = entry.item { Some(*post) } else { None };
            let posts = |reader: Reader| reader.filter_map(|entry| entry.map(post).transpose()).collect();
            history.posts = read(path, Kind::Posts, &options, " (its flags go in --posts-flags)", posts)?;
        }
        if let Some(path) = &self.follows {
            let options = flags(self.follows_flags.as_deref()).context("--follows-flags")?;
            let follows = |reader: Reader| reader.follows().collect();
            history.follows =
                read(path, Kind::Follows, &options, " (its flags go in --follows-flags)", follows)?;
        }
        Ok(history)
    }
}

/// `hint` follows the file's name in an error about its columns.
fn read<T>(
    path: &Path,
    kind: Kind,
    options: &Options,
    hint: &str,
    collect: impl FnOnce(Reader) -> Result<Vec<T>, BadLine>,
) -> Result<Vec<T>> {
    let name = name_of(path);
    let reader = Reader::new(Source::open(path)?, kind, options).with_context(|| format!("{name}{hint}"))?;
    eprintln!("Reading {name}: {}.", reader.describe());
    collect(reader).context(name)
}

fn flags<T: clap::Args>(words: Option<&str>) -> Result<T> {
    let command = T::augment_args(Command::new("fanline").no_binary_name(true));
    let parsed = command.try_get_matches_from(words.unwrap_or_default().split_whitespace());
    parsed.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        anyhow!("{}", error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
    })
}

fn summary(trial: &Trial, has_posts: bool) -> String {
    let (known, count) = (&trial.known, |number: usize| count(number as u64));
    let mut said = format!(
        "Known: {} engagements, {} posts and {} follows.\nHeld out: {} engagements of {} users, of whom {} are asked.",
        count(known.engagements.len()),
        count(known.posts.len()),
        count(known.follows.len()),
        count(trial.held_out),
        count(trial.users_with_held_out),
        count(trial.readers.len()),
    );
    if has_posts && trial.stand_ins > 0 {
        said += &format!("\nPosts that are engaged with and are not in --posts: {}.", count(trial.stand_ins));
    }
    said
}

async fn measure(server: &Server, trial: &Trial, top: usize) -> Result<String> {
    let (config, address) = (server.config(), server.url().trim_start_matches("http://").parse()?);
    let api = Api::new(address, server.api_key().to_owned())?;
    load(&api, trial, &config.reactions).await?;

    let authors = HashSet::from_iter(trial.known.posts.iter().map(|post| &post.author));
    let has_home_feeds = trial.known.follows.iter().any(|follow| authors.contains(&follow.followee));
    let feeds: &[&str] = if has_home_feeds { &["discover", "for-you", "feed"] } else { &["discover"] };
    let rankings = config.ranking.ranking_names();
    let mut requests = Vec::new();
    for feed in feeds {
        requests.extend(rankings.iter().map(|ranking| (*feed, format!("rank={ranking}"))));
    }
    requests.extend(has_home_feeds.then(|| ("feed", String::new())));
    requests
        .extend(config.ranking.source_names().iter().map(|source| ("discover", format!("reasons={source}"))));

    let mut scores = vec![("most liked".to_owned(), most_liked(trial, top))];
    for (feed, query) in requests {
        let name = if query.is_empty() { feed.to_owned() } else { format!("{feed}?{query}") };
        eprintln!("Asking for {name}");
        scores.push((name, ask(&api, trial, feed, &query, top).await?));
    }
    Ok(report(&scores, top))
}

fn report(scores: &[(String, Score)], top: usize) -> String {
    let (mut table, mut notes) =
        (Table::new(&["", &format!("recall@{top}"), "±", "coverage"]), String::new());
    for (name, score) in scores {
        table.row(name, [score.recall, score.margin, score.coverage].map(|share| format!("{share:.3}")));
        if score.degraded > 0 {
            notes += &format!(
                "\n{name}: a source or scorer failed for {} of the readers.",
                count(score.degraded as u64)
            );
        }
    }
    format!("\n{table}{notes}").trim_end().to_owned()
}
