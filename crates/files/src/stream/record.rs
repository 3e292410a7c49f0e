//! Stream's records, as its JSON Schemas for feeds describe them (github.com/GetStream/protocol).

use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{excerpt, json};

/// Those that Fanline has a place for, in the order in which they need each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    User,
    Feed,
    Follow,
    Activity,
    Comment,
    Reaction,
    Bookmark,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    r#type: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    instruction: Option<IgnoredAny>,
}

/// The fields of all types. One that is absent or null is empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: OrEmpty<String>,
    pub r#type: OrEmpty<String>,
    pub user_id: OrEmpty<String>,
    pub name: OrEmpty<String>,
    pub text: OrEmpty<String>,
    pub status: OrEmpty<String>,
    pub visibility: OrEmpty<String>,
    pub created_at: OrEmpty<String>,
    pub deleted_at: OrEmpty<String>,
    pub deactivated_at: OrEmpty<String>,
    pub expires_at: OrEmpty<String>,

    pub fid: OrEmpty<String>,
    #[serde(alias = "feeds", alias = "feed_ids")]
    pub fids: OrEmpty<Vec<String>>,
    pub source_fid: OrEmpty<String>,
    pub target_fid: OrEmpty<String>,
    pub created_by_id: OrEmpty<String>,
    pub parent_id: OrEmpty<String>,
    pub object_id: OrEmpty<String>,
    pub object_type: OrEmpty<String>,
    pub activity_id: OrEmpty<String>,
    pub comment_id: OrEmpty<String>,
    pub mentioned_user_ids: OrEmpty<Vec<String>>,
    pub interest_tags: OrEmpty<Vec<String>>,
    pub blocked_user_ids: OrEmpty<Vec<String>>,
    pub blocked_by_user_ids: OrEmpty<Vec<String>>,
    pub user_mutes: OrEmpty<Vec<String>>,

    // These are kept in `data`.
    pub custom: Option<Box<RawValue>>,
    pub image: Option<Box<RawValue>>,
    pub description: Option<Box<RawValue>>,
    pub attachments: Option<Box<RawValue>>,
    pub location: Option<Box<RawValue>>,
    pub filter_tags: Option<Box<RawValue>>,
    pub poll_id: Option<Box<RawValue>>,
    pub collection_refs: Option<Box<RawValue>>,
}

#[derive(Default)]
pub struct OrEmpty<T>(T);

impl<'de, T: Default + Deserialize<'de>> Deserialize<'de> for OrEmpty<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(OrEmpty(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

impl<T> std::ops::Deref for OrEmpty<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The name of a line's type, and its record if Fanline has a place for that. `ignored` may name further types.
pub fn parse(line: &str, ignored: &[String]) -> Result<(String, Option<(Type, Record)>), String> {
    let (name, data) = match json::parse(line)? {
        Envelope { r#type: Some(name), data: Some(data), .. } => (name, data),
        Envelope { instruction: Some(_), .. } => {
            return Err("this is an import file of Feeds v2, and not an export of v3; \
                        import its follows, activities and reactions as separate files, with --map"
                .into());
        }
        _ => return Err("expected a record of Stream's, with the keys type and data".into()),
    };
    let kind = match name.as_str() {
        "user" => Type::User,
        "feed" => Type::Feed,
        "follow" => Type::Follow,
        "activity" => Type::Activity,
        "comment" => Type::Comment,
        "reaction" => Type::Reaction,
        "bookmark" => Type::Bookmark,
        "feed_group" | "feed_view" | "collection" | "poll" | "poll_vote" | "user_interest" => {
            return Ok((name, None));
        }
        _ if ignored.contains(&name) => return Ok((name, None)),
        _ => {
            return Err(format!(
                "the type {} is unknown; name it with --ignore to leave it out",
                excerpt(&name)
            ));
        }
    };
    Ok((name, Some((kind, json::parse(data.get())?))))
}
