//! Who has lately reacted to, commented on or reposted what: the graph that recommendations walk.
//!
//! It follows the log, and knows nothing of who may see what. Whoever walks it judges each user and post.

pub(super) mod refill;
mod table;

use std::time::Instant;

use fanline_model::{Position, Tallies, UserId};
use foldhash::HashSet;
use table::{Age, Table};

/// The part of the budget that holds users' lists, in percent.
const USERS_SHARE: usize = 60;
const COMMENT: u16 = 1;
const REPOST: u16 = 2;
/// The other bits stand for kinds of reaction. Any further kinds share the last.
const REACTION_BITS: usize = 14;

pub struct Engagements {
    by_user: Table<UserId, Act>,
    by_post: Table<Position, UserId>,
    reaction_kinds: Vec<Box<str>>,
    /// `None` once what was stored before the node began to follow the log has been read.
    refill: Option<Refill>,
    /// When a user last became private, or was erased or suspended.
    pub user_hidden_at: Position,
}

struct Refill {
    began: Instant,
    /// What the log has taken back since the rows that are on their way were asked for.
    undone: HashSet<(UserId, Position, u16)>,
}

/// All that one user has done to one post.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub struct Act {
    post: Position,
    kinds: u16,
}

impl Act {
    pub fn post(self) -> Position {
        self.post
    }

    pub fn is_reaction(self) -> bool {
        self.kinds & !(COMMENT | REPOST) != 0
    }

    pub fn is_repost(self) -> bool {
        self.kinds & REPOST != 0
    }
}

impl Engagements {
    pub(super) fn new(budget: u64) -> Engagements {
        let percent = budget as usize / 100;
        Engagements {
            by_user: Table::new(percent * USERS_SHARE),
            by_post: Table::new(percent * (100 - USERS_SHARE)),
            reaction_kinds: Vec::new(),
            refill: Some(Refill { began: Instant::now(), undone: HashSet::default() }),
            user_hidden_at: Position(0),
        }
    }

    /// Latest first.
    pub fn by(&self, user: UserId) -> impl Iterator<Item = Act> {
        self.by_user.get(&user).into_iter().flat_map(|list| list.latest.iter().rev().copied())
    }

    /// Those who engaged with a post, latest first.
    pub fn fans_of(&self, post: Position) -> impl Iterator<Item = UserId> {
        self.by_post.get(&post).into_iter().flat_map(|list| list.latest.iter().rev().copied())
    }

    /// How many posts [`Engagements::by`] gives.
    pub fn count_by(&self, user: UserId) -> usize {
        self.by_user.get(&user).map_or(0, |list| list.latest.len())
    }

    /// With those whom [`Engagements::fans_of`] no longer gives.
    pub fn count_fans(&self, post: Position) -> u32 {
        self.by_post.get(&post).map_or(0, |list| list.total)
    }

    pub(super) fn bytes(&self) -> u64 {
        (self.by_user.bytes() + self.by_post.bytes()) as u64
    }

    pub(super) fn record(&mut self, user: UserId, post: Position, kind: &str, added: bool) {
        let kind = self.bit(kind);
        if added { self.add(user, post, kind, Age::Newest) } else { self.remove(user, post, kind) }
    }

    /// Adding twice is the same as adding once, so a refill may overlap the log.
    fn add(&mut self, user: UserId, post: Position, kind: u16, age: Age) {
        let acts = self.by_user.get_mut(&user);
        if let Some(act) = acts.and_then(|acts| acts.latest.iter_mut().find(|act| act.post() == post)) {
            act.kinds |= kind;
            return;
        }
        self.by_user.add(user, Act { post, kinds: kind }, age);
        if !self.by_post.get(&post).is_some_and(|fans| fans.latest.contains(&user)) {
            self.by_post.add(post, user, age);
        }
    }

    /// Deleting one of two comments forgets both, which errs on the side of what the user took back.
    fn remove(&mut self, user: UserId, post: Position, kind: u16) {
        if let Some(refill) = &mut self.refill {
            refill.undone.insert((user, post, kind));
        }
        let mut was_counted = false;
        if let Some(acts) = self.by_user.get_mut(&user)
            && let Some(index) = acts.latest.iter().position(|act| act.post() == post)
        {
            acts.latest[index].kinds &= !kind;
            if acts.latest[index].kinds != 0 {
                return;
            }
            was_counted = acts.latest.remove(index).is_some();
        }
        if let Some(fans) = self.by_post.get_mut(&post) {
            let removed = fans.latest.iter().position(|fan| *fan == user).map(|at| fans.latest.remove(at));
            fans.total = fans.total.saturating_sub((was_counted || removed.is_some()).into());
        }
    }

    fn bit(&mut self, kind: &str) -> u16 {
        match kind {
            Tallies::COMMENT => COMMENT,
            Tallies::REPOST => REPOST,
            _ => {
                let known = self.reaction_kinds.iter().position(|known| **known == *kind);
                if known.is_none() && self.reaction_kinds.len() < REACTION_BITS {
                    self.reaction_kinds.push(kind.into());
                }
                4 << known.unwrap_or(self.reaction_kinds.len() - 1)
            }
        }
    }
}
