//! The acts that users are notified of: recording one, undoing it, and erasing a user's part in them.
//!
//! Nothing here asks who may see an act. That is decided when it is read.

use fanline_model::{
    Change, EventType, Id, NotificationId, NotificationKind, Position, Result, Revision, Subject, UserId,
};

use super::{Decision, Origin, Transaction, tables::PostSummary};
use crate::{
    read::notifications::BY_PLACE,
    sql::{Integer, params},
    tables::{ActKey, ActRow, NotificationKey, NotificationRow},
};

/// What a notification shows besides its actors.
#[derive(Clone, Default)]
pub struct About {
    pub post: Option<(Position, Id)>,
    pub comment: Option<Id>,
    pub label: Option<Id>,
    pub own_kind: Option<String>,
    /// The recipient must be able to see this too.
    pub repost: Option<Position>,
}

impl About {
    pub fn post(post: &PostSummary) -> About {
        About { post: Some((post.key.position, post.id.clone())), ..About::default() }
    }

    pub fn comment(post: &PostSummary, comment: &Id) -> About {
        About { comment: Some(comment.clone()), ..About::post(post) }
    }
}

impl Transaction<'_> {
    pub(super) fn is_news(&self, act: ActKey) -> bool {
        self.origin == Origin::Request && act.user() != Some(act.recipient)
    }

    /// Has the next load include all that [`Transaction::notify`] needs.
    pub(super) fn prefetch_act(&self, act: ActKey) {
        if self.is_news(act) {
            let _ =
                (self.act(act), self.notification(self.notification_for(act)), self.standing_notices(act));
        }
    }

    pub(super) fn notify(&mut self, key: ActKey, about: &About) -> Decision<()> {
        if !self.is_news(key) {
            return Ok(());
        }
        self.prefetch_act(key);
        if let Some(earlier) = self.act(key)?.cloned()
            && self.notification_of(&earlier)?.is_some()
        {
            return self.let_stand(ActRow { repost: about.repost, ..earlier });
        }
        let place = self.notification_for(key);
        let (position, created_at) = self.tick();
        let row = self.notification(place)?.cloned().unwrap_or_else(|| first_row(place, position, about));
        let ActKey { actor, target, kind, recipient, notice } = key;
        let (number, part, repost) = (row.number, row.part, about.repost);
        self.tables.notifications.set(place, NotificationRow { latest: position, acts: row.acts + 1, ..row });
        let ids = [number, position].map(|position| Id::trusted(NotificationId(position).to_string()));
        self.emit(EventType::NotificationCreated, [recipient.into(), (&ids[0]).into(), (&ids[1]).into()]);
        let undone = Some(position);
        self.let_stand(ActRow {
            actor,
            target,
            kind,
            recipient,
            notice,
            number,
            part,
            position,
            created_at,
            undone,
            repost,
            withheld: false,
        })
    }

    /// It is withheld instead while its actor is suspended.
    pub(super) fn let_stand(&mut self, act: ActRow) -> Decision<()> {
        let key = act.key();
        self.prefetch_undo(key);
        let withheld =
            key.user().map(|actor| self.user(actor)).transpose()?.is_some_and(|actor| actor.suspended);
        self.set_standing(ActRow { withheld: false, ..act }, true)?;
        if withheld {
            let act = self.tables.acts.peek(&key).expect("it stands").clone();
            self.set_standing(ActRow { withheld, ..act }, false)?;
        }
        Ok(())
    }

    /// Does nothing for an act that nobody was told of.
    pub(super) fn undo(&mut self, key: ActKey) -> Decision<()> {
        self.prefetch_undo(key);
        match self.act(key)?.cloned() {
            Some(act) if act.withheld => self.tables.acts.set(key, ActRow { withheld: false, ..act }),
            Some(act) => self.set_standing(act, false)?,
            None => {}
        }
        Ok(())
    }

    pub(super) fn undo_all(&mut self, keys: &[ActKey]) -> Decision<()> {
        keys.iter().for_each(|key| self.prefetch_undo(*key));
        keys.iter().try_for_each(|key| self.undo(*key))
    }

    pub(super) fn prefetch_undo(&self, key: ActKey) {
        if let Ok(Some(act)) = self.act(key) {
            let _ = (self.notification_of(act), self.standing_notices(key));
        }
    }

    fn set_standing(&mut self, act: ActRow, stands: bool) -> Decision<()> {
        if act.undone.is_none() == stands {
            return Ok(());
        }
        let (key, step) = (act.key(), if stands { 1 } else { -1 });
        let (row, notices) = (self.notification_of(&act)?.cloned(), self.standing_notices(key)?);
        let position = self.tick().0;
        if let Some(notices) = notices {
            self.tables.standing_notices.set(ActKey { notice: Position(0), ..key }, notices + step);
        }
        if let Some(mut row) = row {
            let is_actors_only =
                key.user().is_some() && notices.is_none_or(|notices| notices == i64::from(!stands));
            row.actors = row.actors.saturating_add_signed(if is_actors_only { step } else { 0 });
            row.standing = row.standing.saturating_add_signed(step);
            row.place = if row.standing > 0 { row.latest } else { Position(0) };
            row.changed = position;
            // One that is new had no earlier state.
            if act.undone != Some(act.position) {
                let was = Revision::Act {
                    position: act.position,
                    actor: key.user(),
                    repost: act.repost,
                    stood: !stands,
                };
                self.record(Change::ActRevised { notification: row.number });
                self.revise(Subject::notification(row.number), was);
            }
            self.tables.notifications.set(row.key(), row);
        }
        self.tables.acts.set(key, ActRow { undone: (!stands).then_some(position), ..act });
        Ok(())
    }

    /// Where an act that is done now belongs.
    fn notification_for(&self, act: ActKey) -> NotificationKey {
        act.notification(if act.kind.is_gathered() { self.now.day() } else { act.actor })
    }

    /// `None` once it has expired, or its post is deleted.
    fn notification_of(&self, act: &ActRow) -> Decision<Option<&NotificationRow>> {
        Ok(self.notification(act.key().notification(act.part))?.filter(|row| row.number == act.number))
    }

    fn notification(&self, key: NotificationKey) -> Decision<Option<&NotificationRow>> {
        let rows = &self.tables.notifications;
        if self.is_new_target(key.kind, key.target, key.recipient) {
            Ok(rows.peek(&key))
        } else {
            rows.get(&key)
        }
    }

    fn act(&self, key: ActKey) -> Decision<Option<&ActRow>> {
        let is_new = self.is_new_target(key.kind, key.target, key.recipient)
            || key.notice > self.previous.position
            || key.user().is_some_and(|actor| self.is_new_user(actor) || actor == key.recipient);
        if is_new { Ok(self.tables.acts.peek(&key)) } else { self.tables.acts.get(&key) }
    }

    /// Whether this transaction made the target or the recipient, who then has no rows to load.
    fn is_new_target(&self, kind: NotificationKind, target: i64, recipient: UserId) -> bool {
        kind != NotificationKind::Notice && target > self.previous.position.0 || self.is_new_user(recipient)
    }

    /// How many notices by this act's actor stand beside it, itself included. `None` unless it is a user's notice.
    fn standing_notices(&self, act: ActKey) -> Decision<Option<i64>> {
        if act.kind != NotificationKind::Notice || act.user().is_none() {
            return Ok(None);
        }
        Ok(self.tables.standing_notices.get(&ActKey { notice: Position(0), ..act })?.copied())
    }

    // Each of these is a part of an erasure or a purge, and gives how much of its room it used.

    /// Those of notifications that have been deleted.
    pub(super) fn remove_acts_of(&mut self, numbers: &[i64], room: usize) -> Result<usize> {
        let acts: Vec<ActRow> =
            self.db.records("WHERE number = ANY($1) LIMIT $2", &params![numbers, room])?;
        self.remove_acts(&acts);
        Ok(acts.len())
    }

    fn remove_acts(&mut self, acts: &[ActRow]) {
        for act in acts {
            self.tables.acts.learn(act.key(), act.clone());
            self.tables.acts.remove(&act.key());
        }
    }

    /// Gathered acts stay, undone and with no actor, since their notifications count them.
    pub(super) fn remove_acts_by(&mut self, user: UserId, room: usize) -> Result<usize> {
        let acts: Vec<ActRow> =
            self.db.records("WHERE actor = $1 ORDER BY actor, target LIMIT $2", &params![user, room])?;
        acts.iter().for_each(|act| self.tables.acts.learn(act.key(), act.clone()));
        self.forget_in_notices(&acts, |_| true)?;
        self.remove_each(&acts, |transaction, act| {
            transaction.undo(act.key())?;
            let act = transaction.tables.acts.remove(&act.key()).expect("it is loaded").clone();
            if !act.kind.is_gathered() {
                if let Some(key) = transaction.notification_of(&act)?.map(NotificationRow::key) {
                    transaction.tables.notifications.remove(&key);
                }
                return Ok(());
            }
            let nameless = ActRow { actor: -act.position.0, ..act };
            transaction.tables.acts.set(nameless.key(), nameless);
            Ok(())
        })
    }

    pub(super) fn remove_notifications_of(&mut self, user: UserId, room: usize) -> Result<usize> {
        let rows: Vec<NotificationRow> =
            self.db.records(&format!("WHERE {BY_PLACE} ORDER BY place LIMIT $2"), &params![user, room])?;
        if rows.is_empty() {
            return Ok(0);
        }
        let numbers: Vec<_> = rows.iter().map(|row| row.number.integer()).collect();
        let rest = "WHERE number = ANY($1) AND recipient = $2 LIMIT $3";
        let acts: Vec<ActRow> = self.db.records(rest, &params![&numbers[..], user, room])?;
        self.forget_in_notices(&acts, |recipient| recipient == user)?;
        self.remove_acts(&acts);
        for row in rows.iter().filter(|_| acts.len() < room) {
            self.tables.notifications.learn(row.key(), row.clone());
            self.tables.notifications.remove(&row.key());
        }
        Ok(acts.len().max(rows.len()))
    }
}

fn first_row(key: NotificationKey, number: Position, about: &About) -> NotificationRow {
    let (NotificationKey { target, kind, recipient, part }, about) = (key, about.clone());
    let (post, post_id) = about.post.unzip();
    NotificationRow {
        number,
        recipient,
        kind,
        target,
        part,
        post,
        post_id,
        comment_id: about.comment,
        label: about.label,
        own_kind: about.own_kind,
        latest: number,
        place: number,
        changed: number,
        read_to: Position(0),
        acts: 0,
        standing: 0,
        actors: 0,
        hidden: false,
    }
}
