//! `fanline export`: saves a dump of a running server, and checks it on the way.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use fanline_server::api::dump::{Chunks, Contents, Reader};
use flate2::{Compression, write::GzEncoder};
use reqwest::{Method, Response};
use tempfile::NamedTempFile;
use tokio::runtime::Handle;

use crate::client::{Target, terminal::count, within_silence};

#[derive(clap::Args)]
pub struct Args {
    /// Write to this file, gzipped if its name ends in .gz, and only if the dump is whole [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    target: Target,
}

pub async fn run(args: Args) -> Result<()> {
    let output = args.output.filter(|path| path != Path::new("-"));
    ensure!(
        output.is_some() || !io::stdout().is_terminal(),
        "a dump is long: pass --output FILE, or redirect it"
    );
    let client = args.target.client()?;
    let dump = client.send(client.request(Method::GET, &["dump"])).await?;
    let saving = tokio::task::spawn_blocking(move || match output {
        Some(path) => save(dump, &path).with_context(|| format!("{} was not written", path.display())),
        None => copy(dump, &mut io::stdout().lock()),
    });
    eprintln!("Exported {}.", summary(&saving.await??));
    Ok(())
}

/// Last night's backup is replaced only by a whole one that is on disk. Only its owner can read the file.
fn save(dump: Response, path: &Path) -> Result<Contents> {
    ensure!(!path.exists() || path.is_file(), "it is not a file; leave --output out to write to a pipe");
    let mut file = NamedTempFile::new_in(std::path::absolute(path)?.parent().context("it is not a file")?)?;
    let contents = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        let mut packed = GzEncoder::new(&mut file, Compression::new(3));
        let contents = copy(dump, &mut packed)?;
        packed.finish()?;
        contents
    } else {
        copy(dump, &mut file)?
    };
    file.as_file().sync_all()?;
    file.persist(path).map_err(|failed| failed.error)?;
    Ok(contents)
}

fn copy(mut dump: Response, out: &mut impl Write) -> Result<Contents> {
    let mut copy_chunk = || {
        let chunk = Handle::current().block_on(within_silence(dump.chunk()))?;
        let chunk =
            chunk.ok().context("the dump is truncated: the server broke off, and its log says why")?;
        out.write_all(chunk.as_deref().unwrap_or_default()).context("cannot write the dump")?;
        anyhow::Ok(chunk)
    };
    let mut copied = Ok(());
    let chunks = std::iter::from_fn(|| copy_chunk().map_err(|error| copied = Err(error)).ok()?);
    let contents = Reader::new(Chunks::new(chunks)).and_then(|mut reader| reader.finish());
    copied?;
    out.flush().context("cannot write the dump")?;
    Ok(contents?)
}

pub(super) fn summary(contents: &Contents) -> String {
    let tables = ["users", "follows", "posts", "reactions", "comments"];
    let parts = tables.map(|table| format!("{} {table}", count(contents.of(table))));
    format!("{} rows, with {}", count(contents.rows.values().sum()), parts.join(", "))
}
