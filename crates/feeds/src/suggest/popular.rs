//! The most followed users, whom all readers of a node share.
//!
//! An index on follower counts would slow every follow. Instead, requests take turns to sweep the users, a stretch each.

use std::{
    cmp::Reverse,
    time::{Duration, Instant},
};

use fanline_model::{Result, UserId};
use fanline_store::read::suggestions;
use parking_lot::Mutex;

use crate::node::Node;

const KEPT: usize = 1_000;
const STRETCH: usize = 100_000;
const REST_BETWEEN_SWEEPS: Duration = Duration::from_secs(60);
/// So few users are cheap enough to read for every walk.
const FEW_USERS: usize = 2_000;

#[derive(Default)]
pub struct Popular(Mutex<Sweep>);

#[derive(Default)]
struct Sweep {
    /// With their followers, the most followed first.
    users: Vec<(UserId, i64)>,
    /// The last user number read in this sweep.
    reached: usize,
    rests_until: Option<Instant>,
}

impl Popular {
    /// Each with their followers.
    pub async fn users(&self, node: &Node) -> Result<Vec<(UserId, i64)>> {
        let due = self.0.lock().due_stretch();
        if let Some(stretch) = due {
            let found = node.store.read(move |db| suggestions::most_followed(db, stretch, KEPT)).await?;
            let users = node.users();
            self.0.lock().take(stretch, found, users);
        }
        Ok(self.0.lock().users.clone())
    }
}

impl Sweep {
    fn due_stretch(&self) -> Option<[usize; 2]> {
        let is_due = self.rests_until.is_none_or(|until| Instant::now() >= until);
        is_due.then_some([self.reached + 1, self.reached + STRETCH])
    }

    fn take(&mut self, [first, last]: [usize; 2], found: Vec<(UserId, i64)>, users: usize) {
        self.users.retain(|(user, _)| !(first..=last).contains(&(user.0 as usize)));
        self.users.extend(found);
        self.users.sort_unstable_by_key(|&(user, followers)| (Reverse(followers), user));
        self.users.truncate(KEPT);
        let is_finished = last >= users;
        self.reached = if is_finished { 0 } else { last };
        self.rests_until = (is_finished && users > FEW_USERS).then(|| Instant::now() + REST_BETWEEN_SWEEPS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_goes_through_a_large_network_in_stretches_and_then_rests() {
        let (mut sweep, users) = (Sweep::default(), 2 * STRETCH + 1);
        sweep.users = vec![(UserId(7), 99)];
        for followers in [20, 30, 10] {
            let stretch = sweep.due_stretch().unwrap();
            sweep.take(stretch, vec![(UserId(stretch[0] as u32), followers)], users);
        }
        assert_eq!(sweep.users, [(UserId(100_001), 30), (UserId(1), 20), (UserId(200_001), 10)]);
        assert_eq!(sweep.due_stretch(), None);
    }
}
