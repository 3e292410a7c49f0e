//! The application's own notifications.

use fanline_model::{Code, Id, NewNotice, Result, UserId};

use super::{Decision, Stop, Transaction, acts::About};
use crate::{
    sql::params,
    tables::{ActRow, NoticeRow, json, optional_json},
};

impl Transaction<'_> {
    /// Gives its id, and whether it is new.
    pub fn send_notice(&mut self, new: &NewNotice) -> Decision<(Id, bool)> {
        new.to.iter().chain(&new.actor).for_each(|name| self.tables.names.prefetch(name));
        let fingerprint = Some(new.fingerprint());
        match new.id.as_ref().map_or(Ok(None), |id| self.tables.notices.get(id))? {
            None => {}
            Some(earlier) if earlier.fingerprint == fingerprint => return Ok((earlier.id.clone(), false)),
            Some(NoticeRow { fingerprint: None, .. }) => {
                return Err(Code::IdDeleted.because("id: the notification was deleted").into());
            }
            Some(_) => {
                return Err(Code::IdConflict.because("id: this is a notification with other content").into());
            }
        }
        let actor = new.actor.as_ref().map(|name| self.mention("actor", name)).transpose()?;
        let mut recipients = Vec::new();
        for name in &new.to {
            match self.mention("to", name) {
                Err(Stop::Refused(error)) if error.code == Code::UserErased => {}
                user => recipients.push(user?),
            }
        }
        recipients.sort_unstable();
        recipients.dedup();
        recipients.retain(|user| Some(*user) != actor);

        let number = self.tick().0;
        let row = NoticeRow {
            number,
            id: new.id.clone().unwrap_or_else(|| Id::generate(number.0)),
            fingerprint,
            actor: actor.map_or(-number.0, i64::from),
            target: new.target_on(self.now.day()),
            recipients_json: json(&recipients),
            // With no act to find it by, an erasure could not remove it.
            data_json: optional_json(&new.data).filter(|_| !recipients.is_empty()),
        };
        let about = About { label: new.target.clone(), own_kind: Some(new.kind.clone()), ..About::default() };
        recipients.iter().for_each(|user| self.prefetch_act(row.act(*user)));
        recipients.iter().try_for_each(|user| self.notify(row.act(*user), &about))?;
        self.tables.notices.set(row.id.clone(), row.clone());
        Ok((row.id, true))
    }

    pub fn delete_notice(&mut self, id: &Id) -> Decision<()> {
        let number = match self.tables.notices.get(id)? {
            Some(NoticeRow { fingerprint: None, .. }) => return Ok(()),
            Some(row) => {
                let (number, acts) = (row.number, row.recipients().into_iter().map(|user| row.act(user)));
                self.undo_all(&acts.collect::<Vec<_>>())?;
                number
            }
            // So that a create which arrives late is refused.
            None => self.tick().0,
        };
        self.tables.notices.set(id.clone(), NoticeRow::tombstone(number, id.clone()));
        Ok(())
    }

    /// Takes some recipients out of the notices of these acts. One that has none left is deleted.
    pub(super) fn forget_in_notices(&mut self, acts: &[ActRow], goes: impl Fn(UserId) -> bool) -> Result<()> {
        let numbers: Vec<_> = acts.iter().map(|act| act.notice).filter(|notice| notice.0 > 0).collect();
        if numbers.is_empty() {
            return Ok(());
        }
        for stored in self.db.records::<NoticeRow>("WHERE number = ANY($1)", &params![&numbers[..]])? {
            let (number, id) = (stored.number, stored.id.clone());
            self.tables.notices.learn(id.clone(), stored);
            let row = self.tables.notices.peek(&id).expect("it is loaded").clone();
            let left: Vec<_> = row.recipients().into_iter().filter(|user| !goes(*user)).collect();
            let row = match left.is_empty() {
                true => NoticeRow::tombstone(number, id.clone()),
                false => NoticeRow { recipients_json: json(&left), ..row },
            };
            self.tables.notices.set(id, row);
        }
        Ok(())
    }
}
