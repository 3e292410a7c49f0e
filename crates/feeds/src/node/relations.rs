//! A reader's or a list's edges, as a node keeps them.

use fanline_model::{Edge, EdgeKind, End, Flags, Position, Result, UserId};
use fanline_store::read::edges::{self, ReaderEdges};
use serde::{Deserialize, Serialize};

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// Nothing limits how many users block a reader. With more than this, each is asked about when a page meets them.
const BLOCKERS_KEPT: usize = 4_096;
/// The lists of users are those followed or listed, those blocked, those muted, and then those who block the reader.
const BLOCKERS: usize = 3;

/// Everything about a reader that decides what they see, or a list's members.
#[derive(Clone, Serialize, Deserialize)]
pub struct Relations {
    /// The lists end to end, each sorted, so that a page finds them in one place in memory.
    users: Vec<UserId>,
    list_starts: [u32; BLOCKERS + 2],
    /// The edges that end at a group or a topic, and any others that have flags. Sorted.
    links: Vec<Link>,
    has_all_blockers: bool,
    pub follows_changed: Position,
    /// None of these edges has changed since.
    #[serde(skip)]
    pub changed: Position,
}

/// An edge without its owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub kind: EdgeKind,
    pub other: i64,
    pub flags: Flags,
}

impl Link {
    /// The flags of the link to `other`, among sorted links of one kind.
    pub fn find(links: &[Link], other: impl Into<i64>) -> Option<Flags> {
        links.binary_search_by_key(&other.into(), |link| link.other).ok().map(|index| links[index].flags)
    }

    fn is_kept(&self) -> bool {
        self.flags != Flags::NONE || matches!(self.kind.rule().ends[1], End::Group | End::Topic)
    }
}

/// Which list of users has the other ends of this kind.
fn user_list(kind: EdgeKind) -> Option<usize> {
    match kind {
        EdgeKind::Follow | EdgeKind::ListUser => Some(0),
        EdgeKind::Block => Some(1),
        EdgeKind::Mute => Some(2),
        _ => None,
    }
}

impl Relations {
    /// The other ends of the edges of a kind that ends at users, sorted.
    pub fn of(&self, kind: EdgeKind) -> &[UserId] {
        self.list(user_list(kind).expect("the kind ends at users"))
    }

    pub fn has(&self, kind: EdgeKind, other: UserId) -> bool {
        self.of(kind).binary_search(&other).is_ok()
    }

    /// Every edge of a kind that ends at groups or topics; of another kind, those that have flags. Sorted.
    pub fn links(&self, kind: EdgeKind) -> &[Link] {
        let from_kind = &self.links[self.links.partition_point(|link| link.kind < kind)..];
        &from_kind[..from_kind.partition_point(|link| link.kind == kind)]
    }

    pub fn flags(&self, kind: EdgeKind, other: impl Into<i64>) -> Flags {
        Link::find(self.links(kind), other).unwrap_or_default()
    }

    /// Those who block the reader, sorted. `None` if they are too many to keep.
    pub fn blockers(&self) -> Option<&[UserId]> {
        self.has_all_blockers.then(|| self.list(BLOCKERS))
    }

    pub(super) fn unchanged_since(self, changed: Position) -> Relations {
        Relations { changed, ..self }
    }

    /// Takes a change to an edge that the reader owns. It has no flags if it was removed.
    pub(super) fn set(&mut self, edge @ Edge { kind, other, .. }: Edge, flags: Option<Flags>, at: Position) {
        let is_news =
            user_list(kind).is_some_and(|list| self.set_listed(list, edge.other_user(), flags.is_some()));
        if is_news && kind == EdgeKind::Follow {
            self.follows_changed = at;
        }
        let place = self.links.binary_search_by_key(&(kind, other), |link| (link.kind, link.other));
        match (place, flags.map(|flags| Link { kind, other, flags }).filter(Link::is_kept)) {
            (Ok(index), Some(link)) => self.links[index] = link,
            (Ok(index), None) => _ = self.links.remove(index),
            (Err(index), Some(link)) => self.links.insert(index, link),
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

    fn new(reader: i64, ReaderEdges { edges, follows_changed }: ReaderEdges, read_at: Position) -> Relations {
        let place = |(edge, _): &(Edge, Flags)| match edge.owner == reader {
            true => user_list(edge.kind).map(|list| (list, edge.other_user())),
            false => Some((BLOCKERS, edge.owning_user())),
        };
        let mut places: Vec<_> = edges.iter().filter_map(place).collect();
        places.sort_unstable();
        let list_starts: [u32; _] =
            std::array::from_fn(|list| places.partition_point(|(other_list, _)| *other_list < list) as u32);
        let owned = edges.iter().filter(|(edge, _)| edge.owner == reader);
        let links = owned.map(|&(Edge { kind, other, .. }, flags)| Link { kind, other, flags });
        let mut links: Vec<_> = links.filter(Link::is_kept).collect();
        links.sort_unstable_by_key(|link| (link.kind, link.other));
        Relations {
            users: places.iter().map(|(_, user)| *user).collect(),
            has_all_blockers: places.len() - list_starts[BLOCKERS] as usize <= BLOCKERS_KEPT,
            list_starts,
            links,
            follows_changed,
            changed: read_at,
        }
    }
}

impl Fact for Relations {
    type Key = i64;

    fn load(snapshot: &mut Snapshot, readers: &[i64]) -> Result<Vec<Relations>> {
        let all = readers.iter().zip(edges::of_readers(snapshot.db, readers, BLOCKERS_KEPT + 1)?);
        Ok(all.map(|(reader, edges)| Relations::new(*reader, edges, snapshot.position)).collect())
    }
}

impl HeapBytes for Relations {
    fn heap_bytes(&self) -> usize {
        self.users.capacity() * size_of::<UserId>() + self.links.capacity() * size_of::<Link>()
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
