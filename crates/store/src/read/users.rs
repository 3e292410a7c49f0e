use fanline_model::{AuthorRow, Id, Json, Result, UserId};

use super::in_order;
use crate::{
    UserRow,
    sql::{Connection, Value, params},
};

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: Option<String>,
    pub data: Json,
}

pub fn numbers(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<Option<UserId>>> {
    let sql = "SELECT name, id FROM users WHERE name = ANY($1)";
    Ok(in_order(names, db.all(sql, &[Value::ids(names)], |row| (row.id(0), row.user(1)))?))
}

pub fn named<'a>(db: &mut dyn Connection, names: impl IntoIterator<Item = &'a Id>) -> Result<Vec<UserRow>> {
    db.all(&format!("{} WHERE name = ANY($1)", UserRow::SELECT), &[Value::ids(names)], UserRow::read)
}

pub fn numbered(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<UserRow>> {
    db.all(&format!("{} WHERE id = ANY($1)", UserRow::SELECT), &params![users], UserRow::read)
}

pub fn last_number(db: &mut dyn Connection) -> Result<UserId> {
    Ok(db.one("SELECT max(id) FROM users", &[], |row| row.user(0))?.unwrap_or(UserId::STRANGER))
}

pub fn profile(db: &mut dyn Connection, user: UserId) -> Result<Profile> {
    let sql = "SELECT name_json, data_json FROM profiles WHERE owner = $1";
    let profile = db.one(sql, &params![user], |row| Profile {
        name: serde_json::from_str(row.text(0)).expect("a stored name is JSON"),
        data: Json::parse(row.text(1)).expect("stored data is JSON"),
    })?;
    Ok(profile.unwrap_or_default())
}

/// Every user's row, indexed by their number.
pub fn authors_table(db: &mut dyn Connection) -> Result<Vec<AuthorRow>> {
    const AT_ONCE: usize = 50_000;
    let sql = "SELECT id, newest_at, newest_position, last_post, last_unpushed, history_days, erased
               FROM users WHERE id >= $1 AND id < $2";
    let mut table = vec![AuthorRow::NEW; last_number(db)?.0 as usize + 1];
    for from in (0..table.len()).step_by(AT_ONCE) {
        let range = params![from, from + AT_ONCE];
        db.query(sql, &range, &mut |row| table[row.int(0) as usize] = UserRow::read_author(row))?;
    }
    Ok(table)
}

/// The erased users whose rows are not all gone yet.
pub fn being_erased(db: &mut dyn Connection) -> Result<Vec<UserId>> {
    db.all("SELECT owner FROM erasures ORDER BY owner", &[], |row| row.user(0))
}
