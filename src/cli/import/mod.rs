//! `fanline import`: loads a file into a running server.

mod batches;
mod dump;
mod progress;
mod upload;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fanline_files::{Counts, FollowFile, FollowOptions, PostFile, PostOptions, Source, TableOptions};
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
    /// Import a table, edge list, Matrix Market or JSON file of follower and followee
    Follows {
        /// The file, gzipped or not; - is standard input
        file: PathBuf,

        #[command(flatten)]
        flags: FollowFlags,
    },
    /// Import JSON, or a table with a header, with the fields of POST /v1/posts
    Posts {
        /// The file, gzipped or not; - is standard input
        file: PathBuf,

        #[command(flatten)]
        options: PostOptions,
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

    #[command(flatten)]
    table: TableOptions,
}

impl FollowFlags {
    pub fn options(&self) -> FollowOptions {
        let header = (self.header || self.no_header).then_some(self.header);
        FollowOptions { mutual: self.mutual, reverse: self.reverse, header, table: self.table.clone() }
    }
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.target.client()?;
    match args.what {
        What::Follows { file, flags } => follows(&client, &file, flags.options()).await,
        What::Posts { file, options } => posts(&client, &file, &options).await,
        What::Dump { file } => dump::load(&client, Source::open(&file)?).await.context(name_of(&file)),
    }
}

async fn follows(client: &Client, path: &Path, options: FollowOptions) -> Result<()> {
    let (source, name) = (Source::open(path)?, name_of(path));
    let progress = Progress::new(&source, "follows");
    let file = FollowFile::new(source, options).context(name.clone())?;
    terminal::print(&format!("Reading {name}: {}.", file.describe()))?;
    let (counts, file) = upload::all(client, file, progress).await.context(name)?;
    let stored = format!("{}, {} skipped (self-follows)", upload::so_far(counts), count(file.self_follows()));
    report("Follows", &stored, file.counts())
}

async fn posts(client: &Client, path: &Path, options: &PostOptions) -> Result<()> {
    let (source, name) = (Source::open(path)?, name_of(path));
    let progress = Progress::new(&source, "posts");
    let file = PostFile::new(source, options).context(name.clone())?;
    terminal::print(&format!("Reading {name}: {}.", file.describe()))?;
    let (counts, file) = upload::all(client, file, progress).await.context(name)?;
    report("Posts", &upload::so_far(counts), file.counts())
}

fn report(what: &str, stored: &str, read: Counts) -> Result<()> {
    let mut said = format!("{what}: {stored}");
    if read.left_out > 0 {
        said += &format!(", {} left out by --where", count(read.left_out));
    }
    if read.comments > 0 {
        said += &format!(".\nComment lines among the rows: {}", count(read.comments));
    }
    Ok(terminal::print(&format!("{said}."))?)
}

pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { terminal::safe(&path.to_string_lossy()) }
}
