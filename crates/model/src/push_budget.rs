//! Keeps `hybrid` from spending more on pushing than inboxes give back.
//!
//! A post costs one unit for each follower. An author who is much read pays for their own: each showing of theirs on a
//! page that asked for an inbox earns about what the inbox saves. Any other post is paid from a common balance, which
//! grows by enough each second to use a few percent of a core. The lower that is, the fewer followers it pays for.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Time, UserId};

/// Authors beyond this many share their counts, which only blurs who is pushed.
const COUNTS: usize = 1 << 16;
/// One post may take at most one part in this many of the balance. The largest authors, whose outboxes are the likeliest
/// to be cached, are then refused first.
const PARTS: f64 = 10.0;

/// In followers.
#[derive(Clone, Copy, Debug)]
pub struct PushRates {
    pub each_second: f64,
    pub each_showing: f64,
    pub most_saved: f64,
}

impl PushRates {
    pub const IN_PROCESS: PushRates =
        PushRates { each_second: 200_000.0, each_showing: 1.5, most_saved: 1_000_000.0 };
    /// A push costs ten times as much there, but only a read that would otherwise load outboxes asks for an inbox.
    pub const REDIS: PushRates = PushRates { each_second: 20_000.0, each_showing: 1.0, most_saved: 50_000.0 };
}

pub struct PushBudget {
    rates: PushRates,
    /// How often each author has been shown since their last post.
    showings: Box<[AtomicU32]>,
    /// What is left, and as of when.
    balance: Mutex<(f64, Time)>,
    refusals: AtomicU64,
}

impl PushBudget {
    pub fn new(rates: PushRates) -> PushBudget {
        PushBudget {
            rates,
            showings: (0..COUNTS).map(|_| AtomicU32::new(0)).collect(),
            balance: Mutex::new((rates.most_saved, Time(0))),
            refusals: AtomicU64::new(0),
        }
    }

    /// A count that a race loses does no harm, and a locked addition would slow every page.
    pub fn count_showing(&self, author: UserId) {
        let showings = self.showings_of(author);
        showings.store(showings.load(Relaxed).saturating_add(1), Relaxed);
    }

    /// The most followers that the common balance would pay for.
    pub fn threshold(&self, now: Time) -> u64 {
        (self.grown(*self.balance.lock(), now) / PARTS) as u64
    }

    pub fn would_pay_for(&self, author: UserId, followers: u64, now: Time) -> bool {
        self.has_earned(self.showings_of(author).load(Relaxed), followers) || followers <= self.threshold(now)
    }

    pub fn pay_for(&self, author: UserId, followers: u64, now: Time) -> bool {
        if self.has_earned(self.showings_of(author).swap(0, Relaxed), followers) {
            return true;
        }
        let balance = &mut *self.balance.lock();
        let left = self.grown(*balance, now);
        let is_paid = followers as f64 <= left / PARTS;
        *balance = (if is_paid { left - followers as f64 } else { left }, now);
        self.refusals.fetch_add((!is_paid).into(), Relaxed);
        is_paid
    }

    pub fn refusals(&self) -> u64 {
        self.refusals.load(Relaxed)
    }

    fn has_earned(&self, showings: u32, followers: u64) -> bool {
        f64::from(showings) * self.rates.each_showing >= followers as f64
    }

    fn grown(&self, (left, as_of): (f64, Time), now: Time) -> f64 {
        self.rates.most_saved.min(left + now.since(as_of).as_secs_f64() * self.rates.each_second)
    }

    fn showings_of(&self, author: UserId) -> &AtomicU32 {
        &self.showings[author.0 as usize % COUNTS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATES: PushRates = PushRates { each_second: 10.0, each_showing: 5.0, most_saved: 100.0 };

    fn second(number: i64) -> Time {
        Time(number * 1_000_000)
    }

    #[test]
    fn the_threshold_falls_under_load_and_rises_again_up_to_its_cap() {
        let budget = PushBudget::new(RATES);
        let paid = [11, 10, 10, 9, 8].map(|followers| budget.pay_for(UserId(1), followers, second(0)));
        assert_eq!((paid, budget.refusals()), ([false, true, false, true, true], 2));
        assert_eq!([0, 1, 1_000].map(|at| budget.threshold(second(at))), [7, 8, 10]);
    }

    #[test]
    fn an_author_who_is_read_enough_is_pushed_above_the_threshold_and_another_is_not() {
        let budget = PushBudget::new(RATES);
        (0..4).for_each(|_| budget.count_showing(UserId(1)));
        assert_eq!(
            [20, 21].map(|followers| budget.would_pay_for(UserId(1), followers, second(0))),
            [true, false]
        );
        assert_eq!(
            [2, 1, 1].map(|author| budget.pay_for(UserId(author), 20, second(0))),
            [false, true, false]
        );
        assert_eq!(budget.threshold(second(0)), 10);
    }
}
