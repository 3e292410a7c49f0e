//! Stores that the user gave as scratch. One that holds anything may be in use, and is refused untouched.

use anyhow::{Context, Result, ensure};
use fanline_server::stores::{Address, Layout, Postgres};

use super::Meter;

pub async fn empty_postgres(url: &str) -> Result<Meter> {
    let db = Postgres::new(url)?.client().await?;
    // The catalogue, since information_schema shows only what this user may read.
    let tables =
        "SELECT min(relname::text), pg_backend_pid(), coalesce(inet_client_addr() = inet_server_addr(), true)
                  FROM pg_class JOIN pg_namespace schema ON schema.oid = relnamespace
                  WHERE relkind IN ('r', 'p', 'm') AND nspname !~ '^pg_' AND nspname <> 'information_schema'";
    let row = db.query_typed_one(tables, &[]).await.context("--database: cannot list its tables")?;
    let (table, backend, local): (Option<String>, i32, bool) = (row.get(0), row.get(1), row.get(2));
    if let Some(table) = table {
        anyhow::bail!(
            "--database already holds data (the table {table:?}), and a benchmark fills it with made-up posts: \
             give it a new, empty database"
        );
    }
    Ok(if local { Meter::postgres(backend as u32) } else { Meter::Unreachable })
}

pub async fn empty_redis(url: &str) -> Result<Meter> {
    let address = Address::parse(url).context("--redis")?;
    ensure!(
        matches!(address.layout, Layout::Single),
        "--redis: a benchmark takes one server, not Sentinel or Cluster"
    );
    let cannot_use = || format!("cannot use {}", address.describe());
    let mut redis = address.connect(&address.hosts[0], &address.login).await.with_context(cannot_use)?;
    let keys: u64 = redis::cmd("DBSIZE").query_async(&mut redis).await.with_context(cannot_use)?;
    ensure!(
        keys == 0,
        "--redis already holds data ({keys} keys), and a benchmark could crowd it out: give it an empty one"
    );
    Ok(Meter::Redis(redis))
}
