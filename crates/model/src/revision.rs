//! What a thing was before a change that could take posts into or out of feeds. Undoing revisions gives the rules as
//! they stood at any time since, which is how a sync knows what a client may be holding. They are stored with postcard.

use serde::{Deserialize, Serialize};

use crate::{
    Change, Edge, EdgeKind, End, Filing, Flags, GroupId, Id, Key, ListId, Position, UserId, Visibility,
};

/// What revisions are filed under. Its number is stored, so none of these rules can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject(pub i64);

impl Subject {
    /// Has the groups that were deleted before all of their posts had been filed under their topics.
    pub const DELETED_WHILE_REFILING: Subject = Subject(-(1 << 33));

    /// Has its earlier versions.
    pub fn post(post: Position) -> Subject {
        Subject(post.0)
    }

    /// Has the posts that left the author's own source.
    pub fn posts_of(author: UserId) -> Subject {
        Subject(author.into())
    }

    /// Has the posts that left it.
    pub fn filing(filing: Filing) -> Subject {
        Subject(filing.0)
    }

    /// Has the user's own edges, and the blocks and friendships that others made or ended.
    pub fn reader(user: UserId) -> Subject {
        Subject(-i64::from(user))
    }

    pub fn as_reader(self) -> Option<UserId> {
        u32::try_from(-self.0).ok().map(UserId)
    }

    pub fn settings(user: UserId) -> Subject {
        Subject(-(1 << 32) - i64::from(user))
    }

    pub fn visibility(group: GroupId) -> Subject {
        Subject(-group.0)
    }

    pub fn list(list: ListId) -> Subject {
        Subject(list.0)
    }

    /// Has its acts.
    pub fn notification(number: Position) -> Subject {
        Subject(number.0)
    }

    pub fn owner_of(edge: Edge) -> Subject {
        match edge.kind.rule().ends[0] {
            End::List => Subject::list(ListId(edge.owner)),
            _ => Subject::reader(edge.owning_user()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Revision {
    /// The post left the source, or its place in it.
    Departure(Position),
    Post(Box<PostVersion>),
    User {
        user: UserId,
        history_days: u32,
        private: bool,
        erased: bool,
    },
    Group(GroupId, Visibility),
    Edge {
        edge: Edge,
        /// `None` if it did not exist.
        flags: Option<Flags>,
        /// It is a follow, and the other user follows back.
        is_mutual: bool,
    },
    /// The post was edited, and its version stayed the same.
    Content,
    /// An act of a notification was undone, or done again.
    Act {
        position: Position,
        actor: Option<UserId>,
        repost: Option<Position>,
        stood: bool,
    },
    /// The same as `Post`, for one that a moderator had hidden.
    HiddenPost(Box<PostVersion>),
    Suspension {
        user: UserId,
        suspended: bool,
    },
}

/// All that decides which feeds have a post. It holds no text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostVersion {
    pub key: Key,
    pub id: Id,
    pub author: UserId,
    pub repost_of: Option<Position>,
    pub has_text: bool,
    pub kind: String,
    pub audience_json: Option<String>,
    pub group: Option<GroupId>,
    pub topics: Vec<Id>,
    /// Its audience is long, and is that of the next version. `audience_json` then has an empty one.
    pub has_next_audience: bool,
}

impl Change {
    /// Names every subject that this change may have revised.
    pub fn each_subject(&self, mut revised: impl FnMut(Subject)) {
        match *self {
            Change::UserChanged { user, .. } | Change::SuspensionChanged { user, .. } => {
                revised(Subject::settings(user))
            }
            Change::GroupChanged { group, refiling, .. } => {
                revised(Subject::visibility(group));
                if refiling {
                    revised(Subject::DELETED_WHILE_REFILING);
                }
            }
            Change::ActRevised { notification } => revised(Subject::notification(notification)),
            Change::Edited { post } => revised(Subject::post(post)),
            Change::Redated { from: key, author, .. } | Change::Deleted { key, author, .. } => {
                revised(Subject::post(key.position));
                revised(Subject::posts_of(author));
            }
            Change::Refiled { ref removed, .. } => {
                removed.iter().copied().map(Subject::filing).for_each(revised)
            }
            Change::EdgeSet { edge, .. } | Change::EdgeRemoved { edge } if edge.kind.shapes_feeds() => {
                revised(Subject::owner_of(edge));
                if matches!(edge.kind, EdgeKind::Follow | EdgeKind::Block) {
                    revised(Subject::reader(edge.other_user()));
                }
            }
            _ => {}
        }
    }
}
