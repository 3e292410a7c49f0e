//! The bare bulk insert that loads are compared with: Fanline's own rows, put back into its own tables and indexes.

use std::{path::Path, time::Instant};

use anyhow::Result;
use rusqlite::{params_from_iter, types::Value};

use crate::stores::Postgres;

/// Takes out the rows of each table that meet its condition. Gives the seconds that one transaction needs to put
/// them back, with prepared statements, a large cache and a flush at the end.
pub fn sqlite(file: &Path, tables: &[(&str, &str)]) -> Result<f64> {
    let mut db = rusqlite::Connection::open(file)?;
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA cache_size = -262144")?;
    let mut inserts = Vec::new();
    for (table, condition) in tables {
        let mut select = db.prepare(&format!("SELECT * FROM {table} WHERE {condition} ORDER BY 1, 2"))?;
        let columns = select.column_count();
        let rows = select.query_map([], |row| (0..columns).map(|column| row.get(column)).collect())?;
        let rows: Vec<Vec<Value>> = rows.collect::<Result<_, _>>()?;
        db.execute(&format!("DELETE FROM {table} WHERE {condition}"), [])?;
        inserts.push((format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns].join(",")), rows));
    }
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;

    let start = Instant::now();
    let transaction = db.transaction()?;
    for (sql, rows) in &inserts {
        let mut insert = transaction.prepare(sql)?;
        rows.iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?;
    }
    transaction.commit()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The tables with at least this many rows: those that an import filled, whatever the format calls them.
pub fn large_tables(file: &Path, rows: usize) -> Result<Vec<String>> {
    let db = rusqlite::Connection::open(file)?;
    let mut names = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'log'")?;
    let mut large = Vec::new();
    for name in names.query_map([], |row| row.get::<_, String>("name"))? {
        let name = name?;
        let count: i64 = db.query_row(&format!("SELECT count(*) FROM {name}"), [], |row| row.get(0))?;
        large.extend((count as usize >= rows).then_some(name));
    }
    Ok(large)
}

/// As [`sqlite`] in PostgreSQL, as one `INSERT … SELECT` inside the server.
pub async fn postgres(postgres: &Postgres, table: &str, condition: &str) -> Result<f64> {
    let db = postgres.connect().await?;
    db.batch_execute("SET search_path = fanline_data, public").await?;
    db.batch_execute(&format!("CREATE TEMPORARY TABLE taken AS SELECT * FROM {table} WHERE {condition}"))
        .await?;
    db.batch_execute(&format!("DELETE FROM {table} WHERE {condition}")).await?;
    db.batch_execute(&format!("VACUUM (INDEX_CLEANUP ON) {table}")).await?;
    let start = Instant::now();
    db.batch_execute(&format!("INSERT INTO {table} SELECT * FROM taken")).await?;
    Ok(start.elapsed().as_secs_f64())
}
