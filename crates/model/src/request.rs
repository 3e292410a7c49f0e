//! The bodies of writes, with the checks that need no stored data.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{AudienceSpec, Code, DeliveryMode, Id, Json, Result, Time, limits};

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
        }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("post")
    }

    pub fn check(&self) -> Result<()> {
        check_kind(self.kind()).map_err(|cause| Code::InvalidField.because(format!("kind: {cause}")))?;
        check_content(self.text(), self.data.as_str())?;
        check_time(self.created_at)?;
        self.audience.as_ref().map_or(Ok(()), AudienceSpec::check)
    }

    /// Tells a retry from another post with the same id, whatever the order of keys in `data`.
    pub fn fingerprint(&self) -> i64 {
        let data: serde_json::Value = serde_json::from_str(self.data.as_str()).unwrap_or_default();
        let placing = (self.created_at.map(|time| time.0), &self.audience, &self.repost_of);
        // Parsing rounds these.
        let digits = self.data.as_str().split(|character: char| !character.is_ascii_digit());
        let mut long_numbers: Vec<_> = digits.filter(|digits| digits.len() > 15).collect();
        long_numbers.sort_unstable();
        fingerprint(&(&self.author, self.text(), self.kind(), data, long_numbers, placing))
    }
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
}

impl PostEdit {
    pub fn changes_content(&self) -> bool {
        self.text.is_some() || self.data.is_some() || self.audience.is_some()
    }

    /// Checks the post as it would be, given its present text and data.
    pub fn check(&self, text: &str, data: &str) -> Result<()> {
        if !self.changes_content() && self.created_at.is_none() {
            return Err(
                Code::InvalidField.because("body: name at least one of text, data, audience and created_at")
            );
        }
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
}

impl ProfileEdit {
    pub fn check(&self) -> Result<()> {
        if self.name.iter().flatten().any(|name| name.len() > limits::NAME_BYTES) {
            return Err(Code::InvalidField.because(format!("name: at most {} bytes", limits::NAME_BYTES)));
        }
        if self.history_days == Some(Some(0)) {
            return Err(Code::InvalidField.because("history_days: at least 1, or null to show all posts"));
        }
        self.data.as_ref().map_or(Ok(()), |data| check_content("", data.as_str()))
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
}

impl NewComment {
    pub fn check(&self) -> Result<()> {
        if self.text.is_empty() {
            return Err(Code::InvalidField.because("text: a comment cannot be empty"));
        }
        check_content(&self.text, "null")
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

pub(crate) fn check_time(time: Option<Time>) -> Result<()> {
    match time {
        Some(time) if time > Time::now().plus(CLOCK_SKEW) => {
            Err(Code::InvalidField
                .because(format!("created_at: {time} is more than 5 minutes in the future")))
        }
        _ => Ok(()),
    }
}

fn fingerprint(content: &impl Serialize) -> i64 {
    let digest = Sha256::digest(serde_json::to_vec(content).expect("the content is plain JSON"));
    i64::from_le_bytes(digest[..8].try_into().expect("a digest has 32 bytes"))
}

/// Tells a field that is named, even as `null`, from one that is left out.
fn named<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
