use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Code, Id, Result, limits::AUDIENCE_USERS};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    #[default]
    Public,
    Friends,
    Only,
    Followers,
}

/// Who may see a post. Only its author is shown the lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Audience)]
pub struct AudienceSpec {
    pub to: Reach,
    /// Goes with `"to": "only"` alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Vec<Id>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub except: Option<Vec<Id>>,
}

impl AudienceSpec {
    pub fn only(&self) -> &[Id] {
        self.only.as_deref().unwrap_or_default()
    }

    pub fn except(&self) -> &[Id] {
        self.except.as_deref().unwrap_or_default()
    }

    /// Public with no exceptions: the only kind that can be reposted.
    pub fn is_open(&self) -> bool {
        self.to == Reach::Public && self.except().is_empty()
    }

    pub fn check(&self) -> Result<()> {
        let refuse = |detail: String| Err(Code::InvalidField.because(detail));
        match (self.to, &self.only) {
            (Reach::Only, None) => return refuse(r#"audience.only: "to": "only" needs this list"#.into()),
            (Reach::Public | Reach::Friends | Reach::Followers, Some(_)) => {
                return refuse(r#"audience.only: goes with "to": "only" alone"#.into());
            }
            _ => {}
        }
        for (field, list) in [("only", self.only()), ("except", self.except())] {
            if list.len() > AUDIENCE_USERS {
                return refuse(format!(
                    "audience.{field}: at most {AUDIENCE_USERS} users, not {}",
                    list.len()
                ));
            }
        }
        Ok(())
    }
}
