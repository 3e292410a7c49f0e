//! Where candidates come from: `home` for a ranked feed, and the rest for `discover`.

pub mod discover;
mod friends_of_friends;
pub mod home;
mod liked;
mod pulse;
mod recent;
mod reposted;
mod search;
mod trending;

use fanline_model::Position;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::feed::{Feeds, filter::Filters, sources::Scope, viewer::Reader};

/// Whose candidates are wanted, and for which walk.
#[derive(Clone, Copy)]
pub struct Recall<'a> {
    pub feeds: &'a Feeds,
    pub reader: Reader<'a>,
    pub scope: Scope,
    pub head: Position,
    pub since: Option<Position>,
    pub filters: &'a Filters,
}

/// Why a post is in `discover`. Where several hold, the first of these is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    RepostedByFollowing,
    LikedByFollowing,
    Trending,
    FriendsOfFriends,
    Recent,
}

impl Reason {
    pub const ALL: [Reason; 5] = [
        Reason::RepostedByFollowing,
        Reason::LikedByFollowing,
        Reason::Trending,
        Reason::FriendsOfFriends,
        Reason::Recent,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Reason::RepostedByFollowing => "reposted_by_following",
            Reason::LikedByFollowing => "liked_by_following",
            Reason::Trending => "trending",
            Reason::FriendsOfFriends => "friends_of_friends",
            Reason::Recent => "recent",
        }
    }
}
