//! Groups, their members, and users' lists.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Flags, Json, Result,
    request::{check_data, check_name, named},
};

/// The position at which it was made, so a new group under an old id has nothing of the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GroupId(pub i64);

/// Likewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ListId(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    #[default]
    Private = 0,
    Public = 1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Joining {
    #[default]
    Invite = 0,
    Request = 1,
    Open = 2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Posting {
    #[default]
    Members = 0,
    Moderators = 1,
}

/// Each may do all that the one before may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Member,
    Moderator,
    Owner,
}

impl Role {
    pub fn of(membership: Flags) -> Role {
        match (membership.has(Flags::OWNER), membership.has(Flags::MODERATOR)) {
            (true, _) => Role::Owner,
            (false, true) => Role::Moderator,
            (false, false) => Role::Member,
        }
    }
}

/// Changes the fields that it names.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupEdit {
    #[serde(default, deserialize_with = "named")]
    pub name: Option<Option<String>>,
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub data: Option<Json>,
    /// Needs the key.
    #[serde(default, deserialize_with = "named")]
    #[schema(value_type = Json, required = false)]
    pub server_data: Option<Json>,
    pub visibility: Option<Visibility>,
    pub join: Option<Joining>,
    pub posting: Option<Posting>,
}

impl GroupEdit {
    pub fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        check_data("data", self.data.as_ref())?;
        check_data("server_data", self.server_data.as_ref())
    }
}

/// Changes the fields that it names.
#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberEdit {
    pub role: Option<Role>,
    /// `false` keeps the group's posts out of the member's home feed.
    pub home: Option<bool>,
}

impl MemberEdit {
    pub fn applied_to(self, membership: Flags) -> Flags {
        let role = self.role.unwrap_or(Role::of(membership));
        let at_home = self.home.unwrap_or(!membership.has(Flags::NOT_AT_HOME));
        Flags::NONE
            .with(Flags::OWNER, role == Role::Owner)
            .with(Flags::MODERATOR, role == Role::Moderator)
            .with(Flags::NOT_AT_HOME, !at_home)
    }
}

/// Changes the fields that it names.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ListEdit {
    #[serde(default, deserialize_with = "named")]
    pub name: Option<Option<String>>,
    /// `true` keeps whatever comes from the list's members out of the home feed.
    pub exclusive: Option<bool>,
}

impl ListEdit {
    pub fn check(&self) -> Result<()> {
        check_name(&self.name)
    }
}
