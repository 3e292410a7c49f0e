//! Many writes in one request.

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{Code, Id, NewComment, NewPost, Result, Time, limits, request::check_time};

/// Applied all or nothing, in the order of these fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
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
}

impl BatchComment {
    pub fn comment(&self) -> NewComment {
        NewComment { author: self.author.clone(), text: self.text.clone(), id: self.id.clone() }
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

impl Batch {
    pub fn size(&self) -> usize {
        let engagement = self.reactions.len() + self.comments.len();
        self.follows.len() + self.posts.len() + engagement + self.blocks.len() + self.mutes.len()
    }

    /// The size of the text and data of an item, which is counted through all lists.
    pub fn content_bytes(&self, item: usize) -> usize {
        let post = item.checked_sub(self.follows.len());
        let comment = post.and_then(|post| post.checked_sub(self.posts.len() + self.reactions.len()));
        let post = post
            .and_then(|post| self.posts.get(post))
            .map(|post| post.text().len() + post.data.as_str().len());
        post.or(comment.and_then(|comment| self.comments.get(comment)).map(|comment| comment.text.len()))
            .unwrap_or(0)
    }

    pub fn check(&self, is_import: bool) -> Result<()> {
        fn each<T>(list: &str, items: &[T], check: impl Fn(&T) -> Result<()>) -> Result<()> {
            items.iter().enumerate().try_for_each(|(at, item)| check(item).map_err(|e| e.within(list, at)))
        }
        if self.size() > if is_import { limits::IMPORT_ITEMS } else { limits::BATCH_ITEMS } {
            return Err(Code::InvalidField.because(format!("body: {}", too_many_items())));
        }
        each("posts", &self.posts, NewPost::check)?;
        each("reactions", &self.reactions, |reaction| check_time(reaction.created_at))?;
        each("comments", &self.comments, |comment| {
            comment.comment().check().and(check_time(comment.created_at))
        })?;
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
