//! `fanline import`: loads a file into a running server.

mod batches;
mod dump;
mod progress;
mod upload;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fanline_files::{FollowFile, FollowOptions, PostFile, Separator, Source};
use progress::Progress;

use crate::client::{
    Client, Target,
    terminal::{self, count},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,

    #[command(flatten)]
    target: Target,
}

#[derive(clap::Subcommand)]
enum What {
    /// Import a table, edge list, Matrix Market or JSON Lines file of follower and followee
    Follows {
        /// The file, gzipped or not; - is standard input
        file: PathBuf,

        #[command(flatten)]
        flags: FollowFlags,
    },
    /// Import JSON Lines, or a table with a header, with the fields of POST /v1/posts
    Posts {
        /// The file, gzipped or not; - is standard input
        file: PathBuf,

        /// What separates the columns [default: as the header shows]
        #[arg(long)]
        separator: Option<Separator>,
    },
    /// Load what `fanline export` wrote into an empty server, all or nothing
    Dump {
        /// The file, gzipped or not; - is standard input
        file: PathBuf,
    },
}

/// How to read a follow file.
#[derive(clap::Args)]
pub struct FollowFlags {
    /// Each row means that the two follow each other
    #[arg(long)]
    mutual: bool,

    /// Swap follower and followee
    #[arg(long)]
    reverse: bool,

    /// The first row is a header
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first row is a follow
    #[arg(long)]
    no_header: bool,

    /// What separates the columns [default: as the first rows show]
    #[arg(long)]
    separator: Option<Separator>,
}

impl FollowFlags {
    pub fn options(&self) -> FollowOptions {
        let header = (self.header || self.no_header).then_some(self.header);
        FollowOptions { mutual: self.mutual, reverse: self.reverse, header, separator: self.separator }
    }
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.target.client()?;
    match args.what {
        What::Follows { file, flags } => follows(&client, &file, flags.options()).await,
        What::Posts { file, separator } => posts(&client, &file, separator).await,
        What::Dump { file } => dump::load(&client, Source::open(&file)?).await.context(name_of(&file)),
    }
}

async fn follows(client: &Client, path: &Path, options: FollowOptions) -> Result<()> {
    let (source, name) = (Source::open(path)?, name_of(path));
    let progress = Progress::new(&source, "follows");
    let file = FollowFile::new(source, options).context(name.clone())?;
    terminal::print(&format!("Reading {name}: {}.", file.describe()))?;
    let (counts, file) = upload::all(client, file, progress).await.context(name)?;
    let (added, there, skipped) = (count(counts.added), count(counts.skipped), count(file.self_follows()));
    terminal::print(&format!(
        "Follows: {added} added, {there} already there, {skipped} skipped (self-follows)."
    ))?;
    if file.comments() > 0 {
        let comments = count(file.comments());
        terminal::print(&format!(
            "Comment lines among the rows: {comments}. An id that begins with # or % needs quotes."
        ))?;
    }
    Ok(())
}

async fn posts(client: &Client, path: &Path, separator: Option<Separator>) -> Result<()> {
    let (source, name) = (Source::open(path)?, name_of(path));
    let progress = Progress::new(&source, "posts");
    let file = PostFile::new(source, separator).context(name.clone())?;
    terminal::print(&format!("Reading {name}: {}.", file.describe()))?;
    let (counts, _) = upload::all(client, file, progress).await.context(name)?;
    Ok(terminal::print(&format!(
        "Posts: {} added, {} already there.",
        count(counts.added),
        count(counts.skipped)
    ))?)
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { terminal::safe(&path.to_string_lossy()) }
}
