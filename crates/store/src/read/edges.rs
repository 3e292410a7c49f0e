//! Edges of every kind. Queries name a kind by its number, as in `kind = {FOLLOW}`.

use std::ops::RangeInclusive;

use fanline_model::{Edge, EdgeKind, End, Flags, Id, Position, Result, UserId, limits::PARTITIONS};

use super::{
    integers,
    sight::{LEAVING, has_edge, is_blocked},
};
use crate::{
    sql::{BY_OTHER, Connection, Integer, Row, joined, params},
    tables::EdgeRow,
};

pub const FOLLOW: i64 = EdgeKind::Follow as i64;
pub const BLOCK: i64 = EdgeKind::Block as i64;

/// The edges that decide what one reader sees, or what one list has.
#[derive(Clone, Default)]
pub struct ReaderEdges {
    /// All that the reader owns, and some blocks of the reader by others.
    pub edges: Vec<(Edge, Flags)>,
    pub follows_changed: Position,
}

/// The things at the far end of one user's, list's or group's edges of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeList {
    Owned(EdgeKind),
    Received(EdgeKind),
    /// Follows that are returned.
    Friends,
}

impl EdgeList {
    pub fn kind_and_far_end(self) -> (EdgeKind, End) {
        match self {
            EdgeList::Friends => (EdgeKind::Follow, End::User),
            EdgeList::Owned(kind) => (kind, kind.rule().ends[1]),
            EdgeList::Received(kind) => (kind, kind.rule().ends[0]),
        }
    }
}

pub struct FarEnd {
    pub number: i64,
    pub id: Id,
    pub flags: Flags,
}

/// Takes up to `blockers` of the blocks that others have made, since nothing limits their number.
pub fn of_readers(db: &mut dyn Connection, readers: &[i64], blockers: usize) -> Result<Vec<ReaderEdges>> {
    let kinds = EdgeKind::ALL.into_iter().filter(|kind| kind.shapes_feeds());
    let kinds = kinds.map(|kind| (kind as i64).to_string()).collect::<Vec<_>>().join(", ");
    let [kind, other, flags, blocker] = ["kind", "other", "flags", "owner"].map(joined);
    let sql = format!(
        "SELECT {kind} AS kinds, {other} AS others, {flags} AS flags,
                (SELECT {blocker} FROM (SELECT owner FROM edges WHERE kind = {BLOCK} AND other = $1 LIMIT {blockers}) AS some_blocks) AS blockers,
                (SELECT follows_changed FROM users WHERE id = $1)
         FROM edges WHERE kind IN ({kinds}) AND owner = $1"
    );
    let mut all = vec![ReaderEdges::default(); readers.len()];
    db.query_each(&sql, 1, readers, &mut |run, row| {
        let kind = |stored| EdgeKind::ALL.into_iter().find(|kind| *kind as i64 == stored);
        let owned = row
            .ints(0)
            .map(|stored| kind(stored).expect("it was asked for"))
            .zip(row.ints(1).zip(row.ints(2)));
        let owned =
            owned.map(|(kind, (other, flags))| (kind.between(readers[run], other), Flags(flags as u32)));
        let blocks = row.ints(3).map(|blocker| (EdgeKind::Block.between(blocker, readers[run]), Flags::NONE));
        all[run] = ReaderEdges { edges: owned.chain(blocks).collect(), follows_changed: row.position(4) };
    })?;
    Ok(all)
}

/// The flags of each edge that exists.
pub fn find(db: &mut dyn Connection, edges: &[Edge]) -> Result<Vec<Option<Flags>>> {
    let sql = "SELECT flags FROM edges WHERE kind = $1 AND owner = $2 AND other = $3";
    let runs = db.all_each(sql, 3, &keys(edges), |row| Flags(row.int(0) as u32))?;
    Ok(runs.into_iter().map(|mut found| found.pop()).collect())
}

pub(crate) fn keys(edges: &[Edge]) -> Vec<i64> {
    edges.iter().flat_map(|edge| [edge.kind as i64, edge.owner, edge.other]).collect()
}

