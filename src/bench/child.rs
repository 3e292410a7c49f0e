//! A server in a process of its own, so that its CPU time and memory are its alone.

use std::{
    net::SocketAddr,
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::Api;

pub fn random_key() -> String {
    format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())
}

/// Killed when dropped.
pub struct Child {
    pub api: Api,
    pub id: u32,
    /// From launch until it was ready.
    pub start_up: Duration,
    process: tokio::process::Child,
    output: NamedTempFile,
}

impl Child {
    /// The command for `program`, without any of this process's `FANLINE_*` settings: they describe a real server.
    pub fn command(program: &Path, key: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"FANLINE_"))
        {
            command.env_remove(name);
        }
        command.env("FANLINE_API_KEY", key).stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// The command must listen on a free port of 127.0.0.1 and print its URL.
    pub async fn start(command: &mut Command, key: &str) -> Result<Child> {
        let output = NamedTempFile::new()?;
        command.stdout(output.as_file().try_clone()?).stderr(output.as_file().try_clone()?);
        let launched = Instant::now();
        let mut process = command.spawn().context("cannot start the server")?;
        let id = process.id().context("the server has no process id")?;
        let address = loop {
            let ended = process.try_wait()?.is_some();
            let printed = std::fs::read_to_string(&output)?;
            if ended || launched.elapsed() > Duration::from_secs(120) {
                bail!("the server did not start: {}", printed.trim());
            }
            match address_in(&printed) {
                Some(address) => break address,
                None => tokio::time::sleep(Duration::from_millis(1)).await,
            }
        };
        let start_up = launched.elapsed();
        Ok(Child { api: Api::new(address, key.to_owned())?, id, start_up, process, output })
    }

    #[cfg(not(unix))]
    pub async fn stop(mut self) -> Result<()> {
        Ok(self.process.kill().await?)
    }

    #[cfg(unix)]
    pub async fn stop(mut self) -> Result<()> {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_raw(self.id as i32).context("a process id is not zero")?, Signal::TERM)?;
        let status = tokio::time::timeout(Duration::from_secs(120), self.process.wait()).await;
        let status = status.context("the server did not stop")??;
        ensure!(
            status.success(),
            "the server ended with {status}: {}",
            std::fs::read_to_string(&self.output)?
        );
        Ok(())
    }
}

fn address_in(printed: &str) -> Option<SocketAddr> {
    let (port, _) = printed.split_once("http://127.0.0.1:")?.1.split_once(|it: char| !it.is_ascii_digit())?;
    Some(([127, 0, 0, 1], port.parse().ok()?).into())
}
