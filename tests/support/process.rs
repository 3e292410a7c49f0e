//! The real binary, for tests of signals, crashes and the command line.

use std::{
    ops::Deref,
    process::{ExitStatus, Stdio},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    process::{Child, Command},
    task::JoinHandle,
    time::timeout,
};

use super::{Client, KEY, PATIENCE, Setup, Storage};

/// The binary, with the test key and no other setting from the environment.
pub fn fanline() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanline"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("FANLINE_")) {
        command.env_remove(name);
    }
    command.env("FANLINE_API_KEY", KEY).stdin(Stdio::null()).kill_on_drop(true);
    command
}

impl Setup {
    /// `fanline serve` with these flags, to be changed further and given to `Process::launch`.
    pub async fn command(&self) -> (Command, Storage) {
        let (arguments, storage) = self.arguments().await;
        let mut command = fanline();
        command.arg("serve").args(arguments);
        (command, storage)
    }

    pub async fn spawn(&self) -> Process {
        let (mut command, storage) = self.command().await;
        Process::launch(&mut command, &storage).await.unwrap_or_else(|said| panic!("no server: {said}"))
    }
}

/// A running server, killed when dropped. Dereferences to a client with the test key.
pub struct Process {
    child: Child,
    output: Arc<Mutex<String>>,
    readers: Vec<JoinHandle<()>>,
    pub client: Client,
    pub storage: Storage,
}

impl Process {
    /// Waits for the URL in the first line. If the server refuses to start, gives what it said.
    pub async fn launch(command: &mut Command, storage: &Storage) -> Result<Process, String> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let output = Arc::new(Mutex::new(String::new()));
        let errors = tokio::spawn(collect(child.stderr.take().unwrap(), output.clone()));
        let mut first = String::new();
        timeout(PATIENCE, stdout.read_line(&mut first)).await.expect("a first line").unwrap();
        output.lock().push_str(&first);
        let Some(url) = first.split_whitespace().find(|word| word.starts_with("http://")) else {
            let status = timeout(PATIENCE, child.wait()).await.expect("a URL or an exit").unwrap();
            errors.await.unwrap();
            assert!(!status.success(), "it did not start, yet exited with 0: {}", output.lock());
            return Err(output.lock().clone());
        };
        let client = Client::new(url.trim_end_matches(|last: char| !last.is_ascii_digit()));
        let readers = vec![errors, tokio::spawn(collect(stdout, output.clone()))];
        Ok(Process { child, output, readers, client, storage: storage.clone() })
    }

    pub fn pid(&self) -> u32 {
        self.child.id().expect("the server is running")
    }

    /// `name` is like `TERM`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.pid());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// SIGKILL.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    pub async fn exit(&mut self) -> ExitStatus {
        let status = timeout(PATIENCE, self.child.wait()).await.expect("the server exits").unwrap();
        for reader in self.readers.drain(..) {
            reader.await.unwrap();
        }
        status
    }

    /// Standard output and error so far; all of them after `exit`.
    pub fn output(&self) -> String {
        self.output.lock().clone()
    }
}

async fn collect(pipe: impl AsyncRead + Unpin, output: Arc<Mutex<String>>) {
    let mut lines = BufReader::new(pipe).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        output.lock().push_str(&(line + "\n"));
    }
}

impl Deref for Process {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the server at {} said:\n{}", self.client.url, self.output());
        }
    }
}
