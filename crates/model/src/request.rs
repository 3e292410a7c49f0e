//! The bodies of writes, with the checks that need no stored data.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{AudienceSpec, Code, DeliveryMode, Id, Json, Result, Time, Topic, limits};

const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPost {
    pub author: Id,
    /// Makes a retry safe. With a user token it must begin `SUB:`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// `post` by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub data: Json,
    /// Needs the key. Up to 5 minutes ahead is taken as now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audience: Option<AudienceSpec>,
    /// A repost of this post or, with `text`, a quote of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repost_of: Option<Id>,
    /// The post then belongs to this group, and not to its author's followers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Id>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 20)]
    pub topics: Vec<Topic>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 50)]
    pub mentions: Vec<Id>,
    /// Needs the key.
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub server_data: Json,
    /// Needs the key. The post is stored as one that a moderator has hidden.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

impl NewPost {
    pub fn by(author: Id) -> NewPost {
        let data = Json::default();
        NewPost {
            author,
            id: None,
            text: None,
            kind: None,
            data,
            created_at: None,
            audience: None,
            repost_of: None,
            group: None,
            topics: Vec::new(),
            mentions: Vec::new(),
            server_data: Json::default(),
            hidden: false,
        }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("post")
    }

    /// With text it would be a quote.
    pub fn is_repost(&self) -> bool {
        self.repost_of.is_some() && self.text().is_empty()
    }

    pub fn check(&self) -> Result<()> {
        check_post_kind(self.kind())?;
        check_content(self.text(), self.data.as_str())?;
        check_data("server_data", Some(&self.server_data))?;
        check_time(self.created_at)?;
        check_tags(&self.topics, &self.mentions, self.is_repost())?;
        if self.is_repost() && self.group.is_some() {
            return Err(Code::InvalidField.because("group: a plain repost cannot be in one; a quote can"));
        }
        self.audience.as_ref().map_or(Ok(()), AudienceSpec::check)
    }

    /// Tells a retry from another post with the same id, whatever the order of keys in `data`. It is stored.
    pub fn fingerprint(&self) -> i64 {
        let (data, long_numbers) = comparable(self.data.as_str());
        let placing = (self.created_at.map(|time| time.0), &self.audience, &self.repost_of);
        let base = fingerprint(&(&self.author, self.text(), self.kind(), data, long_numbers, placing));
        match self.group.is_none()
            && self.topics.is_empty()
            && self.mentions.is_empty()
            && self.server_data.is_null()
        {
            true => base,
            false => fingerprint(&(
                base,
                &self.group,
                &self.topics,
                &self.mentions,
                comparable(self.server_data.as_str()),
            )),
        }
    }
}

/// JSON with its keys in order, and the numbers that parsing rounds.
pub(crate) fn comparable(json: &str) -> (serde_json::Value, Vec<&str>) {
    let digits = json.split(|character: char| !character.is_ascii_digit());
    let mut long_numbers: Vec<_> = digits.filter(|digits| digits.len() > 15).collect();
    long_numbers.sort_unstable();
    (serde_json::from_str(json).unwrap_or_default(), long_numbers)
}

/// Each field that is named is replaced whole.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PostEdit {
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub text: Option<String>,
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub data: Option<Json>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub audience: Option<AudienceSpec>,
    /// Needs the key. It moves the post in feeds, and cannot be after the post was stored.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub created_at: Option<Time>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub kind: Option<String>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub topics: Option<Vec<Topic>>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub mentions: Option<Vec<Id>>,
    /// Needs the key. It does not set `edited_at`.
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub server_data: Option<Json>,
    /// Needs the key. Others then see the post as deleted, until `false` brings it back.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub hidden: Option<bool>,
}

impl PostEdit {
    pub fn changes_content(&self) -> bool {
        let changes_tags = self.kind.is_some() || self.topics.is_some() || self.mentions.is_some();
        self.text.is_some() || self.data.is_some() || self.audience.is_some() || changes_tags
    }

    /// Checks the post as it would be, given its present text and data.
    pub fn check(&self, text: &str, data: &str, is_repost: bool) -> Result<()> {
        if !self.changes_content()
            && self.created_at.is_none()
            && self.server_data.is_none()
            && self.hidden.is_none()
        {
            let fields = "text, data, audience, created_at, kind, topics, mentions, server_data and hidden";
            return Err(Code::InvalidField.because(format!("body: name at least one of {fields}")));
        }
        self.kind.as_deref().map_or(Ok(()), check_post_kind)?;
        check_data("server_data", self.server_data.as_ref())?;
        check_tags(
            self.topics.as_deref().unwrap_or_default(),
            self.mentions.as_deref().unwrap_or_default(),
            is_repost,
        )?;
        check_content(self.text.as_deref().unwrap_or(text), self.data.as_ref().map_or(data, Json::as_str))?;
        self.audience.as_ref().map_or(Ok(()), AudienceSpec::check)
    }
}

/// Changes the fields that it names; `null` clears one.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileEdit {
    #[serde(default, deserialize_with = "named")]
    pub name: Option<Option<String>>,
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub data: Option<Json>,
    /// Needs the key.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub delivery: Option<DeliveryMode>,
    /// Hides this user's older posts from everyone else.
    #[serde(default, deserialize_with = "named")]
    #[schema(minimum = 1)]
    pub history_days: Option<Option<u32>>,
    /// Only followers then see their posts, and a follow must be accepted.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub private: Option<bool>,
    /// Needs the key.
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub server_data: Option<Json>,
    /// Needs the key. Whether others may list their followers and follows; null leaves it to `--public-follows`.
    #[serde(default, deserialize_with = "named")]
    pub public_follows: Option<Option<bool>>,
    /// Needs the key. Others then see the user as deleted and their tokens are refused, until `false` brings all back.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub suspended: Option<bool>,
}

