//! `fanline moderate export`: saves all that is stored of one user.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use fanline_model::Id;
use reqwest::{Method, Response};
use tempfile::NamedTempFile;

use crate::client::{Client, terminal, within_silence};

#[derive(clap::Args)]
pub struct Args {
    /// The user's id
    user: Id,

    /// Write to this file, and only if the export is whole [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(client: &Client, Args { user, output }: Args) -> Result<()> {
    let export = client.send(client.request(Method::GET, &["users", &user, "export"])).await?;
    let Some(path) = output.filter(|path| path != Path::new("-")) else {
        return copy(export, &mut io::stdout()).await;
    };
    save(export, &path).await.with_context(|| format!("{} was not written", path.display()))
}

/// Only its owner can read the file.
async fn save(export: Response, path: &Path) -> Result<()> {
    ensure!(!path.exists() || path.is_file(), "it is not a file; leave --output out to write to a pipe");
    let mut file = NamedTempFile::new_in(std::path::absolute(path)?.parent().context("it is not a file")?)?;
    copy(export, &mut file).await?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop).map_err(|failed| failed.error)?)
}

/// Each line stays the same JSON, with whatever could steer a terminal escaped.
async fn copy(mut export: Response, out: &mut impl Write) -> Result<()> {
    const TRUNCATED: &str = "the export is truncated: the server broke off";
    let (mut out, mut unread, mut has_ended) = (io::BufWriter::new(out), Vec::new(), false);
    while let Some(chunk) = within_silence(export.chunk()).await?.context(TRUNCATED)? {
        unread.extend_from_slice(&chunk);
        let whole = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        for line in String::from_utf8(unread.drain(..whole).collect())?.lines() {
            writeln!(out, "{}", terminal::safe(line)).context("cannot write the export")?;
            has_ended = line == r#"{"type":"end"}"#;
        }
    }
    ensure!(has_ended, TRUNCATED);
    out.flush().context("cannot write the export")
}
