//! The commands that talk to a running server, run as the real binary.

mod check;
mod commands;
mod dump;
mod evaluate;
mod plan;

use std::process::Stdio;

use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use crate::support::{Client, PATIENCE, TestServer, fanline};

#[derive(Debug)]
pub struct Ran {
    pub succeeded: bool,
    pub out: String,
    pub errors: String,
}

impl Ran {
    /// Gives standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.succeeded, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn says(self, wanted: &str) {
        assert!(self.succeeded && self.out.contains(wanted), "expected {wanted:?}: {self:?}");
    }

    #[track_caller]
    pub fn fails_with(self, wanted: &str) -> Ran {
        assert!(!self.succeeded && self.errors.contains(wanted), "expected {wanted:?}: {self:?}");
        self
    }
}

pub fn command(server: &Client, arguments: &[&str]) -> Command {
    let mut command = fanline();
    command.args(arguments).env("FANLINE_URL", &server.url);
    command
}

pub async fn run(server: &Client, arguments: &[&str]) -> Ran {
    pipe(server, arguments, "").await
}

pub async fn pipe(server: &Client, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    finish(&mut command(server, arguments), input.as_ref()).await
}

pub async fn finish(command: &mut Command, input: &[u8]) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // A command that has failed reads no further.
    let feed = async move { drop(stdin.write_all(input).await) };
    let (output, ()) = tokio::join!(timeout(PATIENCE, child.wait_with_output()), feed);
    let output = output.expect("the command ends").unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { succeeded: output.status.success(), out: text(output.stdout), errors: text(output.stderr) }
}

/// Changes the database with no entry in the log, so that the server does not learn of it.
pub async fn behind_its_back(server: &TestServer, sql: &'static str) {
    let mut link = server.engine().store.link();
    tokio::task::spawn_blocking(move || link.run(|db| db.script(sql))).await.unwrap().unwrap();
}