impl ProfileEdit {
    pub fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        check_data("server_data", self.server_data.as_ref())?;
        if self.history_days == Some(Some(0)) {
            return Err(Code::InvalidField.because("history_days: at least 1, or null to show all posts"));
        }
        check_data("data", self.data.as_ref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewComment {
    pub author: Id,
    pub text: String,
    /// Makes a retry safe. With a user token it must begin `SUB:`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
    /// A comment of the same post.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<Id>,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub data: Json,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 50)]
    pub mentions: Vec<Id>,
}

impl NewComment {
    pub fn check(&self) -> Result<()> {
        check_comment(&self.text, self.data.as_str(), &self.mentions)
    }

    /// Of what an edit can change. It is stored with the first edit, so that a retry is still known for one.
    pub fn fingerprint(text: &str, data: &str, mentions: &[Id]) -> i64 {
        fingerprint(&(text, comparable(data), mentions))
    }
}

/// Each field that is named is replaced whole.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CommentEdit {
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub text: Option<String>,
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub data: Option<Json>,
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub mentions: Option<Vec<Id>>,
    /// Needs the key. Others then see the comment as deleted, until `false` brings it back.
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub hidden: Option<bool>,
}

impl CommentEdit {
    pub fn changes_content(&self) -> bool {
        self.text.is_some() || self.data.is_some() || self.mentions.is_some()
    }

    /// Checks the comment as it would be, given its present text and data.
    pub fn check(&self, text: &str, data: &str) -> Result<()> {
        if !self.changes_content() && self.hidden.is_none() {
            return Err(
                Code::InvalidField.because("body: name at least one of text, data, mentions and hidden")
            );
        }
        let (text, data) =
            (self.text.as_deref().unwrap_or(text), self.data.as_ref().map_or(data, Json::as_str));
        check_comment(text, data, self.mentions.as_deref().unwrap_or_default())
    }
}

fn check_comment(text: &str, data: &str, mentions: &[Id]) -> Result<()> {
    if text.is_empty() {
        return Err(Code::InvalidField.because("text: a comment cannot be empty"));
    }
    check_content(text, data).and(check_tags(&[], mentions, false))
}

fn check_tags(topics: &[Topic], mentions: &[Id], is_repost: bool) -> Result<()> {
    for (field, count, most) in
        [("topics", topics.len(), limits::TOPICS_OF_A_POST), ("mentions", mentions.len(), limits::MENTIONS)]
    {
        if count > most {
            return Err(Code::InvalidField.because(format!("{field}: at most {most}, not {count}")));
        }
        if count > 0 && is_repost {
            return Err(Code::InvalidField.because(format!("{field}: a plain repost has none; a quote can")));
        }
    }
    Ok(())
}

fn check_post_kind(kind: &str) -> Result<()> {
    check_kind(kind).map_err(|cause| Code::InvalidField.because(format!("kind: {cause}")))
}

pub(crate) fn check_name(name: &Option<Option<String>>) -> Result<()> {
    match name.iter().flatten().any(|name| name.len() > limits::NAME_BYTES) {
        true => Err(Code::InvalidField.because(format!("name: at most {} bytes", limits::NAME_BYTES))),
        false => Ok(()),
    }
}

pub(crate) fn check_data(field: &str, data: Option<&Json>) -> Result<()> {
    let (size, most) = (data.map_or(0, |data| data.as_str().len()), limits::CONTENT_BYTES);
    match size <= most {
        true => Ok(()),
        false => Err(Code::TooLarge.because(format!("{field}: it is {size} bytes; the limit is {most}"))),
    }
}

/// Kinds of post and of reaction are listed with commas in queries and flags.
pub fn check_kind(kind: &str) -> Result<(), String> {
    if kind.is_empty() || kind.len() > limits::KIND_BYTES {
        Err(format!("a kind is 1 to {} bytes", limits::KIND_BYTES))
    } else if kind.chars().any(|character| character == ',' || character.is_control()) {
        Err(format!("a kind cannot hold commas or control characters, as {kind:?} does"))
    } else {
        Ok(())
    }
}

fn check_content(text: &str, data: &str) -> Result<()> {
    let data_bytes = if data == "null" { 0 } else { data.len() };
    let (size, most) = (text.len() + data_bytes, limits::CONTENT_BYTES);
    if size <= most {
        return Ok(());
    }
    let field = if text.len() > data_bytes { "text" } else { "data" };
    Err(Code::TooLarge
        .because(format!("{field}: text and data together are {size} bytes; the limit is {most}")))
}

pub fn check_time(time: Option<Time>) -> Result<()> {
    match time {
        Some(time) if time > Time::now().plus(CLOCK_SKEW) => {
            Err(Code::InvalidField
                .because(format!("created_at: {time} is more than 5 minutes in the future")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn fingerprint(content: &impl Serialize) -> i64 {
    let digest = Sha256::digest(serde_json::to_vec(content).expect("the content is plain JSON"));
    i64::from_le_bytes(digest[..8].try_into().expect("a digest has 32 bytes"))
}

/// Tells a field that is named, even as `null`, from one that is left out.
pub(crate) fn named<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
