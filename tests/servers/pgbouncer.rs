//! PgBouncer in transaction mode, set so that a client's transactions land on different backends.

use std::net::TcpStream;

use super::{
    Postgres,
    postgres::{PASSWORD, USER},
    process::{Home, Process, free_port},
};

pub struct PgBouncer {
    _process: Process,
    _home: Home,
    pub port: u16,
    target: u16,
}

impl PgBouncer {
    pub fn before(postgres: &Postgres) -> PgBouncer {
        let (home, port) = (Home::create(), free_port());
        home.write("users", format!("\"{USER}\" \"{PASSWORD}\"\n"));
        let settings = [
            "[databases]",
            &format!("* = host=127.0.0.1 port={}", postgres.port),
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            &format!("listen_port = {port}"),
            "unix_socket_dir =",
            "auth_type = plain",
            "auth_file = users",
            "pool_mode = transaction",
            "default_pool_size = 5",
            "server_round_robin = 1",
        ];
        home.write("pgbouncer.ini", settings.join("\n") + "\n");
        let mut process =
            Process::spawn(home.command("pgbouncer").arg("pgbouncer.ini"), home.path().join("log"), "KILL");
        process.wait_until_ready(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        PgBouncer { _process: process, _home: home, port, target: postgres.port }
    }

    /// A URL of the server, by way of this pooler.
    pub fn in_url(&self, url: &str) -> String {
        url.replace(&format!(":{}", self.target), &format!(":{}", self.port))
    }
}
