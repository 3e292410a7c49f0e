//! A user's marks on their notifications, and their settings.
//!
//! Unlike seen marks these are in the log, so that a node can give a badge, and push it to streams, with no query.

use fanline_model::{Id, NotificationSettings, NotificationSettingsEdit, Position, UserId};

use super::{Decision, Transaction};
use crate::tables::{NotificationRow, RecipientRow, ids_json, json};

impl Transaction<'_> {
    pub fn mark_notifications_seen(&mut self, name: &Id, head: Position) -> Decision<()> {
        let Some(user) = self.find_living_user("user", name)? else { return Ok(()) };
        let head = self.at_most_now(head);
        self.change_recipient(user, |row| row.seen_to = row.seen_to.max(head)).map(drop)
    }

    /// Marks these, or else all, as far as `head`.
    pub fn mark_notifications_read(
        &mut self,
        name: &Id,
        numbers: Option<&[Position]>,
        head: Position,
    ) -> Decision<()> {
        let Some(user) = self.find_living_user("user", name)? else { return Ok(()) };
        let head = self.at_most_now(head);
        let Some(numbers) = numbers else {
            return self.change_recipient(user, |row| row.read_to = row.read_to.max(head)).map(drop);
        };
        numbers.iter().for_each(|number| self.tables.notification_numbers.prefetch(&(*number, user)));
        for number in numbers {
            let key = self.tables.notification_numbers.get(&(*number, user))?;
            if let Some(row) = key.and_then(|key| self.tables.notifications.peek(key))
                && row.read_to < head.min(row.latest)
            {
                self.tables
                    .notifications
                    .set(row.key(), NotificationRow { read_to: head.min(row.latest), ..row.clone() });
            }
        }
        Ok(())
    }

    pub fn put_notification_settings(
        &mut self,
        name: &Id,
        edit: &NotificationSettingsEdit,
    ) -> Decision<NotificationSettings> {
        let user = self.mention("user", name)?;
        let change = |row: &mut RecipientRow| {
            edit.off.iter().for_each(|off| row.off_json = json(off));
            edit.muted_posts.iter().for_each(|posts| row.muted_posts_json = ids_json(posts));
            row.senders = edit.from.unwrap_or(row.senders);
        };
        Ok(self.change_recipient(user, change)?.settings())
    }

    /// A head from before a restore must not mark what is yet to come.
    fn at_most_now(&self, head: Position) -> Position {
        head.min(self.counters.last_position)
    }

    fn change_recipient(
        &mut self,
        user: UserId,
        change: impl FnOnce(&mut RecipientRow),
    ) -> Decision<RecipientRow> {
        let before = self.tables.recipients.get(&user)?.cloned().unwrap_or_else(|| RecipientRow::new(user));
        let mut row = before.clone();
        change(&mut row);
        if row != before {
            self.tables.recipients.set(user, row.clone());
        }
        Ok(row)
    }
}
