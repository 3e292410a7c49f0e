//! The kinds of notification, and the bodies of the writes that concern them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Code, Id, Json, Position, Result, check_kind,
    limits::{KINDS_OFF, MUTED_POSTS, NOTICE_BYTES, NOTICE_RECIPIENTS},
    request::{comparable, fingerprint, named},
};

/// Stored as these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NotificationKind {
    Reaction = 0,
    Repost = 1,
    Quote = 2,
    Reply = 3,
    Comment = 4,
    Mention = 5,
    Follow = 6,
    FollowRequest = 7,
    FollowAccepted = 8,
    GroupRequest = 9,
    /// The application's own, which has a name of its choosing.
    Notice = 10,
}

impl NotificationKind {
    pub const ALL: [NotificationKind; 11] = {
        use NotificationKind::*;
        [
            Reaction,
            Repost,
            Quote,
            Reply,
            Comment,
            Mention,
            Follow,
            FollowRequest,
            FollowAccepted,
            GroupRequest,
            Notice,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Reaction => "reaction",
            Self::Repost => "repost",
            Self::Quote => "quote",
            Self::Reply => "reply",
            Self::Comment => "comment",
            Self::Mention => "mention",
            Self::Follow => "follow",
            Self::FollowRequest => "follow_request",
            Self::FollowAccepted => "follow_accepted",
            Self::GroupRequest => "group_request",
            Self::Notice => "notice",
        }
    }

    /// Whether one notification holds a day's acts.
    pub fn is_gathered(self) -> bool {
        matches!(self, Self::Reaction | Self::Repost | Self::Follow | Self::Notice)
    }
}

/// A position as an id. A notification goes by that of its first act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotificationId(pub Position);

impl fmt::Display for NotificationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}", self.0.0)
    }
}

impl FromStr for NotificationId {
    type Err = std::num::ParseIntError;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        i64::from_str_radix(id, 16).map(|number| NotificationId(Position(number)))
    }
}

/// A notification of the application's own.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewNotification)]
pub struct NewNotice {
    /// Makes a retry safe.
    pub id: Option<Id>,
    #[schema(min_items = 1, max_items = 1000)]
    pub to: Vec<Id>,
    pub kind: String,
    pub actor: Option<Id>,
    /// Those of one kind, target and day are gathered.
    pub target: Option<Id>,
    #[serde(default)]
    pub data: Json,
}

impl NewNotice {
    pub fn check(&self) -> Result<()> {
        if !(1..=NOTICE_RECIPIENTS).contains(&self.to.len()) {
            return Err(Code::InvalidField.because(format!("to: name 1 to {NOTICE_RECIPIENTS} users")));
        }
        if self.data.as_str().len() > NOTICE_BYTES {
            return Err(Code::TooLarge.because(format!("data: at most {NOTICE_BYTES} bytes")));
        }
        if NotificationKind::ALL
            .iter()
            .any(|kind| *kind != NotificationKind::Notice && kind.name() == self.kind)
        {
            return Err(Code::InvalidField.because(format!("kind: {} is one of Fanline's own", self.kind)));
        }
        check_kind(&self.kind).map_err(|cause| Code::InvalidField.because(format!("kind: {cause}")))
    }

    /// Tells a retry from another with the same id. It is stored.
    pub fn fingerprint(&self) -> i64 {
        let to: std::collections::BTreeSet<_> = self.to.iter().collect();
        fingerprint(&(to, &self.kind, &self.actor, &self.target, comparable(self.data.as_str())))
    }

    /// Stands for its kind and target on one day, and is above any position. It is stored.
    pub fn target_on(&self, day: i64) -> i64 {
        fingerprint(&(&self.kind, &self.target, day)) & i64::MAX | 1 << 62
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Senders {
    #[default]
    Everyone = 0,
    Following = 1,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct NotificationSettings {
    pub off: Vec<String>,
    pub muted_posts: Vec<Id>,
    pub from: Senders,
}

/// Each field that is named is replaced whole.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationSettingsEdit {
    /// Kinds to leave out.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false, max_items = 100)]
    pub off: Option<Vec<String>>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false, max_items = 1000)]
    pub muted_posts: Option<Vec<Id>>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub from: Option<Senders>,
}

impl NotificationSettingsEdit {
    pub fn check(&self) -> Result<()> {
        let refuse = |detail: String| Code::InvalidField.because(detail);
        let off = self.off.as_deref().unwrap_or_default();
        if off.len() > KINDS_OFF {
            return Err(refuse(format!("off: at most {KINDS_OFF} kinds")));
        }
        if self.muted_posts.as_ref().is_some_and(|posts| posts.len() > MUTED_POSTS) {
            return Err(refuse(format!("muted_posts: at most {MUTED_POSTS} ids")));
        }
        off.iter().try_for_each(|kind| check_kind(kind).map_err(|cause| refuse(format!("off: {cause}"))))
    }
}
