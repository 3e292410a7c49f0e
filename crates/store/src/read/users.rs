use fanline_model::{AuthorRow, Id, Key, Result, Time, UserId};

use super::{in_order, sight::LEAVING};
use crate::{
    record::Record,
    sql::{Connection, Row, Value, params},
    tables::{ProfileRow, UserRow},
};

pub fn numbers(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<Option<UserId>>> {
    let sql = "SELECT name, id FROM users WHERE name = ANY($1)";
    Ok(in_order(names, db.all(sql, &[Value::ids(names)], |row| (row.id(0), row.user(1)))?))
}

pub fn named(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<(Id, UserRow)>> {
    let sql = format!("SELECT {}, name FROM users WHERE name = ANY($1)", UserRow::COLUMNS);
    let read = |row: &dyn Row| Ok((row.id(UserRow::TABLE.columns.len()), UserRow::read(row)?));
    db.all(&sql, &[Value::ids(names)], read)?.into_iter().collect()
}

pub fn ids(db: &mut dyn Connection, users: &[UserId]) -> Result<foldhash::HashMap<UserId, Id>> {
    let sql = "SELECT id, name FROM users WHERE id = ANY($1)";
    Ok(db.all(sql, &params![users], |row| (row.user(0), row.id(1)))?.into_iter().collect())
}

pub fn numbered(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<UserRow>> {
    db.records("WHERE id = ANY($1)", &params![users])
}

pub fn last_number(db: &mut dyn Connection) -> Result<UserId> {
    Ok(db.one("SELECT max(id) FROM users", &[], |row| row.user(0))?.unwrap_or(UserId::STRANGER))
}

/// Each user's id and profile. `None` for a number that nobody has.
pub fn profiles(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Option<(Id, ProfileRow)>>> {
    let sql = "SELECT id, coalesce(name_json, 'null'), coalesce(data_json, 'null'), server_data_json, public_follows, name
               FROM users LEFT JOIN profiles ON owner = id WHERE id = ANY($1)";
    let read =
        |row: &dyn Row| Ok((row.user(0), (row.id(ProfileRow::TABLE.columns.len()), ProfileRow::read(row)?)));
    Ok(in_order(users, db.all(sql, &params![users], read)?.into_iter().collect::<Result<_>>()?))
}

/// For each user, the time up to which their tokens were ended, and whether they are suspended.
pub fn tokens_ended(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<(Option<Time>, bool)>> {
    let sql = "SELECT name, ended_at FROM ended_tokens WHERE name = ANY($1)
               UNION ALL SELECT name, NULL FROM users WHERE name = ANY($1) AND suspended = 1";
    let rows = db.all(sql, &[Value::ids(names)], |row| (row.id(0), row.optional_int(1).map(Time)))?;
    let (ended, suspended) = rows.into_iter().partition(|(_, ended_at)| ended_at.is_some());
    let all = in_order(names, ended).into_iter().zip(in_order(names, suspended));
    Ok(all.map(|(ended_at, suspended)| (ended_at.flatten(), suspended.is_some())).collect())
}

pub fn authors(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<AuthorRow>> {
    let sql = "SELECT id, newest_at, newest_position, last_post, last_unpushed, history_days, erased, private, suspended
               FROM users WHERE id = ANY($1)";
    let read = |row: &dyn Row| AuthorRow {
        newest: Key { created_at: row.time(1), position: row.position(2) },
        last_post: row.position(3),
        last_unpushed: row.position(4),
        history_days: row.int(5) as u32,
        erased: row.flag(6),
        private: row.flag(7),
        suspended: row.flag(8),
    };
    let rows = db.all(sql, &params![users], |row| (row.user(0), read(row)))?;
    Ok(in_order(users, rows).into_iter().map(|row| row.unwrap_or(AuthorRow::NEW)).collect())
}

/// The erased users whose rows are not all gone yet, and the suspended ones whose rows are not all withheld.
pub fn leaving(db: &mut dyn Connection) -> Result<Vec<UserId>> {
    db.all(LEAVING, &[], |row| row.user(0))
}
