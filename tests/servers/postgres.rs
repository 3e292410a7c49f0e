//! A throwaway PostgreSQL on a free loopback port.

use std::process::Command;

use super::process::{Home, Process, free_port, output_of, program, wait_until};

pub const USER: &str = "fanline";
pub const PASSWORD: &str = "pg-secret-7f3a";

pub struct Postgres {
    process: Option<Process>,
    pub home: Home,
    pub port: u16,
    settings: Vec<String>,
}

impl Postgres {
    /// It never waits for the disk, which matters only if the machine itself crashes.
    pub fn start() -> Postgres {
        Postgres::start_with(&["fsync=off"])
    }

    /// Each setting is like `shared_buffers=1GB`.
    pub fn start_with(settings: &[&str]) -> Postgres {
        Postgres::start_in(Home::create(), settings)
    }

    /// Goes on with the data that `home` holds, if any.
    pub fn start_in(home: Home, settings: &[&str]) -> Postgres {
        if !home.path().join("data").exists() {
            home.write("password", PASSWORD);
            // An unoptimised client spends longer on SCRAM than on most tests. The TLS tests use it.
            let mut initdb = home.command("initdb");
            initdb.args(["-D", "data", "-U", USER, "--pwfile=password", "--auth=password"]);
            output_of(initdb.args(["--encoding=UTF8", "--locale=C", "--no-sync"])).unwrap();
        }
        let mut server = Postgres { process: None, home, port: free_port(), settings: Vec::new() };
        server.restart_with(settings);
        server
    }

    /// The database `postgres`, as a superuser.
    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    pub fn url_of(&self, database: &str) -> String {
        format!("postgres://{USER}:{PASSWORD}@127.0.0.1:{}/{database}", self.port)
    }

    /// Makes an empty database and gives its URL.
    pub fn create_database(&self, name: &str) -> String {
        self.sql("postgres", &format!("CREATE DATABASE {name}"));
        self.url_of(name)
    }

    /// Makes a role with no rights but those of `attributes`, and gives its URL for the database `postgres`.
    pub fn create_role(&self, name: &str, attributes: &str) -> String {
        self.sql("postgres", &format!("CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}' {attributes}"));
        self.url().replacen(USER, name, 1)
    }

    /// A streaming standby of this server.
    pub fn standby(&self) -> Postgres {
        let home = Home::create();
        let mut backup = home.command("pg_basebackup");
        backup.args([
            "-D",
            "data",
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
            "-d",
            &self.url(),
        ]);
        output_of(&mut backup).unwrap();
        Postgres::start_in(home, &["fsync=off"])
    }

    /// What psql prints, with no headings. Fanline's tables need no schema before their names.
    pub fn sql(&self, database: &str, sql: &str) -> String {
        let mut psql = Command::new(program("psql"));
        psql.env("PGOPTIONS", "-c search_path=fanline_data,public");
        output_of(psql.args(["-XAtq", "-c", sql, &self.url_of(database)])).unwrap()
    }

    /// The postmaster's; it is the parent of every other process of the server.
    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("PostgreSQL is running").id()
    }

    /// Stops with no checkpoint, so that the next start is a crash recovery.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Ends the sessions and shuts down cleanly.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal("INT");
            wait_until("PostgreSQL has stopped", || process.exit_status().is_some());
        }
    }

    pub fn restart(&mut self) {
        self.restart_with(&[]);
    }

    pub fn restart_with(&mut self, more_settings: &[&str]) {
        self.crash();
        self.settings.extend(more_settings.iter().map(|setting| setting.to_string()));
        let port = self.port.to_string();
        let mut postgres = self.home.command("postgres");
        postgres.args(["-D", "data", "-h", "127.0.0.1", "-p", &port, "-k"]).arg(self.home.path());
        postgres.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        let mut process = Process::spawn(&mut postgres, self.home.path().join("log"), "QUIT");
        let mut is_ready = Command::new(program("pg_isready"));
        is_ready.args(["-h", "127.0.0.1", "-p", &port, "-U", USER, "-d", "postgres"]);
        process.wait_until_ready(|| output_of(&mut is_ready).is_ok());
        self.process = Some(process);
    }
}
