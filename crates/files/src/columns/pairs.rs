//! Tells which of two users' columns acts on the other. A name such as `user` means nothing until the other is known.

use Role::{Author, Doer, Doing, Done, From, To, User};

use crate::{excerpt, kind::Kind, names::plain_name};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// As `follower` and `blocker` are.
    Doer,
    Done,
    /// `following` is the followee beside `follower`, but the follower beside `followed`.
    Doing,
    From,
    To,
    /// Whichever side the other column is not.
    User,
    /// The followee, unless a surer column is: `creator_id` may also be whoever made the row.
    Author,
}

/// The surest first: beside `follower,followee`, a `source` column is something else.
#[rustfmt::skip]
const PAIRS: [[Role; 2]; 14] = [
    [Doer, Done], [Doer, Doing], [Doing, Done], [From, To], [User, Done], [User, Doing], [Doer, To],
    [Doer, User], [From, Done], [From, Doing], [User, To], [Doer, Author], [User, Author], [From, Author],
];

/// Words that say nothing of the side, as in `from_user_id`.
const NOISE: [&str; 10] =
    ["id", "uid", "name", "screen", "handle", "user", "account", "profile", "node", "address"];

/// Names of the row's own number. pandas writes it with no name, and reads that back as `Unnamed: 0`.
const ROW_NUMBERS: [&str; 8] = ["id", "", "unnamed0", "index", "pk", "rowid", "rownumber", "followid"];

fn role(kind: Kind, name: &str) -> Option<Role> {
    let name = plain_name(name);
    let mut stem = name.as_str();
    while let Some(shorter) =
        NOISE.iter().rev().find_map(|it| stem.strip_suffix(it).or(stem.strip_prefix(it)))
    {
        stem = shorter;
    }
    let own_words = kind.fields()[..2].iter().flat_map(|field| field.others);
    let own = own_words.zip([Doer, Done, Doing]).find(|(words, _)| words.split(' ').any(|word| word == stem));
    match (stem, name.as_str()) {
        ("author" | "creator" | "publisher", _) => Some(Author),
        ("source" | "src" | "from", _) | (_, "id1") => Some(From),
        ("target" | "dst" | "dest" | "destination" | "to" | "friend" | "leader", _) | (_, "id2") => Some(To),
        // A bare `id` is the row's own.
        ("", _) if !matches!(name.as_str(), "" | "id" | "name") => Some(User),
        _ => own.map(|(_, role)| role),
    }
}

/// The column of each user who is `wanted`, if the names of all those are known.
pub fn known(kind: Kind, header: &[&str], wanted: [bool; 2]) -> Option<[Option<usize>; 2]> {
    let names: Vec<_> = header.iter().map(|name| (role(kind, name), plain_name(name))).collect();
    let has_doer = names.iter().any(|(role, name)| *role == Some(Doer) && !is_count(name));
    let is_unsure = |name: &str| match name {
        "following" | "follows" | "blocked" | "blocking" | "muted" | "muting" => !has_doer,
        _ => is_count(name),
    };
    // A name that may be a count or a switch holds ids only if no other pair does.
    [false, true].into_iter().find_map(|with_unsure| {
        let column = |role| {
            let all = (0..names.len()).filter(|&at| names[at].0 == Some(role));
            // Of `follower_name` and `follower_id`, the id.
            all.filter(|&at| with_unsure || !is_unsure(&names[at].1))
                .min_by_key(|&at| !names[at].1.ends_with("id"))
        };
        let mut found =
            PAIRS.iter().map(|roles| [0, 1].map(|end| column(roles[end]).filter(|_| wanted[end])));
        found.find(|ends| ends.map(|at| at.is_some()) == wanted)
    })
}

fn is_count(plain_name: &str) -> bool {
    matches!(plain_name, "followers" | "followees" | "following" | "follows")
}

/// Refuses follows whose columns' names say that they hold something other than users.
pub fn check(header: &[&str], ends: [usize; 2]) -> Result<(), String> {
    let chosen = ends.map(|at| header.get(at).copied().unwrap_or_default());
    let is_row_number = |name: &&str| ROW_NUMBERS.contains(&plain_name(name).as_str());
    let is_wide = header.iter().rposition(|name| !name.is_empty()).is_some_and(|last| last >= 2);
    let cause = if let Some(name) = chosen.into_iter().find(is_row_number).filter(|_| is_wide) {
        format!("the column {} numbers the rows", excerpt(name))
    } else if chosen.iter().all(|name| is_count(&plain_name(name)))
        && header.iter().any(|name| role(Kind::Follows, name) == Some(User))
    {
        format!("{} and {} look like a user's counts", excerpt(chosen[0]), excerpt(chosen[1]))
    } else {
        return Ok(());
    };
    Err(format!("{cause}; name the users with --map follower=COLUMN --map followee=COLUMN"))
}

/// The first two columns of follows, in the order that the name of just one of them gives.
pub fn half_known(first: &str, second: &str) -> Option<[usize; 2]> {
    match [first, second].map(|name| role(Kind::Follows, name)) {
        [Some(Doer), _] | [_, Some(Done)] => Some([0, 1]),
        [Some(Done), _] | [_, Some(Doer)] => Some([1, 0]),
        [_, Some(Author)] => Some([0, 1]),
        [Some(Author), _] => Some([1, 0]),
        _ => None,
    }
}
