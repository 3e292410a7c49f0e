//! The authors table: each user's [`AuthorRow`], once a read has asked for it.
//!
//! A page looks at the row of everyone whom its reader follows, so this is an array by user number and not a hash
//! table. Where users outnumber the slots, one whose slot is taken gets one of the next few.

use fanline_model::{AuthorRow, Position, Result, UserId};
use fanline_store::read::users;

use super::{
    cache::HeapBytes,
    fact::{Fact, Snapshot},
};

/// Slots are allocated this many at a time, when the first of them is used.
const SLOTS_IN_A_BLOCK: usize = 256;
/// How many slots a user may be in. One row that is lacking costs a page a load, so rows must seldom displace each other.
const CHOICES: usize = 16;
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
        if user == UserId::STRANGER {
            return Some(&AuthorRow::NEW);
        }
        let (block, first) = self.place(user);
        let block = self.blocks.get(block)?.as_ref()?;
        let (holder, row) = &block[find(block, first, user)?];
        (*holder == user).then_some(row)
    }

    pub fn bytes(&self) -> u64 {
        (self.blocks_used * SLOTS_IN_A_BLOCK * size_of::<Slot>()) as u64
    }

    /// Takes a row read at a position that the node has applied, unless the log has overtaken it.
    pub fn install(&mut self, user: UserId, row: AuthorRow, read_at: Position) {
        if user == UserId::STRANGER || self.changed_after(user, read_at) {
            return;
        }
        let (block, first) = self.place(user);
        if self.blocks.len() <= block {
            self.blocks.resize_with(block + 1, || None);
        }
        self.blocks_used += usize::from(self.blocks[block].is_none());
        let empty = || Box::new([(UserId::STRANGER, AuthorRow::NEW); _]);
        let block = self.blocks[block].get_or_insert_with(empty);
        let any = || (first + rand::random_range(0..CHOICES)) % SLOTS_IN_A_BLOCK;
        block[find(block, first, user).unwrap_or_else(any)] = (user, row);
    }

    /// May say so of a row that did not change.
    pub fn changed_after(&self, user: UserId, position: Position) -> bool {
        self.changed[user.0 as usize % BUCKETS] > position
    }

    /// Gives the row for a change at this position to be applied to, if it is here.
    pub fn change(&mut self, user: UserId, at: Position) -> Option<&mut AuthorRow> {
        self.changed[user.0 as usize % BUCKETS] = at;
        self.just_changed.push(user);
        let (block, first) = self.place(user);
        let block = self.blocks.get_mut(block)?.as_mut()?;
        let (holder, row) = &mut block[find(block, first, user)?];
        (*holder == user).then_some(row)
    }

    pub fn take_changes(&mut self) -> Vec<UserId> {
        std::mem::take(&mut self.just_changed)
    }

    /// A block, and the first of the user's choices in it.
    fn place(&self, user: UserId) -> (usize, usize) {
        // Dividing costs more than the rest of a lookup.
        let slot =
            if (user.0 as usize) < self.slots { user.0 as usize } else { user.0 as usize % self.slots };
        (slot / SLOTS_IN_A_BLOCK, slot % SLOTS_IN_A_BLOCK)
    }
}

/// The user's slot, or else the first free one of their choices. No slot is ever freed, so they cannot be beyond that.
fn find(block: &[Slot; SLOTS_IN_A_BLOCK], first: usize, user: UserId) -> Option<usize> {
    let mut choices = (first..first + CHOICES).map(|slot| slot % SLOTS_IN_A_BLOCK);
    choices.find(|slot| block[*slot].0 == user || block[*slot].0 == UserId::STRANGER)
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

    fn row_of(user: u32) -> AuthorRow {
        AuthorRow { history_days: user, ..AuthorRow::NEW }
    }

    #[test]
    fn users_whose_choices_are_all_taken_displace_each_other_and_an_overtaken_row_is_refused() {
        let mut authors = Authors::new(size_of::<Slot>() as u64, UserId(100));
        (1..=100).for_each(|user| authors.install(UserId(user), row_of(user), Position(10)));
        let kept = Vec::from_iter((1..=100).filter_map(|user| Some((user, *authors.get(UserId(user))?))));
        assert_eq!(kept.len(), CHOICES);
        assert!(kept.iter().all(|(user, row)| *row == row_of(*user)));

        authors.change(UserId(100), Position(20)).unwrap().private = true;
        authors.install(UserId(100), row_of(100), Position(10));
        assert!(authors.get(UserId(100)).unwrap().private);
        assert_eq!(authors.change(UserId(101), Position(20)), None);
        authors.install(UserId(101), row_of(101), Position(10));
        assert_eq!(authors.get(UserId(101)), None);
    }

    #[test]
    fn a_table_that_is_a_quarter_full_has_lost_no_row() {
        use rand::{RngExt, SeedableRng, rngs::StdRng};
        let mut random = StdRng::seed_from_u64(1);
        let users = Vec::from_iter((0..4_096).map(|_| random.random_range(1..10_000_000)));
        let mut authors = Authors::new(16_384 * size_of::<Slot>() as u64, UserId(10_000_000));
        users.iter().for_each(|user| authors.install(UserId(*user), row_of(*user), Position(10)));
        assert!(users.iter().all(|user| authors.get(UserId(*user)) == Some(&row_of(*user))));
    }
}
