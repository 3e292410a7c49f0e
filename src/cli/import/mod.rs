//! `fanline import`: loads a file into a running server.

mod batches;
mod dry_run;
mod dump;
mod progress;
mod set_aside;
mod upload;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use fanline_files::{BadLine, Entry, Kind, Options, Reader, Source, StreamExport};
use fanline_model::BatchCounts;
use progress::Progress;
use set_aside::SetAside;
use upload::{Stored, Upload};

use crate::client::{
    Client, DEFAULT_FOLDER, DEFAULT_URL, Target,
    terminal::{self, count, safe},
};

#[derive(clap::Args)]
pub struct Args {
    what: What,

    /// A table or JSON, gzipped or not; - is standard input. Stream's export may be several files or a folder
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Show how the first rows would be stored, check all of them, and store nothing
    #[arg(long)]
    dry_run: bool,

    /// Write bad rows to this file, with their causes, and go on
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    /// Alone: keep the other columns in `data`. With a folder: the server's data folder, which has the API key unless
    /// FANLINE_API_KEY is set [env: FANLINE_DATA] [default: ./fanline-data]
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = "")]
    data: Vec<OsString>,

    /// The server's address
    #[arg(long, env = "FANLINE_URL", hide_env_values = true, default_value = DEFAULT_URL)]
    url: String,

    #[command(flatten, next_help_heading = "Reading the file")]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// id; name, data, private and more
    Users,
    /// id; name, visibility, join, posting, data
    Groups,
    /// group and user; role, home, created_at
    Members,
    /// follower and followee; also an edge list or Matrix Market
    Follows,
    /// blocker and blocked; created_at
    Blocks,
    /// muter and muted; created_at
    Mutes,
    /// author; id, text, created_at, and the other fields of POST /v1/posts
    Posts,
    /// post, author and text; id, reply_to, created_at, data, mentions
    Comments,
    /// user, and post or comment; kind, created_at
    Reactions,
    /// Everything in an export of Stream's Activity Feeds
    Stream,
    /// What `fanline export` wrote, into an empty server, all or nothing
    Dump,
}

pub async fn run(mut args: Args) -> Result<()> {
    args.options.others_in_data = args.data.iter().any(|folder| folder.is_empty());
    args.options.with_rows = args.rejects.is_some();
    match args.what {
        What::Users => args.file(Kind::Users).await,
        What::Groups => args.file(Kind::Groups).await,
        What::Members => args.file(Kind::Members).await,
        What::Follows => args.file(Kind::Follows).await,
        What::Blocks => args.file(Kind::Blocks).await,
        What::Mutes => args.file(Kind::Mutes).await,
        What::Posts => args.file(Kind::Posts).await,
        What::Comments => args.file(Kind::Comments).await,
        What::Reactions => args.file(Kind::Reactions).await,
        What::Stream => args.stream().await,
        What::Dump => args.dump().await,
    }
}

impl Args {
    fn client(&self) -> Result<Client> {
        let given = self.data.iter().rfind(|folder| !folder.is_empty()).cloned();
        let folder = given.or(std::env::var_os("FANLINE_DATA")).unwrap_or(DEFAULT_FOLDER.into());
        Target { url: self.url.clone(), data: folder.into() }.client()
    }

    /// `None` for a dry run, which needs no server. It is made before the file is read, which may take long.
    fn destination(&self) -> Result<Option<Client>> {
        self.rejects.iter().try_for_each(|rejects| set_aside::check_apart(rejects, &self.files))?;
        (!self.dry_run).then(|| self.client()).transpose()
    }

    fn only_file(&self) -> Result<&Path> {
        let [file] = &self.files[..] else {
            bail!("name one file, and run the command again for each other")
        };
        Ok(file)
    }

    async fn dump(&self) -> Result<()> {
        let file = self.only_file()?;
        ensure!(
            self.options == Options::default() && !self.dry_run,
            "a dump takes only --url and --data FOLDER"
        );
        dump::load(&self.client()?, Source::open(file)?).await.context(name_of(file))
    }

    async fn file(&self, kind: Kind) -> Result<()> {
        let (client, path) = (self.destination()?, self.only_file()?);
        let (source, name) = (Source::open(path)?, name_of(path));
        let progress = Progress::new(Some(&source), kind.name());
        let reader = Reader::new(source, kind, &self.options).context(name.clone())?;
        terminal::print(&format!("Reading {name}: {}.", reader.describe()))?;
        let header = reader.header_for_rejects();
        let (stored, reader) = self.send(client, reader, header, progress).await.context(name)?;

        let mut said = format!("{}: {}", heading(&kind.name()), self.outcome(stored.total()));
        if kind == Kind::Follows {
            said += &format!(", {} skipped (self-follows)", count(reader.self_follows()));
        }
        let read = reader.counts();
        if read.left_out > 0 {
            said += &format!(", {} left out by --where", count(read.left_out));
        }
        if read.comments > 0 {
            said += &format!(".\nComment lines among the rows: {}", count(read.comments));
        }
        terminal::print(&format!("{said}."))?;
        // A symmetric Matrix Market file needed no flag.
        self.end(&stored, if reader.is_mutual() && !self.options.mutual { " and --mutual" } else { "" })
    }

    async fn stream(&self) -> Result<()> {
        let client = self.destination()?;
        let export = StreamExport::open(&self.files, &self.options)?;
        terminal::print(&format!("Reading Stream's export: {}.", export.describe()))?;
        let (stored, export) = self.send(client, export, None, Progress::new(None, "items".into())).await?;
        for (list, counts) in stored.lists.iter().filter(|(_, counts)| **counts != BatchCounts::default()) {
            terminal::print(&format!("{}: {}.", heading(list), self.outcome(*counts)))?;
        }
        for (reason, records) in &export.left_out {
            terminal::print(&format!("Left out, {reason}: {}.", count(*records)))?;
        }
        self.end(&stored, "")
    }

    /// Gives the rows back, read to their end. `header` is for the file of rejects.
    async fn send<R>(
        &self,
        client: Option<Client>,
        mut rows: R,
        header: Option<String>,
        progress: Progress,
    ) -> Result<(Stored, R)>
    where
        R: Iterator<Item = Result<Entry, BadLine>> + Send + 'static,
    {
        let Some(client) = client else {
            return Ok((dry_run::check(&mut rows, self.rejects.is_some())?, rows));
        };
        let set_aside = self.rejects.as_deref().map(|path| SetAside::create(path, header)).transpose()?;
        Upload::new(client, set_aside, progress).all(rows).await
    }

    fn outcome(&self, counts: BatchCounts) -> String {
        if self.dry_run { format!("{} would be sent", count(counts.added)) } else { upload::so_far(counts) }
    }

    fn end(&self, stored: &Stored, more_flags: &str) -> Result<()> {
        let rows = count(stored.set_aside);
        let said = match &self.rejects {
            _ if self.dry_run && stored.set_aside == 0 => {
                "This was a dry run, and nothing was stored.".into()
            }
            _ if self.dry_run => {
                format!("Rows that would be set aside: {rows}. This was a dry run, and nothing was stored.")
            }
            Some(path) if stored.set_aside > 0 => {
                format!(
                    "Rows set aside in {}: {rows}. Mend that file, and import it with the same flags{more_flags}.",
                    name_of(path)
                )
            }
            _ => return Ok(()),
        };
        Ok(terminal::print(&said)?)
    }
}

/// `comment_reactions` as `Comment reactions`.
fn heading(list: &str) -> String {
    let mut words = safe(&list.replace('_', " "));
    words.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    words
}

pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { safe(&path.to_string_lossy()) }
}
