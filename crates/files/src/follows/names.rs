//! Tells from the names of columns which is the follower and which the followee.

use crate::{excerpt, names::plain_name};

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
    /// The followee, unless a surer column is: `creator_id` may also be whoever made the row.
    Author,
}

/// Follower and followee, the surest first: beside `follower,followee`, a `source` column is something else.
const PAIRS: [(Role, Role); 14] = [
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
    (Role::Follower, Role::Author),
    (Role::User, Role::Author),
    (Role::From, Role::Author),
];

/// Words that say nothing of the side, as in `from_user_id`.
const NOISE: [&str; 9] = ["id", "uid", "name", "screen", "handle", "user", "account", "profile", "node"];

/// Names of the row's own number. pandas writes it with no name, and reads that back as `Unnamed: 0`.
const ROW_NUMBERS: [&str; 8] = ["id", "", "unnamed0", "index", "pk", "rowid", "rownumber", "followid"];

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
        ("followee" | "followees" | "followed" | "follows" | "subscribedto" | "followable", _) => {
            Some(Role::Followee)
        }
        ("author" | "creator" | "publisher", _) => Some(Role::Author),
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
    let names: Vec<_> = names.into_iter().map(|name| (role(name), plain_name(name))).collect();
    let has_follower = names.iter().any(|(role, name)| *role == Some(Role::Follower) && !is_count(name));
    let may_count = |name: &str| is_count(name) && !(has_follower && matches!(name, "following" | "follows"));
    let pair = |with_counts: bool| {
        // Of `follower_name` and `follower_id`, the id.
        let column = |wanted| {
            let all = (0..names.len()).filter(|&at| names[at].0 == Some(wanted));
            all.filter(|&at| with_counts || !may_count(&names[at].1))
                .min_by_key(|&at| !names[at].1.ends_with("id"))
        };
        PAIRS.iter().find_map(|&(a, b)| Some(Columns { follower: column(a)?, followee: column(b)? }))
    };
    pair(false).or_else(|| pair(true))
}

/// Such a column holds ids only if no other pair does.
fn is_count(plain_name: &str) -> bool {
    matches!(plain_name, "followers" | "followees" | "following" | "follows")
}

/// Refuses columns whose names say that they hold something other than users.
pub fn check(header: &[&str], columns: Columns) -> Result<(), String> {
    let chosen = [columns.follower, columns.followee].map(|at| header.get(at).copied().unwrap_or_default());
    let is_row_number = |name: &&str| ROW_NUMBERS.contains(&plain_name(name).as_str());
    let is_wide = header.iter().rposition(|name| !name.is_empty()).is_some_and(|last| last >= 2);
    let cause = if let Some(name) = chosen.into_iter().find(is_row_number).filter(|_| is_wide) {
        format!("the column {} numbers the rows", excerpt(name))
    } else if chosen.iter().all(|name| is_count(&plain_name(name)))
        && header.iter().any(|name| role(name) == Some(Role::User))
    {
        format!("{} and {} look like a user's counts", excerpt(chosen[0]), excerpt(chosen[1]))
    } else {
        return Ok(());
    };
    Err(format!("{cause}; name the two columns of users follower and followee"))
}

/// The first two columns, in the order that the name of just one of them gives.
pub fn half_known(first: &str, second: &str) -> Option<Columns> {
    match (role(first), role(second)) {
        (Some(Role::Follower), _) | (_, Some(Role::Followee)) => Some(Columns::FIRST_TWO),
        (Some(Role::Followee), _) | (_, Some(Role::Follower)) => Some(Columns { follower: 1, followee: 0 }),
        (_, Some(Role::Author)) => Some(Columns::FIRST_TWO),
        (Some(Role::Author), _) => Some(Columns { follower: 1, followee: 0 }),
        _ => None,
    }
}
