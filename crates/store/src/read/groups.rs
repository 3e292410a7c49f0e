//! Groups, and users' lists.

use fanline_model::{EdgeKind, GroupId, Id, ListId, Result, UserId, Visibility};

use super::{in_order, integers};
use crate::{
    sql::{Connection, Value, params},
    tables::{GroupRow, ListRow},
};

pub fn numbers(db: &mut dyn Connection, ids: &[Id]) -> Result<Vec<Option<GroupId>>> {
    let sql = "SELECT id, number FROM groups WHERE id = ANY($1)";
    Ok(in_order(ids, db.all(sql, &[Value::ids(ids)], |row| (row.id(0), GroupId(row.int(1))))?))
}

/// `None` for a group that was deleted.
pub fn visibilities(db: &mut dyn Connection, groups: &[GroupId]) -> Result<Vec<Option<Visibility>>> {
    let sql = "SELECT number, visibility FROM groups WHERE number = ANY($1)";
    let visibility = |is_public| if is_public { Visibility::Public } else { Visibility::Private };
    Ok(in_order(groups, db.all(sql, &params![groups], |row| (GroupId(row.int(0)), visibility(row.flag(1))))?))
}

pub fn being_refiled(db: &mut dyn Connection) -> Result<Vec<GroupId>> {
    db.all("SELECT number FROM groups WHERE refiled_to IS NOT NULL", &[], |row| GroupId(row.int(0)))
}

pub fn named(db: &mut dyn Connection, id: &Id) -> Result<Option<GroupRow>> {
    Ok(db.records("WHERE id = $1", &params![id])?.pop())
}

pub fn count_members(db: &mut dyn Connection, group: GroupId) -> Result<u64> {
    let sql = format!(
        "SELECT incoming - withheld_incoming FROM edge_totals WHERE kind = {} AND number = $1",
        EdgeKind::Member as i64
    );
    let members = db.one(&sql, &params![group], |row| row.int(0) as u64)?.unwrap_or(0);
    let [leaving, _] = super::edges::count_leaving(db, EdgeKind::Member, &[group.0])?[0];
    Ok(members.saturating_sub(leaving))
}

/// Each user's lists.
pub fn list_numbers(db: &mut dyn Connection, owners: &[UserId]) -> Result<Vec<Vec<(Id, ListId)>>> {
    let sql = "SELECT id, number FROM lists WHERE owner = $1";
    db.all_each(sql, 1, &integers(owners), |row| (row.id(0), ListId(row.int(1))))
}

/// Oldest first.
pub fn lists(db: &mut dyn Connection, owner: UserId) -> Result<Vec<ListRow>> {
    db.records("WHERE owner = $1 ORDER BY number", &params![owner])
}
