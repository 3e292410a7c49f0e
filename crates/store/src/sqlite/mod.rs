//! SQLite as the truth: one file in WAL mode, flushed at every commit.

mod checkpoints;

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    rc::Rc,
    thread::Thread,
    time::Duration,
};

use anyhow::{Context, bail};
use fanline_model::{Code, Error, Result, Time};
use foldhash::HashMap;
use parking_lot::Mutex;
use rusqlite::{CachedStatement, types::Value as SqliteValue};

use self::checkpoints::{Checkpoints, WAL_PAGES};
use super::{
    migrations,
    sql::{BY_OTHER, Backend, Connection, Dialect, Lock, Row, Table, Value, params},
};

/// A commit that splits a page walks the whole cache, which costs a small one more than the reads that it spares.
const SMALL_CACHE: &str = "PRAGMA cache_size = -2048";
/// Room for the index pages of a whole batch.
const LARGE_CACHE: &str = "PRAGMA cache_size = -65536";

pub struct Sqlite {
    path: PathBuf,
    checkpoints: Mutex<Option<Checkpoints>>,
    /// The node applies only its own commits, so a second server on this file would serve stale feeds.
    lock: File,
}

struct SqliteConnection {
    db: rusqlite::Connection,
    respelt: HashMap<String, String>,
    checkpoints: Option<Thread>,
    has_large_cache: bool,
}

impl Sqlite {
    pub fn open(folder: &Path) -> anyhow::Result<Sqlite> {
        let cannot_use = || format!("cannot use the data folder {}", folder.display());
        let lock = File::create(folder.join("lock")).with_context(cannot_use)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another Fanline server is using {}", folder.display()),
            other => other.with_context(cannot_use)?,
        }
        let sqlite = Sqlite { path: folder.join("fanline.db"), checkpoints: Mutex::new(None), lock };
        let prepare = || -> anyhow::Result<()> {
            create_private(&sqlite.path)?;
            let mut db = sqlite.connect()?;
            migrations::check_format(&mut *db)?;
            db.script("PRAGMA journal_mode = WAL")?;
            *sqlite.checkpoints.lock() = Some(Checkpoints::start(&sqlite.path)?);
            Ok(())
        };
        prepare().with_context(|| format!("cannot open {}", sqlite.path.display()))?;
        Ok(sqlite)
    }
}

impl Backend for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn describe(&self) -> String {
        format!("SQLite, {}", self.path.display())
    }

    /// Deleted rows are overwritten in their pages, but older copies of those stay in the WAL until it is emptied.
    fn scrub(&self) -> Result<bool> {
        let empty_wal = || {
            let db = open(&self.path)?;
            // Writes wait for the second checkpoint, so the first does the copying, and a long reader is not waited for.
            db.busy_timeout(Duration::from_millis(50))?;
            db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
            db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        };
        empty_wal().map(|was_busy| !was_busy).map_err(failure)
    }

    fn release(&self) {
        let mut checkpoints = self.checkpoints.lock().take();
        checkpoints.iter_mut().for_each(Checkpoints::stop);
        // Someone who copies fanline.db alone after a clean stop should get everything.
        let _ = self.connect().and_then(|mut db| db.script("PRAGMA wal_checkpoint(TRUNCATE)"));
        drop(checkpoints);
        let _ = self.lock.unlock();
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        let (db, checkpoints) = (
            open(&self.path).map_err(failure)?,
            self.checkpoints.lock().as_ref().and_then(Checkpoints::thread),
        );
        Ok(Box::new(SqliteConnection {
            db,
            respelt: HashMap::default(),
            checkpoints,
            has_large_cache: false,
        }))
    }
}

fn open(path: &Path) -> rusqlite::Result<rusqlite::Connection> {
    let db = rusqlite::Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(5))?;
    db.set_prepared_statement_cache_capacity(128);
    rusqlite::vtab::array::load_module(&db)?;
    // Without the stability guarantee, a bound LIMIT has its statement compiled again for every run.
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.execute_batch(&format!(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; {SMALL_CACHE};
         PRAGMA wal_autocheckpoint = {WAL_PAGES}; PRAGMA journal_size_limit = {}",
        WAL_PAGES * 5_000
    ))?;
    Ok(db)
}

impl SqliteConnection {
    fn prepare(&mut self, sql: &str) -> Result<CachedStatement<'_>> {
        if !self.respelt.contains_key(sql) {
            self.respelt.insert(
                sql.to_owned(),
                sql.replace("= ANY(", "IN rarray(")
                    .replace("BETWEEN $1 AND $1", "= $1")
                    .replace(BY_OTHER, "INDEXED BY edges_by_other")
                    .replace('$', "?"),
            );
        }
        self.db.prepare_cached(&self.respelt[sql]).map_err(failure)
    }

    /// Runs a statement for each row of `values`.
    fn execute_rows(&mut self, sql: &str, table: &Table, values: &[Value]) -> Result<()> {
        let mut statement = self.prepare(sql)?;
        let run = |row| {
            bind(&mut statement, row)?;
            statement.raw_execute().map(drop)
        };
        values.chunks(table.columns.len()).try_for_each(run).map_err(failure)
    }

    fn shrink_cache(&mut self) {
        if self.has_large_cache {
            self.has_large_cache = self.script(SMALL_CACHE).is_err();
        }
    }
}

impl Connection for SqliteConnection {
    fn query(&mut self, sql: &str, params: &[Value], each: &mut dyn FnMut(&dyn Row)) -> Result<()> {
        for_rows(&mut self.prepare(sql)?, params, each).map_err(failure)
    }

