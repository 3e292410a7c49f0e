//! Bounds the bytes that callers keep in memory, so that none of them can crowd out the others.
//!
//! The key has room of its own. Tokens share theirs, and each user may take only a part of it.

use std::{collections::HashMap, sync::Arc};

use fanline_model::{Code, Id, Result};
use parking_lot::Mutex;

use super::auth::Caller;

/// In bytes. A caller who is under these may take any amount, so that the largest answer can be sent at all.
pub struct Limits {
    pub key: usize,
    pub all_users: usize,
    pub one_user: usize,
}

pub struct Budget {
    /// What the bytes are, for a refusal: "request bodies".
    what: &'static str,
    limits: Limits,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    by_key: usize,
    by_all_users: usize,
    by_user: HashMap<Id, usize>,
}

/// Bytes that count against a caller until this is dropped.
pub struct Charge {
    budget: Arc<Budget>,
    /// `None` for the key.
    user: Option<Id>,
    bytes: usize,
}

impl Budget {
    pub fn new(what: &'static str, limits: Limits) -> Arc<Budget> {
        Arc::new(Budget { what, limits, held: Mutex::default() })
    }

    /// Refuses a caller who may take no more.
    pub fn check(&self, caller: &Caller) -> Result<()> {
        let (held, limits) = (self.held.lock(), &self.limits);
        let is_full = match caller.user() {
            None => held.by_key >= limits.key,
            Some(user) if held.by_user.get(user).is_some_and(|bytes| *bytes >= limits.one_user) => {
                let detail = format!("Authorization: this user has too many large {}", self.what);
                return Err(Code::RateLimited.because(detail));
            }
            // The user who holds most is left out, so that no single answer, however large, fills the room.
            Some(_) => {
                let most = || held.by_user.values().copied().max().unwrap_or(0);
                held.by_all_users >= limits.all_users && held.by_all_users - most() >= limits.all_users
            }
        };
        match is_full {
            true => Err(Code::Overloaded.because(format!("the node has too many large {}", self.what))),
            false => Ok(()),
        }
    }

    /// Never refuses: call [`Budget::check`] first.
    pub fn charge(self: &Arc<Self>, caller: &Caller, bytes: usize) -> Charge {
        let mut charge = Charge { budget: self.clone(), user: caller.user().cloned(), bytes: 0 };
        charge.add(bytes);
        charge
    }
}

impl Charge {
    pub fn add(&mut self, bytes: usize) {
        if bytes == 0 {
            return;
        }
        self.bytes += bytes;
        let mut held = self.budget.held.lock();
        match &self.user {
            None => held.by_key += bytes,
            Some(user) => {
                held.by_all_users += bytes;
                *held.by_user.entry(user.clone()).or_default() += bytes;
            }
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        let mut held = self.budget.held.lock();
        let Some(user) = &self.user else {
            held.by_key -= self.bytes;
            return;
        };
        held.by_all_users -= self.bytes;
        let own = held.by_user.get_mut(user).expect("a charge is counted until it is dropped");
        *own -= self.bytes;
        if *own == 0 {
            held.by_user.remove(user);
        }
    }
}

#[cfg(test)]
mod tests {
    use fanline_model::Time;

    use super::*;
    use crate::token::Token;

    fn user(name: &str) -> Caller {
        Caller::User(Token { user: name.parse().unwrap(), may_write: false, issued: None, expires: Time(0) })
    }

    fn budget() -> Arc<Budget> {
        Budget::new("things", Limits { key: 100, all_users: 20, one_user: 10 })
    }

    fn refusal(budget: &Budget, caller: &Caller) -> Option<Code> {
        budget.check(caller).err().map(|error| error.code)
    }

    #[test]
    fn one_user_who_holds_more_than_all_the_room_keeps_out_nobody_else() {
        let budget = budget();
        let _huge = budget.charge(&user("eve"), 1000);
        assert_eq!(refusal(&budget, &user("eve")), Some(Code::RateLimited));
        assert_eq!(refusal(&budget, &user("ada")), None);
        assert_eq!(refusal(&budget, &Caller::Key), None);
    }

    #[test]
    fn many_users_fill_the_room_of_tokens_until_their_charges_are_dropped() {
        let budget = budget();
        let charges = ["a", "b", "c"].map(|name| budget.charge(&user(name), 10));
        assert_eq!(refusal(&budget, &user("ada")), Some(Code::Overloaded));
        assert_eq!(refusal(&budget, &Caller::Key), None);
        drop(charges);
        assert_eq!(refusal(&budget, &user("a")), None);
        assert!(budget.held.lock().by_user.is_empty());
    }

    #[test]
    fn the_key_fills_only_its_own_room() {
        let budget = budget();
        let charge = budget.charge(&Caller::Key, 100);
        assert_eq!(refusal(&budget, &Caller::Key), Some(Code::Overloaded));
        assert_eq!(refusal(&budget, &user("ada")), None);
        drop(charge);
        assert_eq!(refusal(&budget, &Caller::Key), None);
    }
}
