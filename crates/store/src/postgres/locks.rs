//! The writers' locks: one row of the table `locks` for each.
//!
//! A row is locked and never updated. Updates would leave versions that every writer must walk for as long as
//! anything holds a snapshot, as a backup does.

use std::sync::LazyLock;

use super::statements::BE_DURABLE;
use crate::sql::Lock;

pub const CREATE: &str =
    "CREATE TABLE locks (name TEXT COLLATE \"C\" PRIMARY KEY); INSERT INTO locks VALUES ('log'), ('marks')";

pub struct LockSql {
    /// Gives the clock as of taking the lock, or no row if the table has lost one.
    pub take: String,
    pub end_stalled_holders: String,
}

pub fn sql(lock: Lock) -> &'static LockSql {
    static LOG: LazyLock<LockSql> = LazyLock::new(|| LockSql::new(&["log"]));
    static MARKS: LazyLock<LockSql> = LazyLock::new(|| LockSql::new(&["marks"]));
    static BOTH: LazyLock<LockSql> = LazyLock::new(|| LockSql::new(&["log", "marks"]));
    match lock {
        Lock::Log => &LOG,
        Lock::Marks => &MARKS,
        Lock::Both => &BOTH,
    }
}

impl LockSql {
    fn new(names: &[&str]) -> LockSql {
        let (rows, count) = (format!("locks WHERE name IN ('{}')", names.join("', '")), names.len());
        // The outer query reads the clock only after the inner one has waited for every row.
        let take = format!(
            "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint, {BE_DURABLE}
             FROM (SELECT FROM {rows} ORDER BY name FOR UPDATE) AS held HAVING count(*) = {count}"
        );
        LockSql { take, end_stalled_holders: end_stalled_holders(&rows) }
    }
}

/// Gives a row for each connection that it ends. A locked row's `xmax` is the transaction that holds it. A holder
/// that is slow but working is spared: only one that has been waiting for its client is ended.
pub fn end_stalled_holders(rows: &str) -> String {
    format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE backend_xid IN (SELECT xmax FROM {rows})
           AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '3 seconds'"
    )
}
