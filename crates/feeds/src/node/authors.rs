//! The authors table: each user's [`AuthorRow`], once a read has asked for it.
//!
//! A page looks at the row of everyone whom its reader follows, so this is an array by user number and not a hash
//! table. Where users outnumber the slots, those who share a slot take turns in it.

use fanline_model::{AuthorRow, Position, Result, UserId};
use fanline_store::read::users;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// Slots are allocated this many at a time, when the first of them is used.
const SLOTS_IN_A_BLOCK: usize = 256;
const BUCKETS: usize = 4096;

/// An empty one has the stranger.
type Slot = (UserId, AuthorRow);

pub struct Authors {
    blocks: Vec<Option<Box<[Slot; SLOTS_IN_A_BLOCK]>>>,
    slots: usize,
    blocks_used: usize,
    /// When any user of each bucket last changed. Sharing a bucket only costs a row a second load.
    changed: Box<[Position]>,
    /// The users whom the commit being applied has changed.
    just_changed: Vec<UserId>,
    /// The highest number in use.
    pub last_user: UserId,
}

impl Authors {
    pub fn new(budget: u64, last_user: UserId) -> Authors {
        let slots = (budget as usize / size_of::<Slot>()).max(1);
        Authors {
            blocks: Vec::new(),
            slots,
            blocks_used: 0,
            changed: vec![Position(0); BUCKETS].into(),
            just_changed: Vec::new(),
            last_user,
        }
    }

    pub fn get(&self, user: UserId) -> Option<&AuthorRow> {
        let (block, slot) = self.place(user);
        let slot = self.blocks.get(block).and_then(Option::as_ref).map(|block| &block[slot]);
        match slot {
            Some((holder, row)) if *holder == user => Some(row),
            _ => (user == UserId::STRANGER).then_some(&AuthorRow::NEW),
        }
    }

    pub fn bytes(&self) -> u64 {
        (self.blocks_used * SLOTS_IN_A_BLOCK * size_of::<Slot>()) as u64
    }

    /// Takes a row read at a position that the node has applied, unless the log has overtaken it.
    pub fn install(&mut self, user: UserId, row: AuthorRow, read_at: Position) {
        if self.changed_after(user, read_at) {
            return;
        }
        let (block, slot) = self.place(user);
        if self.blocks.len() <= block {
            self.blocks.resize_with(block + 1, || None);
        }
        self.blocks_used += usize::from(self.blocks[block].is_none());
        let empty = || Box::new([(UserId::STRANGER, AuthorRow::NEW); _]);
        self.blocks[block].get_or_insert_with(empty)[slot] = (user, row);
    }

    /// May say so of a row that did not change.
    pub fn changed_after(&self, user: UserId, position: Position) -> bool {
        self.changed[user.0 as usize % BUCKETS] > position
    }

    /// Gives the row for a change at this position to be applied to, if it is here.
    pub fn change(&mut self, user: UserId, at: Position) -> Option<&mut AuthorRow> {
        self.changed[user.0 as usize % BUCKETS] = at;
        self.just_changed.push(user);
        let (block, slot) = self.place(user);
        let (holder, row) = &mut self.blocks.get_mut(block)?.as_mut()?[slot];
        (*holder == user).then_some(row)
    }

    pub fn take_changes(&mut self) -> Vec<UserId> {
        std::mem::take(&mut self.just_changed)
    }

    fn place(&self, user: UserId) -> (usize, usize) {
        // Dividing costs more than the rest of a lookup.
        let slot =
            if (user.0 as usize) < self.slots { user.0 as usize } else { user.0 as usize % self.slots };
        (slot / SLOTS_IN_A_BLOCK, slot % SLOTS_IN_A_BLOCK)
    }
}

impl Fact for AuthorRow {
    type Key = UserId;

    fn load(snapshot: &mut Snapshot, numbers: &[UserId]) -> Result<Vec<AuthorRow>> {
        users::authors(snapshot.db, numbers)
    }

    /// [`Authors`] keeps them.
    fn can_be_cached(&self) -> bool {
        false
    }
}

impl HeapBytes for AuthorRow {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_has_its_latest_user_and_refuses_a_row_that_the_log_has_overtaken() {
        let mut authors = Authors::new(2 * size_of::<Slot>() as u64, UserId(3));
        let private = AuthorRow { private: true, ..AuthorRow::NEW };
        authors.install(UserId(1), AuthorRow::NEW, Position(10));
        authors.install(UserId(3), private, Position(10));
        assert_eq!([1, 3].map(|user| authors.get(UserId(user))), [None, Some(&private)]);
        assert_eq!(authors.change(UserId(1), Position(20)), None);
        authors.install(UserId(1), AuthorRow::NEW, Position(10));
        assert_eq!(authors.get(UserId(1)), None);
    }
}
