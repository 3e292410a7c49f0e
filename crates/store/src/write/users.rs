//! Users, their profiles and their tokens.

use fanline_model::{Change, Code, EventType, Id, ProfileEdit, Revision, Subject, Time, UserId};

use super::{Decision, Transaction};
use crate::tables::{EndedTokensRow, Erasure, ProfileRow, RecountRow, UserRow, json, optional_json};

impl Transaction<'_> {
    pub(super) fn find_user(&self, name: &Id) -> Decision<Option<UserId>> {
        Ok(self.tables.names.get(name)?.map(|(user, _)| *user))
    }

    /// Refuses an erased user. `field` says where the request named them.
    pub(super) fn find_living_user(&self, field: &str, name: &Id) -> Decision<Option<UserId>> {
        match self.find_user(name)? {
            Some(user) if self.loaded_user(user).is_erased() => {
                let detail =
                    format!("{field}: {:?} was erased; PUT the user with the key first", name.as_str());
                Err(Code::UserErased.because(detail).into())
            }
            found => Ok(found),
        }
    }

    /// A user exists from first mention.
    pub fn mention(&mut self, field: &str, name: &Id) -> Decision<UserId> {
        if let Some(user) = self.find_living_user(field, name)? {
            return Ok(user);
        }
        let last = self.tables.last_stored_user.expect("it is loaded with a name that has no user");
        self.counters.new_users += 1;
        let number = last.0.checked_add(self.counters.new_users);
        let user = UserId(number.ok_or_else(|| Code::LimitReached.because("no room for more users"))?);
        self.tables.names.set(name.clone(), (user, name.clone()));
        self.tables.users.set(user, UserRow::new(user));
        self.record(Change::UserAdded { user, name: name.clone() });
        self.emit(EventType::UserCreated, [user.into()]);
        Ok(user)
    }

    /// The row of a user who is known only by number.
    pub(super) fn user(&self, user: UserId) -> Decision<&UserRow> {
        Ok(self
            .tables
            .users
            .get(&user)?
            .ok_or_else(|| Code::Internal.because(format!("user {} has no row", user.0)))?)
    }

    /// The row of a user who was found by name, or by [`Transaction::user`].
    pub(super) fn loaded_user(&self, user: UserId) -> &UserRow {
        self.tables.users.peek(&user).expect("the user's row is loaded")
    }

    pub(super) fn change_user<T>(&mut self, user: UserId, change: impl FnOnce(&mut UserRow) -> T) -> T {
        let mut row = self.loaded_user(user).clone();
        let outcome = change(&mut row);
        self.tables.users.set(user, row);
        outcome
    }

    pub(super) fn record_user_change(&mut self, before: &UserRow) {
        let rules = |row: &UserRow| (row.history_days, row.private, row.is_erased());
        let (user, was) = (before.id, rules(before));
        let now @ (history_days, private, erased) = rules(self.loaded_user(user));
        self.record(Change::UserChanged { user, history_days, erased, private });
        if now != was {
            let (history_days, private, erased) = was;
            self.revise(Subject::settings(user), Revision::User { user, history_days, private, erased });
        }
        self.emit(if erased { EventType::UserErased } else { EventType::UserUpdated }, [user.into()]);
    }

    /// With `revive`, brings back an erased user. That gives `None` while their old rows are being removed.
    pub fn put_user(
        &mut self,
        name: &Id,
        edit: &ProfileEdit,
        revive: bool,
    ) -> Decision<Option<(UserRow, ProfileRow)>> {
        let row_before = self.find_user(name)?.map(|user| self.loaded_user(user).clone());
        if let Some(user) = self.find_user(name)?.filter(|_| revive) {
            match self.loaded_user(user).erased {
                Erasure::Underway => return Ok(None),
                Erasure::Finished => self.change_user(user, |row| row.erased = Erasure::None),
                Erasure::None => {}
            }
        }
        let user = self.mention("user", name)?;
        let stored = if self.is_new_user(user) {
            self.tables.profiles.peek(&user)
        } else {
            self.tables.profiles.get(&user)?
        };
        let before = stored.cloned().unwrap_or_else(|| ProfileRow::empty(user));
        let mut profile = before.clone();
        profile.name_json = edit.name.as_ref().map_or(profile.name_json, json);
        profile.data_json = edit.data.as_ref().map_or(profile.data_json, json);
        profile.server_data_json = edit.server_data.as_ref().map_or(profile.server_data_json, optional_json);
        profile.public_follows = edit.public_follows.unwrap_or(profile.public_follows);
        if profile != before {
            self.tables.profiles.set(user, profile.clone());
        }
        let row = self.loaded_user(user);
        if row.posts > 0 && edit.private.is_some_and(|private| private != row.private) {
            self.tables.recounts.get(&user)?;
            self.tables.recounts.set(user, RecountRow { owner: user });
        }
        self.change_user(user, |row| {
            row.delivery = edit.delivery.unwrap_or(row.delivery);
            row.private = edit.private.unwrap_or(row.private);
            row.history_days = edit.history_days.map_or(row.history_days, |days| days.unwrap_or(0));
        });
        let has_rows = row_before.is_some();
        self.record_user_change(&row_before.unwrap_or(UserRow::new(user)));
        edit.suspended.map_or(Ok(()), |suspended| self.set_suspended(user, name, suspended, has_rows))?;
        Ok(Some((self.loaded_user(user).clone(), profile)))
    }

    /// Ends the user's tokens that were issued up to `at`. The user need not exist.
    pub fn end_tokens(&mut self, name: &Id, at: Time) -> Decision<()> {
        self.tables.ended_tokens.get(name)?;
        self.tables.ended_tokens.set(name.clone(), EndedTokensRow { name: name.clone(), ended_at: at });
        self.record(Change::TokensEnded { name: name.clone() });
        self.emit(EventType::TokensEnded, [name.into()]);
        Ok(())
    }
}
