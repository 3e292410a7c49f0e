//! Small facts about groups and lists.

use fanline_model::{GroupId, Id, ListId, Result, UserId, Visibility};
use fanline_store::read::groups;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// `None` if no group has the id.
impl Fact for Option<GroupId> {
    type Key = Id;

    fn load(snapshot: &mut Snapshot, ids: &[Id]) -> Result<Vec<Self>> {
        groups::numbers(snapshot.db, ids)
    }
}

/// `None` for a group that was deleted.
impl Fact for Option<Visibility> {
    type Key = GroupId;

    fn load(snapshot: &mut Snapshot, numbers: &[GroupId]) -> Result<Vec<Self>> {
        groups::visibilities(snapshot.db, numbers)
    }
}

impl HeapBytes for GroupId {}
impl HeapBytes for Option<GroupId> {}
impl HeapBytes for Option<Visibility> {}

/// The groups whose posts are not yet all filed as their visibility asks.
#[derive(Clone)]
pub struct Refiling(pub Box<[GroupId]>);

impl Fact for Refiling {
    type Key = ();

    fn load(snapshot: &mut Snapshot, _: &[()]) -> Result<Vec<Refiling>> {
        Ok(vec![Refiling(groups::being_refiled(snapshot.db)?.into())])
    }
}

impl HeapBytes for Refiling {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// One user's lists.
#[derive(Clone)]
pub struct Lists(Box<[(Id, ListId)]>);

impl Lists {
    pub fn find(&self, id: &Id) -> Option<ListId> {
        self.0.iter().find(|(other, _)| other == id).map(|(_, list)| *list)
    }
}

impl Fact for Lists {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, owners: &[UserId]) -> Result<Vec<Lists>> {
        Ok(groups::list_numbers(snapshot.db, owners)?.into_iter().map(|lists| Lists(lists.into())).collect())
    }
}

impl HeapBytes for Lists {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0) + self.0.iter().map(|(id, _)| id.heap_bytes()).sum::<usize>()
    }
}
