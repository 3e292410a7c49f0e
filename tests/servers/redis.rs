//! A throwaway Redis or Valkey on a free loopback port.

use std::{process::Command, time::Duration};

use ::redis::{AsyncConnectionConfig, Cmd, FromRedisValue, RedisResult};
use tempfile::TempDir;

use super::process::{Process, free_port, program};

pub const PASSWORD: &str = "redis-secret-91c4";

pub struct Redis {
    process: Option<Process>,
    pub folder: TempDir,
    pub port: u16,
    program: String,
    flags: Vec<String>,
}

impl Redis {
    pub fn start() -> Redis {
        Redis::start_with("redis-server", "", &[])
    }

    /// `settings` are lines of redis.conf. It saves only when told to.
    pub fn start_with(program: &str, settings: &str, flags: &[&str]) -> Redis {
        let (folder, port) = (TempDir::with_prefix("fanline-test-").unwrap(), free_port());
        let common = format!("bind 127.0.0.1\nport {port}\nsave \"\"\nrequirepass {PASSWORD}");
        std::fs::write(folder.path().join("redis.conf"), format!("{common}\n{settings}\n")).unwrap();
        let flags = flags.iter().map(|flag| flag.to_string()).collect();
        let mut server = Redis { process: None, folder, port, program: program.into(), flags };
        server.restart();
        server
    }

    pub fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// Not by the blocking client, whose timed reads fail whenever a child's exit signals this process.
    pub fn query<T: FromRedisValue + Send>(&self, command: &Cmd) -> RedisResult<T> {
        let (client, patience) = (::redis::Client::open(self.url())?, Some(Duration::from_secs(20)));
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(patience).set_response_timeout(patience);
        let ask = async {
            command
                .query_async(&mut client.get_multiplexed_async_connection_with_config(&config).await?)
                .await
        };
        // On a thread of its own, since the caller may be inside a runtime.
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::scope(|scope| scope.spawn(|| runtime().block_on(ask)).join().unwrap())
    }

    /// Runs a command whose words are separated by spaces.
    pub fn try_run<T: FromRedisValue + Send>(&self, command: &str) -> RedisResult<T> {
        self.query(Cmd::new().arg(command.split(' ').collect::<Vec<_>>()))
    }

    pub fn run<T: FromRedisValue + Send>(&self, command: &str) -> T {
        self.try_run(command).unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    /// One field of `INFO everything`; empty if there is none.
    pub fn info(&self, field: &str) -> String {
        // A Sentinel cuts off every client of the server that it promotes.
        let info: String = self.try_run("INFO everything").unwrap_or_else(|_| self.run("INFO everything"));
        let value = info.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().to_owned()
    }

    pub fn pid(&self) -> u32 {
        self.process().id()
    }

    pub fn process(&self) -> &Process {
        self.process.as_ref().expect("Redis is running")
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Starts again on the same port, from what it last saved.
    pub fn restart(&mut self) {
        self.kill();
        let mut command = Command::new(program(&self.program));
        command.current_dir(self.folder.path()).arg("./redis.conf").args(&self.flags);
        let mut process = Process::spawn(&mut command, self.folder.path().join("log"), "KILL");
        process.wait_until_ready(|| self.try_run::<()>("PING").is_ok());
        self.process = Some(process);
    }
}