    fn query_each(
        &mut self,
        sql: &str,
        width: usize,
        params: &[i64],
        each: &mut dyn FnMut(usize, &dyn Row),
    ) -> Result<()> {
        let mut statement = self.prepare(sql)?;
        let params: Vec<Value> = params.iter().map(|param| Value::from(*param)).collect();
        let mut runs = params.chunks(width).enumerate();
        runs.try_for_each(|(run, params)| for_rows(&mut statement, params, &mut |row| each(run, row)))
            .map_err(failure)
    }

    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        let mut statement = self.prepare(sql)?;
        bind(&mut statement, params).map_err(failure)?;
        Ok(statement.raw_execute().map_err(failure)? as u64)
    }

    fn insert_or(&mut self, table: &Table, values: &[Value], on_conflict: &str) -> Result<()> {
        if !values.is_empty() {
            self.execute_rows(&insert_sql(table, on_conflict), table, values)?;
        }
        Ok(())
    }

    fn update(&mut self, table: &Table, key: usize, values: &[Value]) -> Result<()> {
        let pairs = assignments(table);
        let sql = format!(
            "UPDATE {} SET {} WHERE {}",
            table.name,
            pairs[key..].join(", "),
            pairs[..key].join(" AND ")
        );
        self.execute_rows(&sql, table, values)
    }

    fn delete(&mut self, table: &Table, values: &[Value]) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE {}", table.name, assignments(table).join(" AND "));
        self.execute_rows(&sql, table, values)
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.db.execute_batch(sql).map_err(failure)
    }

    fn begin_read(&mut self) -> Result<()> {
        self.execute("BEGIN", &[]).map(drop)
    }

    fn begin_write(&mut self, _: Lock) -> Result<Time> {
        self.execute("BEGIN IMMEDIATE", &[])?;
        Ok(Time::now())
    }

    fn expect_many_rows(&mut self) -> Result<()> {
        self.has_large_cache = true;
        self.script(LARGE_CACHE)
    }

    fn begin_migration(&mut self) -> Result<()> {
        self.script("BEGIN IMMEDIATE")
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        let mut found = false;
        self.query("SELECT 1 FROM sqlite_schema WHERE name = $1", &params![name], &mut |_| found = true)?;
        Ok(found)
    }

    fn commit(&mut self) -> Result<()> {
        self.db.execute_batch("COMMIT").map_err(|error| {
            // A flush that fails may leave a whole commit in the WAL, for the next recovery to find.
            let unknown = error.sqlite_extended_error_code() == Some(rusqlite::ffi::SQLITE_IOERR_FSYNC);
            let code = if unknown { Code::OutcomeUnknown } else { Code::Unavailable };
            code.because(failure(error).detail)
        })?;
        self.checkpoints.iter().for_each(Thread::unpark);
        self.shrink_cache();
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        self.execute("ROLLBACK", &[])?;
        self.shrink_cache();
        Ok(())
    }
}

/// SQLite would make the file readable by all, and gives its other files the same mode as this one.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Closing a file that SQLite has open would drop its locks, so one that exists is left alone.
    if path.exists() { Ok(()) } else { options.write(true).create_new(true).open(path).map(drop) }
}

/// `column = $n` for each column.
fn assignments(table: &Table) -> Vec<String> {
    (1..).zip(table.columns).map(|(number, column)| format!("{column} = ${number}")).collect()
}

fn insert_sql(table: &Table, on_conflict: &str) -> String {
    let slots = vec!["?"; table.columns.len()].join(", ");
    format!("INSERT INTO {} ({}) VALUES ({slots}) {on_conflict}", table.name, table.columns.join(", "))
}

fn for_rows(
    statement: &mut CachedStatement,
    params: &[Value],
    each: &mut dyn FnMut(&dyn Row),
) -> rusqlite::Result<()> {
    bind(statement, params)?;
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next()? {
        each(row);
    }
    Ok(())
}

fn bind(statement: &mut CachedStatement, params: &[Value]) -> rusqlite::Result<()> {
    fn list(values: impl Iterator<Item = SqliteValue>) -> rusqlite::vtab::array::Array {
        Rc::new(values.collect())
    }
    (1usize..).zip(params).try_for_each(|(slot, value)| match value {
        Value::Int(int) => statement.raw_bind_parameter(slot, int),
        Value::Text(text) => statement.raw_bind_parameter(slot, text.as_deref()),
        Value::Bytes(bytes) => statement.raw_bind_parameter(slot, &**bytes),
        Value::Ints(ints) => statement.raw_bind_parameter(slot, list(ints.iter().map(|int| (*int).into()))),
        Value::Texts(texts) => {
            statement.raw_bind_parameter(slot, list(texts.iter().map(|text| (*text).to_owned().into())))
        }
    })
}

impl Row for rusqlite::Row<'_> {
    fn optional_int(&self, column: usize) -> Option<i64> {
        self.get_ref_unwrap(column).as_i64_or_null().expect("an integer column")
    }

    fn optional_text(&self, column: usize) -> Option<&str> {
        self.get_ref_unwrap(column).as_str_or_null().expect("a text column")
    }

    fn bytes(&self, column: usize) -> &[u8] {
        self.get_ref_unwrap(column).as_blob().expect("a blob column")
    }
}

fn failure(error: rusqlite::Error) -> Error {
    Code::Unavailable.because(format!("SQLite: {error}"))
}
