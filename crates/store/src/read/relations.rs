use fanline_model::{Id, Position, Result, UserId};

use crate::sql::{Connection, Integer, params};

/// Everything about a reader that decides what they see. Each list is sorted.
#[derive(Clone, Debug, Default)]
pub struct Relations {
    pub follows: Box<[UserId]>,
    pub follows_changed: Position,
    /// Those followed with `reposts: false`.
    pub without_reposts: Box<[UserId]>,
    /// Those whom the reader blocks, and those who block the reader.
    pub blocked: Box<[UserId]>,
    pub muted: Box<[UserId]>,
}

impl Relations {
    /// A follow begins with reposts shown.
    pub fn set_follow(&mut self, author: UserId, is_followed: bool, at: Position) {
        set(&mut self.follows, author, is_followed);
        set(&mut self.without_reposts, author, false);
        self.follows_changed = at;
    }
}

fn set(list: &mut Box<[UserId]>, user: UserId, is_listed: bool) {
    match (list.binary_search(&user), is_listed) {
        (Err(at), true) => *list = [&list[..at], &[user], &list[at..]].concat().into(),
        (Ok(at), false) => *list = [&list[..at], &list[at + 1..]].concat().into(),
        _ => {}
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserList {
    Following,
    Followers,
    Friends,
    Blocks,
    Mutes,
}

impl UserList {
    pub fn name(self) -> &'static str {
        match self {
            UserList::Following => "following",
            UserList::Followers => "followers",
            UserList::Friends => "friends",
            UserList::Blocks => "blocks",
            UserList::Mutes => "mutes",
        }
    }
}

pub fn of(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Relations>> {
    const FOLLOW_WITHOUT_REPOSTS: i64 = 0;
    const FOLLOW: i64 = 1;
    const BLOCK: i64 = 2;
    const MUTE: i64 = 3;
    const CHANGED: i64 = 4;
    let sql = "SELECT followee, reposts FROM follows WHERE follower = $1
               UNION ALL SELECT other, 2 FROM blocks WHERE owner = $1
               UNION ALL SELECT owner, 2 FROM blocks WHERE other = $1
               UNION ALL SELECT other, 3 FROM mutes WHERE owner = $1
               UNION ALL SELECT follows_changed, 4 FROM users WHERE id = $1";
    let runs = db.all_each(sql, 1, &integers(users), |row| (row.int(0), row.int(1)))?;
    let relations = |rows: Vec<(i64, i64)>| {
        let list = |kinds: &[i64]| {
            let chosen = rows.iter().filter(|(_, kind)| kinds.contains(kind));
            sorted(chosen.map(|(user, _)| UserId(*user as u32)).collect())
        };
        Relations {
            follows: list(&[FOLLOW, FOLLOW_WITHOUT_REPOSTS]),
            follows_changed: Position(rows.iter().find(|(_, kind)| *kind == CHANGED).map_or(0, |row| row.0)),
            without_reposts: list(&[FOLLOW_WITHOUT_REPOSTS]),
            blocked: list(&[BLOCK]),
            muted: list(&[MUTE]),
        }
    };
    Ok(runs.into_iter().map(relations).collect())
}

/// Starts from the user's follows, which are bounded, and not from their followers, which are not.
pub fn friends(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Box<[UserId]>>> {
    let sql = "SELECT followee FROM follows AS mine WHERE follower = $1
               AND EXISTS (SELECT 1 FROM follows WHERE follower = mine.followee AND followee = $1)";
    Ok(db.all_each(sql, 1, &integers(users), |row| row.user(0))?.into_iter().map(sorted).collect())
}

/// Each author's followers whose partition's bit is set in `partitions`.
pub fn followers_in(
    db: &mut dyn Connection,
    authors: &[UserId],
    partitions: u32,
) -> Result<Vec<Vec<UserId>>> {
    const _: () = assert!(crate::inbox::PARTITIONS == 32);
    let sql =
        "SELECT follower FROM follows WHERE followee = $1 AND ($2 >> CAST(follower % 32 AS INTEGER)) & 1 = 1";
    let params: Vec<i64> = authors.iter().flat_map(|author| [author.integer(), partitions.into()]).collect();
    db.all_each(sql, 2, &params, |row| row.user(0))
}

/// A stretch of a list, by user number. Erased users are left out, except from blocks and mutes, which
/// outlast an erasure.
pub fn list(
    db: &mut dyn Connection,
    list: UserList,
    owner: UserId,
    after: UserId,
    limit: usize,
) -> Result<Vec<(UserId, Id)>> {
    let mutual =
        "AND erased = 0 AND EXISTS (SELECT 1 FROM follows WHERE follower = users.id AND followee = $1)";
    let (table, this, that, condition) = match list {
        UserList::Following => ("follows", "follower", "followee", "AND erased = 0"),
        UserList::Followers => ("follows", "followee", "follower", "AND erased = 0"),
        UserList::Friends => ("follows", "follower", "followee", mutual),
        UserList::Blocks => ("blocks", "owner", "other", ""),
        UserList::Mutes => ("mutes", "owner", "other", ""),
    };
    let sql = format!(
        "SELECT id, name FROM {table} AS edge CROSS JOIN users
         WHERE id = edge.{that} AND edge.{this} BETWEEN $1 AND $1 AND edge.{that} > $2 {condition}
         ORDER BY edge.{this}, edge.{that} LIMIT $3"
    );
    db.all(&sql, &params![owner, after, limit], |row| (row.user(0), row.id(1)))
}

fn integers(users: &[UserId]) -> Vec<i64> {
    users.iter().map(|user| user.integer()).collect()
}

fn sorted(mut users: Vec<UserId>) -> Box<[UserId]> {
    users.sort_unstable();
    users.dedup();
    users.into()
}
