//! Many writes in one request.

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{
    Code, Error, GroupEdit, Id, Joining, Json, ListEdit, NewComment, NewPost, NewReport, Posting,
    ProfileEdit, Result, Role, Time, Topic, Visibility, limits, request::check_time,
};

/// Applied all or nothing, in the order of these fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<BatchUser>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<BatchGroup>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<BatchMember>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<BatchFollow>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub posts: Vec<NewPost>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub reactions: Vec<BatchReaction>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<BatchComment>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<BatchBlock>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub mutes: Vec<BatchMute>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<BatchTopic>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub lists: Vec<BatchList>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub list_members: Vec<BatchListMember>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub bookmarks: Vec<BatchBookmark>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub comment_reactions: Vec<BatchCommentReaction>,
    /// Posts that users want less of.
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub less: Vec<BatchBookmark>,
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub muted_words: Vec<BatchMutedWord>,
    /// Each is stored as open.
    #[serde(default, deserialize_with = "bounded", skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<NewReport>,
}

/// Fills in the fields that the user has not got. It never replaces a value, makes a private user public, or ends a suspension.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchUser {
    pub id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub data: Json,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub server_data: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1)]
    pub history_days: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_follows: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspended: Option<bool>,
}

impl BatchUser {
    pub fn new(id: Id) -> BatchUser {
        let (data, server_data) = Default::default();
        BatchUser {
            id,
            name: None,
            data,
            server_data,
            private: None,
            history_days: None,
            public_follows: None,
            suspended: None,
        }
    }

