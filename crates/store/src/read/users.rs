use fanline_model::{AuthorRow, Id, Result, Time, UserId};

use super::in_order;
use crate::{
    record::Record,
    sql::{Connection, Row, Value, params},
    tables::{EndedTokensRow, ProfileRow, UserRow},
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

/// For each user, the time up to which their tokens were ended.
pub fn tokens_ended(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<Option<Time>>> {
    let rows: Vec<EndedTokensRow> = db.records("WHERE name = ANY($1)", &[Value::ids(names)])?;
    Ok(in_order(names, rows.into_iter().map(|row| (row.name, row.ended_at)).collect()))
}

pub fn authors(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<AuthorRow>> {
    let rows = numbered(db, users)?.into_iter().map(|row| (row.id, row.author())).collect();
    Ok(in_order(users, rows).into_iter().map(|row| row.unwrap_or(AuthorRow::NEW)).collect())
}

/// The erased users whose rows are not all gone yet.
pub fn being_erased(db: &mut dyn Connection) -> Result<Vec<UserId>> {
    db.all("SELECT owner FROM erasures ORDER BY owner", &[], |row| row.user(0))
}
