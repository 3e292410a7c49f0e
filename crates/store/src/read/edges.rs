//! Edges of every kind. Queries name a kind by its number, as in `kind = {FOLLOW}`.

use fanline_model::{Edge, EdgeKind, Flags, Id, Position, Result, UserId, limits::PARTITIONS};

use super::integers;
use crate::{
    record::Record,
    sql::{Connection, Integer, params},
    tables::EdgeRow,
};

pub const FOLLOW: i64 = EdgeKind::Follow as i64;
pub const BLOCK: i64 = EdgeKind::Block as i64;

/// The edges that decide what one reader sees.
pub struct ReaderEdges {
    /// All that the reader owns, and some blocks of the reader by others.
    pub edges: Vec<(Edge, Flags)>,
    pub follows_changed: Position,
}

/// A list of users at one end of a user's edges.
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

/// Takes up to `blockers` of the blocks that others have made, since nothing limits their number.
pub fn of_readers(db: &mut dyn Connection, readers: &[UserId], blockers: usize) -> Result<Vec<ReaderEdges>> {
    let kinds = EdgeKind::ALL.map(|kind| (kind as i64).to_string()).join(", ");
    let sql = format!(
        "{select} WHERE kind IN ({kinds}) AND owner = $1
         UNION ALL SELECT * FROM ({select} WHERE kind = {BLOCK} AND other = $1 LIMIT {blockers}) AS blockers
         UNION ALL SELECT NULL, NULL, NULL, follows_changed, NULL FROM users WHERE id = $1",
        select = EdgeRow::SELECT
    );
    let mut all: Vec<_> =
        readers.iter().map(|_| ReaderEdges { edges: Vec::new(), follows_changed: Position(0) }).collect();
    let mut outcome = Ok(());
    db.query_each(&sql, 1, &integers(readers), &mut |run, row| match row
        .optional_int(0)
        .map(|_| EdgeRow::read(row))
    {
        Some(Ok(row)) => all[run].edges.push((row.edge(), row.flags)),
        Some(Err(error)) => outcome = Err(error),
        None => all[run].follows_changed = row.position(3),
    })?;
    outcome.map(|()| all)
}

/// The flags of each edge that exists.
pub fn find(db: &mut dyn Connection, edges: &[Edge]) -> Result<Vec<Option<Flags>>> {
    let sql = "SELECT flags FROM edges WHERE kind = $1 AND owner = $2 AND other = $3";
    let runs = db.all_each(sql, 3, &keys(edges), |row| Flags(row.int(0) as u32))?;
    Ok(runs.into_iter().map(|mut found| found.pop()).collect())
}

pub(crate) fn keys(edges: &[Edge]) -> Vec<i64> {
    edges.iter().flat_map(|edge| [edge.kind as i64, edge.owner.integer(), edge.other.integer()]).collect()
}

/// A query for the friends of the user `$1`. It starts from their follows, which are bounded, and not from their
/// followers, which are not.
pub(super) fn friends_query() -> String {
    format!(
        "SELECT other FROM edges AS mine WHERE kind = {FOLLOW} AND owner = $1
         AND EXISTS (SELECT 1 FROM edges WHERE kind = {FOLLOW} AND owner = mine.other AND other = $1)"
    )
}

/// Each user's friends, sorted.
pub fn friends(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Vec<UserId>>> {
    let mut runs = db.all_each(&friends_query(), 1, &integers(users), |row| row.user(0))?;
    runs.iter_mut().for_each(|friends| friends.sort_unstable());
    Ok(runs)
}

/// Each author's followers whose partition's bit is set in `partitions`.
pub fn followers_in(
    db: &mut dyn Connection,
    authors: &[UserId],
    partitions: u32,
) -> Result<Vec<Vec<UserId>>> {
    let sql = format!(
        "SELECT owner FROM edges WHERE other = $1 AND kind = {FOLLOW}
         AND ($2 >> CAST(owner % {PARTITIONS} AS INTEGER)) & 1 = 1"
    );
    let params: Vec<i64> = authors.iter().flat_map(|author| [author.integer(), partitions.into()]).collect();
    db.all_each(&sql, 2, &params, |row| row.user(0))
}

/// A stretch of a list, by user number. Erased users are left out, unless the edge outlives them.
pub fn list(
    db: &mut dyn Connection,
    list: UserList,
    user: UserId,
    after: UserId,
    limit: usize,
) -> Result<Vec<(UserId, Id)>> {
    let (kind, own_end, listed_end) = match list {
        UserList::Following | UserList::Friends => (EdgeKind::Follow, "owner", "other"),
        UserList::Followers => (EdgeKind::Follow, "other", "owner"),
        UserList::Blocks => (EdgeKind::Block, "owner", "other"),
        UserList::Mutes => (EdgeKind::Mute, "owner", "other"),
    };
    let living = if kind.rule().outlives_other { "" } else { "AND erased = 0" };
    let mutual = match list {
        UserList::Friends => format!(
            "AND EXISTS (SELECT 1 FROM edges WHERE kind = {FOLLOW} AND owner = users.id AND other = $1)"
        ),
        _ => String::new(),
    };
    let sql = format!(
        "SELECT id, name FROM edges AS edge CROSS JOIN users
         WHERE id = edge.{listed_end} AND edge.kind = {} AND edge.{own_end} BETWEEN $1 AND $1 AND edge.{listed_end} > $2
         {living} {mutual} ORDER BY edge.{own_end}, edge.{listed_end} LIMIT $3",
        kind as i64
    );
    db.all(&sql, &params![user, after, limit], |row| (row.user(0), row.id(1)))
}
