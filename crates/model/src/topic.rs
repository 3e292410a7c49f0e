//! Topics, which need no table: a topic's number is a hash of its name.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;
use utoipa::ToSchema;

use crate::Id;

/// A leading `#` is dropped, letter case is folded and accents are composed. What is left must be an id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, min_length = 1, example = "rust")]
pub struct Topic(Id);

/// At least 2^62, and so above the number of any user, group or post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TopicId(pub i64);

impl Topic {
    pub fn name(&self) -> &Id {
        &self.0
    }

    pub fn number(&self) -> TopicId {
        TopicId::of(&self.0)
    }
}

impl TopicId {
    /// `name` is as [`Topic::name`] gave it. The result is stored, so this can never change.
    pub fn of(name: &Id) -> TopicId {
        let digest = Sha256::digest(name.as_bytes());
        let hash = i64::from_le_bytes(digest[..8].try_into().expect("a digest has 32 bytes"));
        TopicId(hash & i64::MAX | 1 << 62)
    }
}

impl TryFrom<String> for Topic {
    type Error = String;

    fn try_from(text: String) -> Result<Topic, String> {
        fold(text.trim_start_matches('#'))
            .try_into()
            .map(Topic)
            .map_err(|cause| format!("a topic is an id, and {cause}"))
    }
}

/// In one letter case, with its accents composed.
pub(crate) fn fold(text: &str) -> String {
    UniCase::new(text.nfd().collect::<String>()).to_folded_case().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_topic_have_one_name_and_one_stored_number() {
        let topic = |text: &str| Topic::try_from(text.to_owned());
        assert_eq!(topic("#RUST").unwrap().name().as_str(), "rust");
        assert_eq!(topic("Straße"), topic("STRASSE"));
        assert_eq!(topic("Rust").unwrap().number(), TopicId(6893570586759733074));
        assert_eq!(topic("CAFE\u{301}").unwrap().name().as_str(), "caf\u{e9}");
        assert!(topic("#").is_err());
    }
}
