//! Tells from the names of columns which is the follower and which the followee.

use crate::files::plain_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    pub follower: usize,
    pub followee: usize,
}

impl Columns {
    pub const FIRST_TWO: Columns = Columns { follower: 0, followee: 1 };

    pub fn width(self) -> usize {
        self.follower.max(self.followee) + 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Follower,
    Followee,
    /// The followee beside `follower`, but the follower beside `followed`.
    Following,
    From,
    To,
    /// Whichever side the other column is not.
    User,
}

/// Follower and followee, the surest first: beside `follower,followee`, a `source` column is something else.
const PAIRS: [(Role, Role); 11] = [
    (Role::Follower, Role::Followee),
    (Role::Follower, Role::Following),
    (Role::Following, Role::Followee),
    (Role::From, Role::To),
    (Role::User, Role::Followee),
    (Role::User, Role::Following),
    (Role::Follower, Role::To),
    (Role::Follower, Role::User),
    (Role::From, Role::Followee),
    (Role::From, Role::Following),
    (Role::User, Role::To),
];

/// Words that say nothing of the side, as in `from_user_id`.
const NOISE: [&str; 9] = ["id", "uid", "name", "screen", "handle", "user", "account", "profile", "node"];

fn role(name: &str) -> Option<Role> {
    let name = plain_name(name);
    let mut stem = name.as_str();
    while let Some(shorter) =
        NOISE.iter().rev().find_map(|it| stem.strip_suffix(it).or(stem.strip_prefix(it)))
    {
        stem = shorter;
    }
    match (stem, name.as_str()) {
        ("follower" | "followers" | "followedby" | "subscriber", _) => Some(Role::Follower),
        ("followee" | "followees" | "followed" | "follows" | "subscribedto", _) => Some(Role::Followee),
        ("following", _) => Some(Role::Following),
        ("source" | "src" | "from", _) | (_, "id1") => Some(Role::From),
        ("target" | "dst" | "dest" | "destination" | "to" | "friend" | "leader", _) | (_, "id2") => {
            Some(Role::To)
        }
        // A bare `id` is the row's own.
        ("", _) if !matches!(name.as_str(), "" | "id" | "name") => Some(Role::User),
        _ => None,
    }
}

/// The two columns, if the names of both are known.
pub fn known<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Columns> {
    let names: Vec<(Option<Role>, &str)> = names.into_iter().map(|name| (role(name), name)).collect();
    // Of `follower_name` and `follower_id`, the id.
    let column = |wanted| {
        let all = (0..names.len()).filter(|&at| names[at].0 == Some(wanted));
        all.min_by_key(|&at| !plain_name(names[at].1).ends_with("id"))
    };
    PAIRS.iter().find_map(|&(a, b)| Some(Columns { follower: column(a)?, followee: column(b)? }))
}

/// The first two columns, in the order that the name of just one of them gives.
pub fn half_known(first: &str, second: &str) -> Option<Columns> {
    match (role(first), role(second)) {
        (Some(Role::Follower), _) | (_, Some(Role::Followee)) => Some(Columns::FIRST_TWO),
        (Some(Role::Followee), _) | (_, Some(Role::Follower)) => Some(Columns { follower: 1, followee: 0 }),
        _ => None,
    }
}
