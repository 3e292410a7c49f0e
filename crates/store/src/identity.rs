//! Which running database this is, and which keys it uses in Redis. `inbox::redis::lease` compares the two.

use std::sync::LazyLock;

use fanline_model::{Code, Result};

use crate::{
    Store, migrations,
    sql::{Connection, params},
};

const NAMESPACE_SETTING: &str = "redis_namespace";

pub struct Identity {
    /// The installation's id, until the database finds that it is a copy. It is stored, so copies inherit it.
    pub namespace: String,
    /// The same for all nodes, however they connect, and different for every copy. It changes when the server
    /// that has the database open restarts.
    pub database: String,
}

pub async fn read(store: &Store) -> Result<Identity> {
    // SQLite's server is this process.
    static PROCESS: LazyLock<u64> = LazyLock::new(rand::random);
    let sqlite = (!store.is_shared()).then(|| format!("{:x} {}", *PROCESS, store.describe()));
    let installation = store.installation.id.clone();
    let read = move |db: &mut dyn Connection| {
        let namespace = migrations::setting(db, NAMESPACE_SETTING)?.unwrap_or_else(|| installation.clone());
        let database = sqlite.clone().map_or_else(|| postgres_database(db), Ok)?;
        Ok(Identity { namespace, database })
    };
    store.read(read).await
}

/// A standby has none, or a node that was left on one would pass for a copy of its own primary.
fn postgres_database(db: &mut dyn Connection) -> Result<String> {
    let sql = "SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), oid, current_schema())
               FROM pg_database WHERE datname = current_database() AND NOT pg_is_in_recovery()";
    let database = db.one(sql, &[], |row| row.text(0).to_owned())?;
    database.ok_or_else(|| Code::Unavailable.because("PostgreSQL is a standby"))
}

/// Stores a new namespace, unless another node has already replaced `old`. It begins with the installation's id,
/// so that an ACL for that id's keys covers it.
pub async fn leave_namespace(store: &Store, old: String) -> Result<()> {
    let new = format!("{}:{:012x}", store.installation.id, rand::random::<u64>() >> 16);
    let sql = "INSERT INTO settings VALUES ($1, $2)
               ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE settings.value = $3";
    let mut link = store.link();
    let write = move || link.run(|db| db.execute(sql, &params![NAMESPACE_SETTING, &*new, &*old]).map(drop));
    tokio::task::spawn_blocking(write).await.map_err(|_| Code::Internal.because("a query panicked"))?
}
