//! Brings a database to this release's format, and holds what an installation's nodes must agree on.

use anyhow::{Context, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use fanline_model::Result;

use super::{
    log,
    sql::{Connection, Dialect, params},
};

/// Format `n` is what the first `n` of these make. A released one is never edited.
const MIGRATIONS: [&str; log::FORMAT] = [
    include_str!("migrations/001.sql"),
    include_str!("migrations/002.sql"),
    include_str!("migrations/003.sql"),
    include_str!("migrations/004.sql"),
];

pub struct Installation {
    /// Random, and not secret. It keeps this installation's keys apart from others' in a shared Redis.
    pub id: String,
    /// Kept in the database, so that cursors outlive a change of API key.
    pub cursor_secret: String,
}

/// Refuses a format that is newer than this release, before anything is written.
pub fn check_format(db: &mut dyn Connection) -> anyhow::Result<usize> {
    if !db.has_table("settings")? {
        return Ok(0);
    }
    let format = setting(db, "format").ok().flatten().and_then(|format| format.parse().ok());
    let format = format.context("the database has a table called settings that is not Fanline's")?;
    let known = MIGRATIONS.len();
    ensure!(
        format <= known,
        "the data is in format {format}, newer than this release's {known}; it was left untouched: upgrade Fanline"
    );
    Ok(format)
}

/// One transaction does it all, so that a crash leaves the old format and nodes that start together take turns.
pub fn migrate(db: &mut dyn Connection, dialect: Dialect) -> anyhow::Result<Installation> {
    db.begin_migration()?;
    let format = check_format(db)?;
    if format < MIGRATIONS.len() {
        upgrade(db, format, dialect)?;
    }
    let id = setting(db, "installation")?.context("the database has no installation id")?;
    let cursor_secret = setting(db, "cursor_secret")?.context("the database has no cursor secret")?;
    db.commit()?;
    Ok(Installation { id, cursor_secret })
}

fn upgrade(db: &mut dyn Connection, format: usize, dialect: Dialect) -> Result<()> {
    db.lock_out_writers()?;
    for migration in &MIGRATIONS[format..] {
        db.script(&spell(migration, dialect))?;
    }
    if format == 0 {
        install(db)?;
    }
    if dialect == Dialect::Postgres {
        db.script(include_str!("migrations/revoke_grants.sql"))?;
    }
    set(db, "format", &MIGRATIONS.len().to_string())?;
    log::restart(db)
}

fn install(db: &mut dyn Connection) -> Result<()> {
    set(db, "installation", &format!("{:012x}", rand::random::<u64>() >> 16))?;
    set(db, "cursor_secret", &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()))?;
    Ok(())
}

fn spell(migration: &str, dialect: Dialect) -> String {
    let words = [
        ("{row_key}", "INTEGER PRIMARY KEY", "BIGINT PRIMARY KEY"),
        ("{bytes}", "BLOB", "BYTEA"),
        ("{exact_text}", "TEXT", "TEXT COLLATE \"C\""),
        ("{clustered}", "WITHOUT ROWID", ""),
        // With room in its page, a row is updated without touching the indexes.
        ("{often_updated}", "", "WITH (fillfactor = 80)"),
        // Makes the rest of its line a comment in SQLite.
        ("{postgres_only}", "-- ", ""),
        // Each of SQLite's indexes ends with the row's key already.
        ("{then_position}", "", ", position"),
    ];
    words.iter().fold(migration.to_owned(), |sql, (word, sqlite, postgres)| {
        sql.replace(word, if dialect == Dialect::Sqlite { sqlite } else { postgres })
    })
}

pub fn setting(db: &mut dyn Connection, name: &str) -> Result<Option<String>> {
    db.one("SELECT value FROM settings WHERE name = $1", &params![name], |row| row.text(0).to_owned())
}

pub fn set(db: &mut dyn Connection, name: &str, value: &str) -> Result<()> {
    let sql = "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
    db.execute(sql, &params![name, value]).map(drop)
}
