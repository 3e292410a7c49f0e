//! What back ends are told. Events are stored with postcard, by index, so a new type goes at the end.

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Id, UserId};

macro_rules! event_types {
    ($($variant:ident $name:literal [$($field:ident),*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum EventType { $($variant),* }

        impl EventType {
            pub const ALL: &[EventType] = &[$(EventType::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(EventType::$variant => $name),* }
            }

            /// What each of an event's ids is called.
            pub fn fields(self) -> &'static [&'static str] {
                match self { $(EventType::$variant => &[$(stringify!($field)),*]),* }
            }
        }
    };
}

event_types! {
    UserCreated            "user.created"             [user];
    UserUpdated            "user.updated"             [user];
    UserErased             "user.erased"              [user];
    TokensEnded            "user.tokens_ended"        [user];
    PostCreated            "post.created"             [post, author, group, repost_of];
    PostUpdated            "post.updated"             [post, author];
    PostDeleted            "post.deleted"             [post, author];
    CommentCreated         "comment.created"          [comment, post, author, reply_to];
    CommentUpdated         "comment.updated"          [comment, post, author];
    CommentDeleted         "comment.deleted"          [comment, post, author];
    ReactionAdded          "reaction.added"           [post, user, kind];
    ReactionRemoved        "reaction.removed"         [post, user, kind];
    CommentReactionAdded   "comment_reaction.added"   [comment, user, kind];
    CommentReactionRemoved "comment_reaction.removed" [comment, user, kind];
    FollowAdded            "follow.added"             [follower, followee];
    FollowUpdated          "follow.updated"           [follower, followee];
    FollowRemoved          "follow.removed"           [follower, followee];
    FollowRequested        "follow.requested"         [follower, followee];
    FollowRequestRemoved   "follow.request_removed"   [follower, followee];
    BlockAdded             "block.added"              [blocker, blocked];
    BlockRemoved           "block.removed"            [blocker, blocked];
    MuteAdded              "mute.added"               [muter, muted];
    MuteRemoved            "mute.removed"             [muter, muted];
    GroupCreated           "group.created"            [group];
    GroupUpdated           "group.updated"            [group];
    GroupDeleted           "group.deleted"            [group];
    MemberAdded            "member.added"             [user, group];
    MemberUpdated          "member.updated"           [user, group];
    MemberRemoved          "member.removed"           [user, group];
    MemberRequested        "member.requested"         [user, group];
    MemberRequestRemoved   "member.request_removed"   [user, group];
    TopicFollowed          "topic.followed"           [user, topic];
    TopicUnfollowed        "topic.unfollowed"         [user, topic];
    ListUpdated            "list.updated"             [owner, list];
    ListDeleted            "list.deleted"             [owner, list];
    BookmarkAdded          "bookmark.added"           [user, post];
    BookmarkRemoved        "bookmark.removed"         [user, post];
    NotificationCreated    "notification.created"     [user, notification, act];
    DumpLoaded             "dump.loaded"              [];
    LessAdded              "less.added"               [user, post];
    LessRemoved            "less.removed"             [user, post];
    UserSuspended          "user.suspended"           [user];
    UserUnsuspended        "user.unsuspended"         [user];
    PostHidden             "post.hidden"              [post, author];
    PostRestored           "post.restored"            [post, author];
    CommentHidden          "comment.hidden"           [comment, post, author];
    CommentRestored        "comment.restored"         [comment, post, author];
    MutedWordsUpdated      "muted_words.updated"      [user];
    ReportCreated          "report.created"           [report, reporter, post, comment, user];
    ReportUpdated          "report.updated"           [report];
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventType,
    /// One for each of the type's fields.
    pub ids: Vec<Named>,
}

/// A user goes by number, since a write seldom has the name at hand. Names are never removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Named {
    User(UserId),
    Id(#[serde(deserialize_with = "stored_id")] Id),
    Nothing,
}

/// A kind of reaction need not be a valid id.
fn stored_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
    String::deserialize(deserializer).map(Id::trusted)
}

impl From<UserId> for Named {
    fn from(user: UserId) -> Named {
        Named::User(user)
    }
}

impl From<&Id> for Named {
    fn from(id: &Id) -> Named {
        Named::Id(id.clone())
    }
}

impl From<Option<&Id>> for Named {
    fn from(id: Option<&Id>) -> Named {
        id.map_or(Named::Nothing, Named::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_stored_as_this_format_stores_it() {
        let ids = vec![UserId(1).into(), (&Id::trusted(".")).into(), Named::Nothing];
        let event = Event { kind: EventType::NotificationCreated, ids };
        let bytes = [37, 3, 0, 1, 1, 1, b'.', 2];
        assert_eq!(postcard::to_stdvec(&event).unwrap(), bytes);
        assert_eq!(postcard::from_bytes(&bytes), Ok(event));
    }
}
