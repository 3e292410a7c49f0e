//! What comes before the shared migrations: the schema, its locks, and the move of format 1's tables into it.

use std::time::Duration;

use tokio_postgres::error::SqlState;

use super::{
    locks,
    schema::Schema,
    session::{Failure, Session},
};

/// How long the server may stay silent during a migration.
pub const PATIENCE: Duration = Duration::from_secs(3600);
/// Lets the older nodes serve between two attempts to lock their tables.
const PAUSE: Duration = Duration::from_secs(2);

/// Runs within the migration's transaction. It writes nothing where all is in place, so that a node can start
/// on a read-only primary.
pub fn set_up(session: &mut Session, schema: &Schema) -> Result<(), Failure> {
    let survey = session.batch(PATIENCE, &schema.survey())?.expect("the survey has one row");
    let found = |column: &str| survey.get(column) == Some("t");
    let (name, role) = (&schema.name, survey.get("role").unwrap_or_default());
    if !found("exists") {
        session.batch(PATIENCE, &format!("CREATE SCHEMA {name}")).map_err(|failure| match failure.state {
            Some(SqlState::INSUFFICIENT_PRIVILEGE) => Failure::new(format!(
                "the role {role} may not create the schema for Fanline's tables; as a superuser, run: \
                 CREATE SCHEMA {name} AUTHORIZATION {role}"
            )),
            _ => failure,
        })?;
    } else if !found("is_usable") {
        return Err(Failure::new(format!(
            "the role {role} may not use the schema {name}: connect as the role that owns it"
        )));
    }
    if !found("is_set_up") {
        if found("has_format_1") {
            lock_format_1(session, schema)?;
            session.batch(PATIENCE, &schema.move_format_1())?;
        }
        session.batch(PATIENCE, locks::CREATE)?;
    }
    Ok(())
}

/// Nodes of format 1 may be at work, and all their queries queue behind a waiting lock. So each attempt is short.
fn lock_format_1(session: &mut Session, schema: &Schema) -> Result<(), Failure> {
    let attempt = format!(
        "SAVEPOINT attempt; SET LOCAL lock_timeout = '2s'; {}; SET LOCAL lock_timeout = 0; RELEASE attempt",
        schema.lock_format_1()
    );
    let give_way = format!(
        "ROLLBACK TO attempt; RELEASE attempt; SELECT pg_stat_clear_snapshot(); {}",
        locks::end_stalled_holders(&format!("{}.log_lock", schema.on_path))
    );
    loop {
        match session.batch(PATIENCE, &attempt) {
            Err(Failure {
                state: Some(SqlState::LOCK_NOT_AVAILABLE | SqlState::T_R_DEADLOCK_DETECTED),
                ..
            }) => {
                tracing::warn!(
                    "the upgrade is waiting for a transaction that uses the tables, such as a backup"
                );
                session.batch(PATIENCE, &give_way)?;
                std::thread::sleep(PAUSE);
            }
            locked => return locked.map(drop),
        }
    }
}
