//! Brings a database to this release's format, and holds what an installation's nodes must agree on.

use anyhow::{Context, bail, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use super::{
    log,
    sql::{Connection, Dialect, params},
};
use crate::model::{Commit, Mark, Position, Result, Time};

/// Format `n` is what the first `n` of these make. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/001.sql")];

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
    for migration in &MIGRATIONS[format..] {
        db.script(&spell(migration, dialect))?;
    }
    if format == 0 {
        install(db, dialect)?;
    }
    if format < MIGRATIONS.len() {
        set(db, "format", &MIGRATIONS.len().to_string())?;
    }
    let id = setting(db, "installation")?.context("the database has no installation id")?;
    let cursor_secret = setting(db, "cursor_secret")?.context("the database has no cursor secret")?;
    db.commit()?;
    Ok(Installation { id, cursor_secret })
}

/// A node with another key would refuse the tokens that its peers accept. Only a salted hash is stored.
pub fn agree_on_key(db: &mut dyn Connection, salt: &str, key: &str, replace: bool) -> anyhow::Result<()> {
    let ours = BASE64_URL_SAFE_NO_PAD.encode(Sha256::new().chain_update(salt).chain_update(key).finalize());
    db.begin_migration()?;
    match setting(db, "key_hash")? {
        Some(theirs) if theirs == ours => {}
        Some(_) if !replace => bail!(
            "this node's API key is not the one that the database was set up with: give every node the same \
             FANLINE_API_KEY, or change the key with --replace-key"
        ),
        _ => set(db, "key_hash", &ours)?,
    }
    Ok(db.commit()?)
}

fn install(db: &mut dyn Connection, dialect: Dialect) -> Result<()> {
    if dialect == Dialect::Postgres {
        db.script("CREATE TABLE log_lock (takes BIGINT NOT NULL); INSERT INTO log_lock VALUES (0)")?;
    }
    set(db, "installation", &format!("{:012x}", rand::random::<u64>() >> 16))?;
    set(db, "cursor_secret", &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()))?;
    // The log always has an end.
    let mark = Mark { position: Position(Time::now().0), tag: rand::random() };
    log::append(db, &Commit { mark, changes: Vec::new() })
}

fn spell(migration: &str, dialect: Dialect) -> String {
    let words = [
        ("{row_key}", "INTEGER PRIMARY KEY", "BIGINT PRIMARY KEY"),
        ("{bytes}", "BLOB", "BYTEA"),
        ("{exact_text}", "TEXT", "TEXT COLLATE \"C\""),
        ("{clustered}", "WITHOUT ROWID", ""),
        // With room in its page, a row is updated without touching the indexes.
        ("{often_updated}", "", "WITH (fillfactor = 80)"),
        // Each of SQLite's indexes ends with the row's key already.
        ("{then_position}", "", ", position"),
    ];
    words.iter().fold(migration.to_owned(), |sql, (word, sqlite, postgres)| {
        sql.replace(word, if dialect == Dialect::Sqlite { sqlite } else { postgres })
    })
}

fn setting(db: &mut dyn Connection, name: &str) -> Result<Option<String>> {
    db.one("SELECT value FROM settings WHERE name = $1", &params![name], |row| row.text(0).to_owned())
}

fn set(db: &mut dyn Connection, name: &str, value: &str) -> Result<()> {
    let sql = "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
    db.execute(sql, &params![name, value]).map(drop)
}
