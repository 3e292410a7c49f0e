use fanline_model::{AuthorRow, Id, Json, Result, Time, UserId};

use super::in_order;
use crate::{
    record::Record,
    sql::{Connection, Row, Value, params},
    tables::{EndedTokensRow, ProfileRow, UserRow},
};

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: Option<String>,
    pub data: Json,
}

impl From<&ProfileRow> for Profile {
    fn from(row: &ProfileRow) -> Profile {
        Profile {
            name: serde_json::from_str(&row.name_json).expect("a stored name is JSON"),
            data: Json::parse(&row.data_json).expect("stored data is JSON"),
        }
    }
}

pub fn numbers(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<Option<UserId>>> {
    let sql = "SELECT name, id FROM users WHERE name = ANY($1)";
    Ok(in_order(names, db.all(sql, &[Value::ids(names)], |row| (row.id(0), row.user(1)))?))
}

pub fn named(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<(Id, UserRow)>> {
    let sql = format!("SELECT {}, name FROM users WHERE name = ANY($1)", UserRow::COLUMNS);
    let read = |row: &dyn Row| Ok((row.id(UserRow::TABLE.columns.len()), UserRow::read(row)?));
    db.all(&sql, &[Value::ids(names)], read)?.into_iter().collect()
}

pub fn numbered(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<UserRow>> {
    db.records("WHERE id = ANY($1)", &params![users])
}

pub fn last_number(db: &mut dyn Connection) -> Result<UserId> {
    Ok(db.one("SELECT max(id) FROM users", &[], |row| row.user(0))?.unwrap_or(UserId::STRANGER))
}

pub fn profile(db: &mut dyn Connection, user: UserId) -> Result<Profile> {
    Ok(db
        .records::<ProfileRow>("WHERE owner = $1", &params![user])?
        .first()
        .map(Profile::from)
        .unwrap_or_default())
}

/// For each user, the time up to which their tokens were ended.
pub fn tokens_ended(db: &mut dyn Connection, names: &[Id]) -> Result<Vec<Option<Time>>> {
    let rows: Vec<EndedTokensRow> = db.records("WHERE name = ANY($1)", &[Value::ids(names)])?;
    Ok(in_order(names, rows.into_iter().map(|row| (row.name, row.ended_at)).collect()))
}

/// Every user's row, indexed by their number.
pub fn authors_table(db: &mut dyn Connection) -> Result<Vec<AuthorRow>> {
    const AT_ONCE: usize = 20_000;
    let mut table = vec![AuthorRow::NEW; last_number(db)?.0 as usize + 1];
    for from in (0..table.len()).step_by(AT_ONCE) {
        for row in db.records::<UserRow>("WHERE id >= $1 AND id < $2", &params![from, from + AT_ONCE])? {
            table[row.id.0 as usize] = row.author();
        }
    }
    Ok(table)
}

/// The erased users whose rows are not all gone yet.
pub fn being_erased(db: &mut dyn Connection) -> Result<Vec<UserId>> {
    db.all("SELECT owner FROM erasures ORDER BY owner", &[], |row| row.user(0))
}
