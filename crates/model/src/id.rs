//! Callers' ids, and the dense numbers that stand for users inside.

use std::{fmt, ops::Deref, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::limits::ID_BYTES;

/// Your own name for a user, post or comment: 1 to 255 bytes, with no control characters, not `.` or `..`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, min_length = 1, max_length = 255, example = "ada")]
pub struct Id(Arc<str>);

impl Id {
    /// For ids read back from the store, which were checked on the way in.
    pub fn trusted(id: impl Into<Arc<str>>) -> Id {
        Id(id.into())
    }

    /// Starts with the time, so that new ids land together in an index. Has no colon, so that it is
    /// outside every user token's namespace.
    pub fn generate(micros: i64) -> Id {
        Id(format!("{micros:014x}{:016x}", rand::random::<u64>()).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(id: String) -> Result<Id, String> {
        if id.is_empty() {
            Err("an id cannot be empty".into())
        } else if id.len() > ID_BYTES {
            Err(format!("an id is at most {ID_BYTES} bytes, and this one is {}", id.len()))
        } else if id.chars().any(char::is_control) {
            Err(format!("an id cannot hold control characters, as {id:?} does"))
        } else if id == "." || id == ".." {
            Err(format!("an id cannot be {id:?}"))
        } else {
            Ok(Id(id.into()))
        }
    }
}

impl FromStr for Id {
    type Err = String;

    fn from_str(id: &str) -> Result<Id, String> {
        id.to_owned().try_into()
    }
}

impl Deref for Id {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Users are numbered from 1 without gaps, so that a table of them is an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UserId(pub u32);

impl UserId {
    /// Stands for a user who was never mentioned: follows no one and is in no list.
    pub const STRANGER: UserId = UserId(0);
}
