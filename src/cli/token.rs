//! `fanline token`: signs a user token, without asking the server.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use fanline_model::{Id, duration};
use fanline_server::{api_key, token};

use crate::client::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The user that the token sees as
    user: Id,

    /// Let the token write as that user too
    #[arg(long)]
    write: bool,

    /// How long the token works
    #[arg(long, default_value = "1d", value_name = "DURATION", value_parser = duration)]
    valid_for: Duration,

    /// The server's data folder, which has the API key unless FANLINE_API_KEY is set
    #[arg(long, env = "FANLINE_DATA", default_value = "./fanline-data", value_name = "FOLDER")]
    data: PathBuf,
}

pub async fn run(args: Args) -> Result<()> {
    ensure!(args.valid_for.as_secs() > 0, "--valid-for must be at least 1s");
    let key = api_key::read(&args.data)?;
    Ok(terminal::print(&token::sign(&key, &args.user, args.write, args.valid_for))?)
}
