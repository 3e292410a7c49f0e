//! `fanline completions`: prints a completion script for a shell.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::client::terminal;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub async fn run(args: Args) -> Result<()> {
    // The generator panics if it cannot write, as when its reader is `head`.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "fanline", &mut script);
    Ok(terminal::print(String::from_utf8(script)?.trim_end())?)
}
