//! A reader's edges, as a node keeps them.

use fanline_model::{Edge, EdgeKind, Flags, Position, Result, UserId};
use fanline_store::read::edges::{self, ReaderEdges};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// Nothing limits how many users block a reader. With more than this, each is asked about when a page meets them.
const BLOCKERS_KEPT: usize = 4_096;
/// One list for each kind of edge that the reader owns, and then one of those who block them.
const BLOCKERS: usize = EdgeKind::ALL.len();

/// Everything about a reader that decides what they see.
#[derive(Clone)]
pub struct Relations {
    /// The lists end to end, each sorted, so that a page finds them in one place in memory.
    users: Vec<UserId>,
    list_starts: [u32; BLOCKERS + 2],
    /// Only of the edges that have any. Sorted.
    flags: Vec<(EdgeKind, UserId, u32)>,
    has_all_blockers: bool,
    pub follows_changed: Position,
    /// None of these edges has changed since.
    pub changed: Position,
}

impl Relations {
    /// The other ends of the reader's edges of a kind, sorted.
    pub fn of(&self, kind: EdgeKind) -> &[UserId] {
        self.list(kind as usize)
    }

    pub fn has(&self, kind: EdgeKind, other: UserId) -> bool {
        self.of(kind).binary_search(&other).is_ok()
    }

    pub fn flags(&self, kind: EdgeKind, other: UserId) -> Flags {
        self.find_flags(kind, other).map_or(Flags::NONE, |index| Flags(self.flags[index].2))
    }

    /// Those who block the reader, sorted. `None` if they are too many to keep.
    pub fn blockers(&self) -> Option<&[UserId]> {
        self.has_all_blockers.then(|| self.list(BLOCKERS))
    }

    /// Takes a change to an edge that the reader owns. It has no flags if it was removed.
    pub(super) fn set(&mut self, Edge { kind, other, .. }: Edge, flags: Option<Flags>, at: Position) {
        if self.set_listed(kind as usize, other, flags.is_some()) && kind == EdgeKind::Follow {
            self.follows_changed = at;
        }
        match (self.find_flags(kind, other), flags.filter(|flags| *flags != Flags::NONE)) {
            (Ok(index), Some(flags)) => self.flags[index].2 = flags.0,
            (Ok(index), None) => _ = self.flags.remove(index),
            (Err(index), Some(flags)) => self.flags.insert(index, (kind, other, flags.0)),
            (Err(_), None) => {}
        }
        self.changed = at;
    }

    pub(super) fn set_blocker(&mut self, blocker: UserId, blocks: bool, at: Position) {
        if self.has_all_blockers {
            self.set_listed(BLOCKERS, blocker, blocks);
            self.has_all_blockers = self.list(BLOCKERS).len() <= BLOCKERS_KEPT;
        }
        self.changed = at;
    }

    fn list(&self, list: usize) -> &[UserId] {
        &self.users[self.list_starts[list] as usize..self.list_starts[list + 1] as usize]
    }

    fn find_flags(&self, kind: EdgeKind, other: UserId) -> Result<usize, usize> {
        self.flags.binary_search_by_key(&(kind, other), |(kind, other, _)| (*kind, *other))
    }

    /// Says whether that changed the list.
    fn set_listed(&mut self, list: usize, user: UserId, is_listed: bool) -> bool {
        let start = self.list_starts[list] as usize;
        let step = match (self.list(list).binary_search(&user), is_listed) {
            (Err(index), true) => {
                self.users.reserve_exact(1);
                self.users.insert(start + index, user);
                1
            }
            (Ok(index), false) => {
                self.users.remove(start + index);
                -1
            }
            _ => return false,
        };
        self.list_starts[list + 1..].iter_mut().for_each(|start| *start = start.strict_add_signed(step));
        true
    }

    fn new(
        reader: UserId,
        ReaderEdges { edges, follows_changed }: ReaderEdges,
        read_at: Position,
    ) -> Relations {
        let place = |edge: &Edge| {
            if edge.owner == reader { (edge.kind as usize, edge.other) } else { (BLOCKERS, edge.owner) }
        };
        let mut places: Vec<_> = edges.iter().map(|(edge, _)| place(edge)).collect();
        places.sort_unstable();
        let list_starts: [u32; _] =
            std::array::from_fn(|list| places.partition_point(|(other_list, _)| *other_list < list) as u32);
        let flagged = edges.iter().filter(|(edge, flags)| edge.owner == reader && *flags != Flags::NONE);
        let mut flags: Vec<_> = flagged.map(|(edge, flags)| (edge.kind, edge.other, flags.0)).collect();
        flags.sort_unstable();
        Relations {
            users: places.iter().map(|(_, user)| *user).collect(),
            has_all_blockers: places.len() - list_starts[BLOCKERS] as usize <= BLOCKERS_KEPT,
            list_starts,
            flags,
            follows_changed,
            changed: read_at,
        }
    }
}

impl Fact for Relations {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, readers: &[UserId]) -> Result<Vec<Relations>> {
        let all = readers.iter().zip(edges::of_readers(snapshot.db, readers, BLOCKERS_KEPT + 1)?);
        Ok(all.map(|(reader, edges)| Relations::new(*reader, edges, snapshot.position)).collect())
    }
}

impl HeapBytes for Relations {
    fn heap_bytes(&self) -> usize {
        self.users.capacity() * size_of::<UserId>() + size_of_val(&*self.flags)
    }
}

/// For an edge that is in no list which the node keeps.
#[derive(Clone)]
pub struct EdgeExists(pub bool);

impl Fact for EdgeExists {
    type Key = Edge;

    fn load(snapshot: &mut Snapshot, edges: &[Edge]) -> Result<Vec<EdgeExists>> {
        Ok(edges::find(snapshot.db, edges)?.into_iter().map(|flags| EdgeExists(flags.is_some())).collect())
    }
}

impl HeapBytes for EdgeExists {}

#[derive(Clone)]
pub struct Friends {
    /// Sorted.
    pub users: Box<[UserId]>,
    pub read_at: Position,
}

impl Fact for Friends {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, users: &[UserId]) -> Result<Vec<Friends>> {
        let all = edges::friends(snapshot.db, users)?;
        Ok(all.into_iter().map(|users| Friends { users: users.into(), read_at: snapshot.position }).collect())
    }
}

impl HeapBytes for Friends {
    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.users)
    }
}
