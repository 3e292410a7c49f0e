//! Small facts about users.

use std::sync::Arc;

use fanline_model::{Code, Id, Result, Time, UserId};
use fanline_store::{
    read::{signals, users},
    tables::{ProfileRow, json},
};
use serde::{Deserialize, Serialize};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// How many of a reader's reactions, and of their comments, count towards affinity.
const AFFINITY_SAMPLE: usize = 256;

/// A user's number; [`UserId::STRANGER`] if they were never mentioned.
impl Fact for UserId {
    type Key = Id;

    fn load(snapshot: &mut Snapshot, names: &[Id]) -> Result<Vec<UserId>> {
        Ok(users::numbers(snapshot.db, names)?
            .into_iter()
            .map(|user| user.unwrap_or(UserId::STRANGER))
            .collect())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    /// A user's `author_profile`, up to the value of `private`.
    pub json: Arc<str>,
    pub public_follows: Option<bool>,
}

impl Fact for Profile {
    type Key = UserId;
    const MOST_IN_A_LOAD: usize = 256;

    fn load(snapshot: &mut Snapshot, numbers: &[UserId]) -> Result<Vec<Profile>> {
        let profile = |(id, row): (Id, ProfileRow)| {
            let (id, server_data) = (json(&id), row.server_data_json.as_deref().unwrap_or("null"));
            let json = format!(
                r#"{{"id":{id},"name":{},"data":{},"server_data":{server_data},"private":"#,
                row.name_json, row.data_json
            );
            Profile { json: json.into(), public_follows: row.public_follows }
        };
        let missing = || Code::Unavailable.because("the database was restored during this request");
        let all = users::profiles(snapshot.db, numbers)?.into_iter();
        all.map(|found| found.map(profile).ok_or_else(missing)).collect()
    }
}

impl HeapBytes for Profile {
    fn heap_bytes(&self) -> usize {
        16 + self.json.len()
    }
}

#[derive(Clone)]
pub struct TokensEnded {
    /// The time up to which a user's tokens were ended, if they ever were.
    up_to: Option<Time>,
    is_suspended: bool,
}

impl TokensEnded {
    /// A token that does not say when it was issued may be of any age.
    pub fn check(&self, issued: Option<Time>) -> Result<()> {
        match self.up_to.filter(|ended| issued.is_none_or(|issued| issued <= *ended)) {
            _ if self.is_suspended => {
                Err(Code::UserSuspended.because("Authorization: this user is suspended"))
            }
            None => Ok(()),
            Some(ended) => Err(Code::Unauthorized.because(format!(
                "Authorization: this user's tokens were ended; one now needs an iat after {ended}"
            ))),
        }
    }
}

impl Fact for TokensEnded {
    type Key = Id;

    fn load(snapshot: &mut Snapshot, names: &[Id]) -> Result<Vec<TokensEnded>> {
        Ok(users::tokens_ended(snapshot.db, names)?
            .into_iter()
            .map(|(up_to, is_suspended)| TokensEnded { up_to, is_suspended })
            .collect())
    }
}

impl HeapBytes for TokensEnded {}

/// How much a reader has lately engaged with each author, sorted.
#[derive(Clone)]
pub struct Affinities(Box<[(UserId, u32)]>);

impl Affinities {
    pub fn all(&self) -> &[(UserId, u32)] {
        &self.0
    }

    pub fn points(&self, author: UserId) -> u32 {
        self.0.binary_search_by_key(&author, |(user, _)| *user).map_or(0, |index| self.0[index].1)
    }
}

impl Fact for Affinities {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, readers: &[UserId]) -> Result<Vec<Affinities>> {
        let all = signals::affinities(snapshot.db, readers, AFFINITY_SAMPLE)?;
        Ok(all.into_iter().map(|authors| Affinities(authors.into())).collect())
    }
}

impl HeapBytes for Affinities {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
