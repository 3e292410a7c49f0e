//! Users' rows within a transaction, and their profiles.

use fanline_model::{Change, Code, Id, ProfileEdit, Result, UserId};
use foldhash::{HashMap, HashSet};

use super::{Transaction, json};
use crate::{
    Erasure, UserRow,
    read::users::{self, Profile},
    sql::{Value, params},
};

const ROWS_AT_ONCE: usize = 4096;

#[derive(Default)]
pub(super) struct Users {
    /// `None` for a name that is known not to exist.
    numbers: HashMap<Id, Option<UserId>>,
    rows: HashMap<UserId, UserRow>,
    last_number: Option<UserId>,
    unwritten: Vec<UserId>,
    changed: HashSet<UserId>,
}

impl Users {
    fn keep(&mut self, row: UserRow) {
        match self.numbers.get_mut(&row.name) {
            Some(number) => *number = Some(row.id),
            None => _ = self.numbers.insert(row.name.clone(), Some(row.id)),
        }
        self.rows.entry(row.id).or_insert(row);
    }
}

impl Transaction<'_> {
    pub(super) fn fetch_users<'n>(&mut self, names: impl IntoIterator<Item = &'n Id>) -> Result<()> {
        let numbers = &mut self.users.numbers;
        let is_new =
            |name: &&Id| !numbers.contains_key(*name) && numbers.insert((*name).clone(), None).is_none();
        let mut unknown: Vec<&Id> = names.into_iter().filter(is_new).collect();
        // In the order of the index, as rows are written below, so that a large batch walks it once.
        unknown.sort_unstable();
        if !unknown.is_empty() {
            users::named(self.db, unknown)?.into_iter().for_each(|row| self.users.keep(row));
        }
        Ok(())
    }

    pub(super) fn fetch_numbered_users(&mut self, users: impl IntoIterator<Item = UserId>) -> Result<()> {
        let unknown: Vec<_> = users.into_iter().filter(|user| !self.users.rows.contains_key(user)).collect();
        if !unknown.is_empty() {
            users::numbered(self.db, &unknown)?.into_iter().for_each(|row| self.users.keep(row));
        }
        Ok(())
    }

    pub(super) fn find_user(&mut self, name: &Id) -> Result<Option<UserId>> {
        if let Some(known) = self.users.numbers.get(name) {
            return Ok(*known);
        }
        self.fetch_users([name])?;
        Ok(self.users.numbers[name])
    }

    /// Refuses an erased user. `field` says where the request named them.
    pub(super) fn find_living_user(&mut self, field: &str, name: &Id) -> Result<Option<UserId>> {
        match self.find_user(name)? {
            Some(user) if self.user(user).author.erased => Err(Code::UserErased.because(format!(
                "{field}: {:?} was erased; PUT the user with the key first",
                name.as_str()
            ))),
            found => Ok(found),
        }
    }

    /// A user exists from first mention.
    pub(super) fn mention(&mut self, field: &str, name: &Id) -> Result<UserId> {
        if let Some(user) = self.find_living_user(field, name)? {
            return Ok(user);
        }
        let last = self.users.last_number.map_or_else(|| users::last_number(self.db), Ok)?;
        let next =
            last.0.checked_add(1).ok_or_else(|| Code::LimitReached.because("no room for more users"))?;
        let user = UserId(next);
        self.users.last_number = Some(user);
        self.users.keep(UserRow::new(user, name.clone()));
        self.users.unwritten.push(user);
        self.record(Change::UserAdded { user, name: name.to_string() });
        Ok(user)
    }

    /// The row must have been fetched.
    pub(super) fn user(&self, user: UserId) -> &UserRow {
        &self.users.rows[&user]
    }

    pub(super) fn user_mut(&mut self, user: UserId) -> &mut UserRow {
        self.edits += 1;
        self.users.changed.insert(user);
        self.users.rows.get_mut(&user).expect("the user was fetched")
    }

    pub(super) fn insert_new_users(&mut self) -> Result<()> {
        let Users { rows, unwritten, changed, .. } = &mut self.users;
        let mut values = Vec::new();
        for user in unwritten.drain(..) {
            changed.remove(&user);
            values.extend(rows[&user].values());
            values.push(Value::from(&rows[&user].name));
        }
        self.db.insert(&UserRow::INSERT, &values)
    }

    pub(super) fn update_changed_users(&mut self) -> Result<()> {
        let mut changed = Vec::from_iter(self.users.changed.drain());
        changed.sort_unstable();
        changed.chunks(ROWS_AT_ONCE).try_for_each(|users| {
            let values: Vec<_> = users.iter().flat_map(|user| self.users.rows[user].values()).collect();
            self.db.update(&UserRow::UPDATE, 1, &values)
        })
    }

    pub(super) fn record_user_change(&mut self, user: UserId) {
        let author = self.user(user).author;
        self.record(Change::UserChanged { user, history_days: author.history_days, erased: author.erased });
    }

    /// With `revive`, brings back an erased user; that gives `None` while their old rows are being removed.
    pub fn put_user(
        &mut self,
        name: &Id,
        edit: &ProfileEdit,
        revive: bool,
    ) -> Result<Option<(UserRow, Profile)>> {
        if let Some(user) = self.find_user(name)?.filter(|user| revive && self.user(*user).author.erased) {
            if self.user(user).erasure == Erasure::Underway && !self.remove_some_of(user)? {
                return Ok(None);
            }
            let row = self.user_mut(user);
            (row.erasure, row.author.erased) = (Erasure::None, false);
        }
        let user = self.mention("user", name)?;
        let mut profile = users::profile(self.db, user)?;
        if edit.name.is_some() || edit.data.is_some() {
            profile.name = edit.name.clone().unwrap_or(profile.name);
            profile.data = edit.data.clone().unwrap_or(profile.data);
            let sql = "INSERT INTO profiles VALUES ($1, $2, $3) ON CONFLICT (owner)
                       DO UPDATE SET name_json = excluded.name_json, data_json = excluded.data_json";
            self.sql_mut()?.execute(sql, &params![user, json(&profile.name), profile.data.as_str()])?;
        }
        let row = self.user_mut(user);
        row.standing.delivery = edit.delivery.unwrap_or(row.standing.delivery);
        if let Some(days) = edit.history_days {
            row.author.history_days = days.unwrap_or(0);
        }
        self.record_user_change(user);
        Ok(Some((self.user(user).clone(), profile)))
    }
}
