//! Finds the next events of some types, in one snapshot and with bounded work.

use fanline_model::{Event, Id, Named, Result, Time};
use fanline_store::{
    events::{self, Place},
    read::users,
    sql::Connection,
};

use super::Types;

const EVENTS_IN_A_READ: usize = 1_000;
/// After this many reads, a scan for a rare type gives back what it has, and the place that it has reached.
const MOST_READS: usize = 20;

#[derive(Clone, Copy)]
pub enum Start {
    Oldest,
    Now,
    After(Place),
}

pub struct Scanned {
    pub found: Vec<Found>,
    /// Everything before this has been found or passed over.
    pub end: Place,
    /// Whether the scan reached the newest event.
    pub is_last: bool,
}

pub struct Found {
    pub before: Place,
    pub after: Place,
    pub at: Time,
    pub event: Event,
    /// The event's ids, with users' names in place of their numbers.
    pub ids: Vec<Option<Id>>,
}

/// `None` if the place has been trimmed or restored away.
pub fn scan(db: &mut dyn Connection, start: Start, types: &Types, limit: usize) -> Result<Option<Scanned>> {
    let end = match start {
        Start::Oldest => events::start(db)?,
        Start::Now => events::end(db)?,
        Start::After(place) => place,
    };
    let mut scanned = Scanned { found: Vec::new(), end, is_last: false };
    for reads in 0..MOST_READS {
        // One read is enough unless some events are passed over.
        let size = if reads == 0 { limit } else { EVENTS_IN_A_READ };
        let Some(stretch) = events::after(db, scanned.end, size)? else { return Ok(None) };
        let mut rest = stretch.events.into_iter();
        while scanned.found.len() < limit
            && let Some(stored) = rest.next()
        {
            let before = std::mem::replace(&mut scanned.end, stored.after);
            if types.has(stored.event.kind) {
                let (after, at, event) = (stored.after, stored.at, stored.event);
                scanned.found.push(Found { before, after, at, event, ids: Vec::new() });
            }
        }
        if rest.next().is_none() {
            (scanned.end, scanned.is_last) = (stretch.end, stretch.is_last);
        }
        if scanned.is_last || scanned.found.len() == limit {
            break;
        }
    }
    name_users(db, &mut scanned.found)?;
    Ok(Some(scanned))
}

/// In the scan's own snapshot, since a restored database may give a number to someone else.
fn name_users(db: &mut dyn Connection, found: &mut [Found]) -> Result<()> {
    let ids = found.iter().flat_map(|found| &found.event.ids);
    let numbers =
        Vec::from_iter(ids.filter_map(|id| if let Named::User(user) = id { Some(*user) } else { None }));
    let names = if numbers.is_empty() { Default::default() } else { users::ids(db, &numbers)? };
    let name = |id: &Named| match id {
        Named::User(user) => names.get(user).cloned(),
        Named::Id(id) => Some(id.clone()),
        Named::Nothing => None,
    };
    for found in found {
        found.ids = found.event.ids.iter().map(name).collect();
    }
    Ok(())
}