    /// Names only the fields that differ from a new user's.
    pub fn edit(&self) -> ProfileEdit {
        let filled = |data: &Json| (!data.is_null()).then(|| data.clone());
        ProfileEdit {
            name: self.name.clone().map(Some),
            data: filled(&self.data),
            server_data: filled(&self.server_data),
            private: self.private.filter(|private| *private),
            history_days: self.history_days.map(Some),
            public_follows: self.public_follows.map(Some),
            suspended: self.suspended.filter(|suspended| *suspended),
            ..ProfileEdit::default()
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchFollow {
    pub follower: Id,
    pub followee: Id,
    /// `false` leaves the followee's reposts out of the follower's feed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reposts: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchReaction {
    pub post: Id,
    pub user: Id,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchComment {
    pub post: Id,
    pub author: Id,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<Id>,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub data: Json,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Id>,
    /// It is stored as one that a moderator has hidden.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

impl BatchComment {
    pub fn new(post: Id, author: Id, text: String) -> BatchComment {
        let (data, mentions) = (Json::default(), Vec::new());
        BatchComment {
            post,
            author,
            text,
            id: None,
            created_at: None,
            reply_to: None,
            data,
            mentions,
            hidden: false,
        }
    }

    pub fn comment(&self) -> NewComment {
        let BatchComment { author, text, id, reply_to, data, mentions, .. } = self.clone();
        NewComment { author, text, id, reply_to, data, mentions }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchBlock {
    pub blocker: Id,
    pub blocked: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchMute {
    pub muter: Id,
    pub muted: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchGroup {
    pub id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub data: Json,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub server_data: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visibility: Option<Visibility>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub join: Option<Joining>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub posting: Option<Posting>,
}

impl BatchGroup {
    pub fn edit(&self) -> GroupEdit {
        let BatchGroup { name, data, server_data, visibility, join, posting, .. } = self.clone();
        GroupEdit {
            name: Some(name),
            data: Some(data),
            server_data: Some(server_data),
            visibility,
            join,
            posting,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchMember {
    pub group: Id,
    pub user: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchTopic {
    pub user: Id,
    pub topic: Topic,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchList {
    pub owner: Id,
    pub id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exclusive: Option<bool>,
}

impl BatchList {
    pub fn edit(&self) -> ListEdit {
        ListEdit { name: Some(self.name.clone()), exclusive: self.exclusive }
    }
}

/// Names one of `user`, `topic` and `group`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchListMember {
    pub owner: Id,
    pub list: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Topic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Id>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchBookmark {
    pub user: Id,
    pub post: Id,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchCommentReaction {
    pub comment: Id,
    pub user: Id,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchMutedWord {
    pub user: Id,
    pub word: Topic,
    /// A word whose time has passed is skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl Batch {
    pub fn size(&self) -> usize {
        self.list_sizes().iter().sum()
    }

    fn list_sizes(&self) -> [usize; 17] {
        [
            self.users.len(),
            self.groups.len(),
            self.members.len(),
            self.follows.len(),
            self.posts.len(),
            self.reactions.len(),
            self.comments.len(),
            self.blocks.len(),
            self.mutes.len(),
            self.topics.len(),
            self.lists.len(),
            self.list_members.len(),
            self.bookmarks.len(),
            self.comment_reactions.len(),
            self.less.len(),
            self.muted_words.len(),
            self.reports.len(),
        ]
    }

    /// The size of the text and data of an item, which is counted through all lists.
    pub fn content_bytes(&self, item: usize) -> usize {
        let [users, groups, members, follows, posts, reactions, ..] = self.list_sizes();
        let group = item.checked_sub(users);
        let post = item.checked_sub(users + groups + members + follows);
        let comment = post.and_then(|post| post.checked_sub(posts + reactions));
        let size = |text: &str, data: &Json, more: &str| text.len() + data.as_str().len() + more.len();
        if let Some(user) = self.users.get(item) {
            size("", &user.data, user.server_data.as_str())
        } else if let Some(group) = group.and_then(|group| self.groups.get(group)) {
            size("", &group.data, group.server_data.as_str())
        } else if let Some(post) = post.and_then(|post| self.posts.get(post)) {
            size(post.text(), &post.data, post.server_data.as_str())
        } else {
            let comment = comment.and_then(|comment| self.comments.get(comment));
            comment.map_or(0, |comment| size(&comment.text, &comment.data, ""))
        }
    }

    pub fn check(&self, is_import: bool) -> Result<()> {
        fn each<T>(list: &str, items: &[T], check: impl Fn(&T) -> Result<()>) -> Result<()> {
            items.iter().enumerate().try_for_each(|(at, item)| check(item).map_err(|e| e.within(list, at)))
        }
        if self.size() > if is_import { limits::IMPORT_ITEMS } else { limits::BATCH_ITEMS } {
            return Err(Code::InvalidField.because(format!("body: {}", too_many_items())));
        }
        each("users", &self.users, |user| user.edit().check())?;
        each("groups", &self.groups, |group| group.edit().check())?;
        each("members", &self.members, |member| check_time(member.created_at))?;
        each("lists", &self.lists, |list| list.edit().check())?;
        each("comment_reactions", &self.comment_reactions, |reaction| check_time(reaction.created_at))?;
        each("posts", &self.posts, NewPost::check)?;
        each("reactions", &self.reactions, |reaction| check_time(reaction.created_at))?;
        each("comments", &self.comments, |comment| {
            comment.comment().check().and(check_time(comment.created_at))
        })?;
        each("reports", &self.reports, |report| report.check().map(drop))?;
        each("blocks", &self.blocks, |block| check_time(block.created_at))?;
        each("mutes", &self.mutes, |mute| check_time(mute.created_at))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BatchCounts {
    pub added: u64,
    /// Already there, or deleted.
    pub skipped: u64,
    /// Those of the skipped that were deleted, or are of a post that was.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub deleted: u64,
}

impl BatchCounts {
    fn are_zero(&self) -> bool {
        *self == BatchCounts::default()
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BatchReport {
    pub follows: BatchCounts,
    pub posts: BatchCounts,
    pub reactions: BatchCounts,
    pub comments: BatchCounts,
    pub blocks: BatchCounts,
    pub mutes: BatchCounts,
    /// This and those below are left out if the batch had none.
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub users: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub groups: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub members: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub topics: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub lists: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub list_members: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub bookmarks: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub comment_reactions: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub less: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub muted_words: BatchCounts,
    #[serde(default, skip_serializing_if = "BatchCounts::are_zero")]
    pub reports: BatchCounts,
    /// The items that `leave_out` let the batch go on without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
}

/// The items that are listed in the answer, where they would otherwise refuse the whole batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum LeaveOut {
    /// Those whose `reply_to` or `repost_of` names something that is not stored.
    Orphans,
    /// Any that is refused for what is stored, or for the server's settings.
    Refused,
}

impl LeaveOut {
    pub fn covers(self, refusal: &Error) -> bool {
        match self {
            LeaveOut::Orphans => is_orphan(refusal.code.name(), &refusal.detail),
            LeaveOut::Refused => refusal.is_refusal(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    pub list: String,
    /// Its place in that list, from 0.
    pub index: usize,
    /// As in the error that it would have caused.
    pub code: String,
    pub detail: String,
}

impl LeftOut {
    /// Whether it may be accepted once its parent or original is stored.
    pub fn is_orphan(&self) -> bool {
        is_orphan(&self.code, &self.detail)
    }
}

fn is_orphan(code: &str, detail: &str) -> bool {
    code == Code::NotFound.name() && ["reply_to:", "repost_of:"].iter().any(|field| detail.starts_with(field))
}

fn too_many_items() -> String {
    format!(
        "a batch holds at most {} items in all, or {} with import=true",
        limits::BATCH_ITEMS,
        limits::IMPORT_ITEMS
    )
}

/// Stops at the limit, before a body of tiny items has become many times its size in memory.
fn bounded<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    struct Items<T>(Vec<T>);

    impl<'de, T: Deserialize<'de>> serde::de::Visitor<'de> for Items<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(mut self, mut items: A) -> Result<Vec<T>, A::Error> {
            while let Some(item) = items.next_element()? {
                if self.0.len() == limits::IMPORT_ITEMS {
                    return Err(serde::de::Error::custom(too_many_items()));
                }
                self.0.push(item);
            }
            Ok(self.0)
        }
    }

    deserializer.deserialize_seq(Items(Vec::new()))
}
