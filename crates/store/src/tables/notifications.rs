//! The rows that notifications are made from.

use fanline_model::{Id, NotificationKind, NotificationSettings, Position, Senders, Time, UserId};

use super::{read_ids, read_text};
use crate::record::record;

record! {
    /// One entry of a user's list, whoever may see its acts.
    NotificationRow in "notifications" by 2 {
        /// The position of its first act.
        number: Position,
        recipient: UserId,
        kind: NotificationKind,
        /// The post, comment or group; for a follow the recipient, and for a notice a hash.
        target: i64,
        /// The day for a kind that is gathered, and otherwise the actor.
        part: i64,
        post: Option<Position>,
        post_id: Option<Id>,
        comment_id: Option<Id>,
        /// The id of the group, of a quote's original, or of a notice's target.
        label: Option<Id>,
        /// A notice's kind.
        own_kind: Option<String>,
        /// The position of its latest act.
        latest: Position,
        /// The same, or zero while none stands, so that a list need not pass over it.
        place: Position,
        /// When any of its acts last changed.
        changed: Position,
        read_to: Position,
        acts: u64,
        /// The acts that are not undone, and their distinct actors.
        standing: u64,
        actors: u64,
        /// A moderator has hidden its comment.
        hidden: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NotificationKey {
    pub target: i64,
    pub kind: NotificationKind,
    pub recipient: UserId,
    pub part: i64,
}

impl NotificationRow {
    pub fn key(&self) -> NotificationKey {
        NotificationKey { target: self.target, kind: self.kind, recipient: self.recipient, part: self.part }
    }

    pub fn kind_name(&self) -> &str {
        self.own_kind.as_deref().unwrap_or(self.kind.name())
    }
}

record! {
    /// It stays when it is undone, so that doing it again is no news.
    ActRow in "acts" by 5 {
        /// A user, or a negative number of its own if there is none or they were erased.
        actor: i64,
        target: i64,
        kind: NotificationKind,
        recipient: UserId,
        /// Zero unless it is a notice.
        notice: Position,
        /// These two are its notification's.
        number: Position,
        part: i64,
        position: Position,
        created_at: Time,
        undone: Option<Position>,
        repost: Option<Position>,
        /// It is undone only because its actor is suspended.
        withheld: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ActKey {
    pub actor: i64,
    pub target: i64,
    pub kind: NotificationKind,
    pub recipient: UserId,
    pub notice: Position,
}

impl ActKey {
    pub fn new(kind: NotificationKind, actor: UserId, target: impl Into<i64>, recipient: UserId) -> ActKey {
        ActKey { actor: actor.into(), target: target.into(), kind, recipient, notice: Position(0) }
    }

    pub fn user(self) -> Option<UserId> {
        u32::try_from(self.actor).ok().map(UserId)
    }

    pub fn notification(self, part: i64) -> NotificationKey {
        NotificationKey { target: self.target, kind: self.kind, recipient: self.recipient, part }
    }
}

impl ActRow {
    pub fn key(&self) -> ActKey {
        let ActRow { actor, target, kind, recipient, notice, .. } = *self;
        ActKey { actor, target, kind, recipient, notice }
    }
}

record! {
    /// One of the application's own notifications, as it was sent. `actor` and `target` are those of its acts.
    NoticeRow in "notices" by 1 {
        number: Position,
        id: Id,
        /// `None` once it is deleted.
        fingerprint: Option<i64>,
        actor: i64,
        target: i64,
        recipients_json: String,
        data_json: Option<String>,
    }
}

impl NoticeRow {
    pub fn tombstone(number: Position, id: Id) -> NoticeRow {
        NoticeRow {
            number,
            id,
            fingerprint: None,
            actor: 0,
            target: 0,
            recipients_json: "[]".into(),
            data_json: None,
        }
    }

    pub fn recipients(&self) -> Vec<UserId> {
        read_text(&self.recipients_json)
    }

    pub fn act(&self, recipient: UserId) -> ActKey {
        let NoticeRow { actor, target, number, .. } = *self;
        ActKey { actor, target, kind: NotificationKind::Notice, recipient, notice: number }
    }
}

record! {
    /// A user's marks and settings.
    RecipientRow in "recipients" by 1 {
        owner: UserId,
        seen_to: Position,
        read_to: Position,
        senders: Senders,
        off_json: String,
        muted_posts_json: Option<String>,
    }
}

impl RecipientRow {
    pub fn new(owner: UserId) -> RecipientRow {
        RecipientRow {
            owner,
            seen_to: Position(0),
            read_to: Position(0),
            senders: Senders::default(),
            off_json: "[]".into(),
            muted_posts_json: None,
        }
    }

    pub fn settings(&self) -> NotificationSettings {
        NotificationSettings {
            off: read_text(&self.off_json),
            muted_posts: read_ids(self.muted_posts_json.as_deref()),
            from: self.senders,
        }
    }
}