/// A query for the friends of the user `$1`. It starts from their follows, which are bounded, and not from their
/// followers, which are not.
pub(super) fn friends_query() -> String {
    format!(
        "SELECT other FROM edges AS mine WHERE kind = {FOLLOW} AND owner = $1
         AND EXISTS (SELECT 1 FROM edges WHERE kind = {FOLLOW} AND owner = mine.other AND other = $1)"
    )
}

/// For each user or group, how many users who are leaving are still in its counts of these edges: as their owners, and
/// as their other ends.
pub fn count_leaving(db: &mut dyn Connection, kind: EdgeKind, numbers: &[i64]) -> Result<Vec<[u64; 2]>> {
    let count = |ends: &str, Flags(flag)| {
        format!(
            "(SELECT count(*) FROM ({LEAVING}) AS leaving
              WHERE (SELECT withheld & {flag} FROM edges AS e WHERE e.kind = {} AND {ends}) = 0)",
            kind as i64
        )
    };
    let [owner, other] = EdgeRow::SUSPENDED_ENDS;
    let sql = format!(
        "SELECT {} AS owners, {} AS others",
        count("e.owner = leaving.owner AND e.other = $1", owner),
        count("e.owner = $1 AND e.other = leaving.owner", other)
    );
    Ok(db.all_each(&sql, 1, numbers, |row| [0, 1].map(|column| row.int(column) as u64))?.concat())
}

/// Each user's friends, sorted.
pub fn friends(db: &mut dyn Connection, users: &[UserId]) -> Result<Vec<Vec<UserId>>> {
    let mut runs = db.all_each(&friends_query(), 1, &integers(users), |row| row.user(0))?;
    runs.iter_mut().for_each(|friends| friends.sort_unstable());
    Ok(runs)
}

/// Each author's followers in these partitions. On PostgreSQL, where nodes share them out, it reads no others.
pub fn followers_in(
    db: &mut dyn Connection,
    authors: &[UserId],
    partitions: RangeInclusive<usize>,
) -> Result<Vec<Vec<UserId>>> {
    let sql = format!(
        "SELECT owner FROM edges WHERE other = $1 AND kind = {FOLLOW}
         AND owner % {PARTITIONS} >= 0 AND owner % {PARTITIONS} BETWEEN $2 AND $3"
    );
    let [first, last] = [partitions.start(), partitions.end()].map(|partition| partition.integer());
    let params: Vec<i64> = authors.iter().flat_map(|author| [author.integer(), first, last]).collect();
    db.all_each(&sql, 3, &params, |row| row.user(0))
}

/// A stretch of a list, by number. It leaves out deleted groups, users across a block from the `viewer`, and erased or
/// suspended users unless the edge outlives them.
pub fn list(
    db: &mut dyn Connection,
    list: EdgeList,
    near: i64,
    viewer: UserId,
    after: i64,
    limit: usize,
) -> Result<Vec<FarEnd>> {
    let (kind, sort) = list.kind_and_far_end();
    let [near_end, far_end, index] = match list {
        EdgeList::Received(_) => ["other", "owner", BY_OTHER],
        _ => ["owner", "other", ""],
    };
    let far = format!("edge.{far_end}");
    let id = match sort {
        End::User if kind.outlives_other() => format!("(SELECT name FROM users WHERE id = {far})"),
        End::User => format!("(SELECT name FROM users WHERE id = {far} AND erased + suspended = 0)"),
        End::Group => format!("(SELECT id FROM groups WHERE number = {far})"),
        End::Topic => "label".into(),
        End::List | End::Post => unreachable!("lists and bookmarks have pages of their own"),
    };
    let mutual = if list == EdgeList::Friends { has_edge(FOLLOW, &far, "$1") } else { "1 = 1".into() };
    let sql = format!(
        "SELECT {far}, {id}, flags FROM edges AS edge {index}
         WHERE edge.kind = {} AND edge.{near_end} BETWEEN $1 AND $1 AND {far} > $2
         AND {id} IS NOT NULL AND {mutual} AND ($4 = 0 OR NOT {})
         ORDER BY edge.{near_end}, {far} LIMIT $3",
        kind as i64,
        is_blocked("$4", &far),
    );
    let read = |row: &dyn Row| FarEnd { number: row.int(0), id: row.id(1), flags: Flags(row.int(2) as u32) };
    db.all(&sql, &params![near, after, limit, viewer], read)
}
