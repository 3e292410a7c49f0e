//! Accounts cost nothing to make, so any number of new ones can only add to what established users say.

use std::time::Duration;

use fanline_model::UserId;

use crate::node::Engagements;

/// An account is new until it is this old, and has engaged with this many posts.
pub const NEW_FOR: Duration = Duration::from_secs(24 * 3600);
const FEWEST_POSTS: usize = 3;

#[derive(Clone, Copy)]
pub struct Newcomers {
    last_old_user: UserId,
}

/// The weights of the votes for one post.
#[derive(Clone, Copy, Default)]
pub struct Votes {
    pub established: f32,
    pub new: f32,
}

impl Newcomers {
    pub const BY_HISTORY: Newcomers = Newcomers { last_old_user: UserId(u32::MAX) };

    /// Where over four fifths of all accounts are young, as after an import without dates, age tells nothing.
    pub fn after(last_old_user: UserId, users: usize) -> Newcomers {
        if (last_old_user.0 as usize) < users.div_ceil(5) {
            Newcomers::BY_HISTORY
        } else {
            Newcomers { last_old_user }
        }
    }

    pub fn has(self, graph: &Engagements, user: UserId) -> bool {
        user > self.last_old_user || graph.count_by(user) < FEWEST_POSTS
    }
}

impl Votes {
    pub fn add(&mut self, weight: f32, is_new: bool) {
        *(if is_new { &mut self.new } else { &mut self.established }) += weight;
    }

    /// New accounts together add less than the established ones gave, or than `least_limit` if that is more.
    pub fn total(self, least_limit: f32) -> f32 {
        let limit = self.established.max(least_limit);
        self.established + if self.new > 0.0 { limit * self.new / (self.new + limit) } else { 0.0 }
    }
}
