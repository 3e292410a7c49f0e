//! Keeps `hybrid` from spending more on pushing than inboxes give back.
//!
//! A post costs one unit for each follower. Each second adds enough budget to use a few percent of a core, and a read
//! that asks for an inbox adds about what the inbox saves it. A post that the budget cannot pay for is pulled.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Time;

/// In followers.
#[derive(Clone, Copy, Debug)]
pub struct PushRates {
    pub each_second: f64,
    pub each_read: f64,
    pub most_saved: f64,
}

impl PushRates {
    pub const IN_PROCESS: PushRates =
        PushRates { each_second: 200_000.0, each_read: 32.0, most_saved: 1_000_000.0 };
    /// A push costs ten times as much there, but only a read that would otherwise load outboxes asks for an inbox.
    pub const REDIS: PushRates = PushRates { each_second: 20_000.0, each_read: 100.0, most_saved: 50_000.0 };
}

pub struct PushBudget {
    rates: PushRates,
    uncounted_reads: AtomicU64,
    /// What is left, and as of when.
    balance: Mutex<(f64, Time)>,
    refusals: AtomicU64,
}

impl PushBudget {
    pub fn new(rates: PushRates) -> PushBudget {
        let balance = Mutex::new((rates.most_saved, Time(0)));
        PushBudget { rates, uncounted_reads: AtomicU64::new(0), balance, refusals: AtomicU64::new(0) }
    }

    pub fn count_read(&self) {
        self.uncounted_reads.fetch_add(1, Relaxed);
    }

    /// As the budget runs low the largest authors are refused first, whose outboxes are the likeliest to be cached.
    pub fn pay_for(&self, followers: u64, now: Time) -> bool {
        let PushRates { each_second, each_read, most_saved } = self.rates;
        let (left, as_of) = &mut *self.balance.lock();
        let seconds = now.since(std::mem::replace(as_of, now)).as_secs_f64();
        let earned = seconds * each_second + self.uncounted_reads.swap(0, Relaxed) as f64 * each_read;
        *left = most_saved.min(*left + earned);
        // A full budget pays for anyone, and goes into debt.
        let is_paid = *left >= most_saved.min(followers as f64);
        match is_paid {
            true => *left -= followers as f64,
            false => _ = self.refusals.fetch_add(1, Relaxed),
        }
        is_paid
    }

    pub fn refusals(&self) -> u64 {
        self.refusals.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATES: PushRates = PushRates { each_second: 10.0, each_read: 5.0, most_saved: 100.0 };

    fn paid<const N: usize>(budget: &PushBudget, posts: [(i64, u64); N]) -> [bool; N] {
        posts.map(|(second, followers)| budget.pay_for(followers, Time(second * 1_000_000)))
    }

    #[test]
    fn small_authors_are_still_pushed_when_large_ones_are_not_and_time_and_reads_earn_more() {
        let budget = PushBudget::new(RATES);
        assert_eq!(
            paid(&budget, [(0, 60), (0, 60), (0, 40), (0, 1), (1, 10)]),
            [true, false, true, false, true]
        );
        (0..4).for_each(|_| budget.count_read());
        assert_eq!(paid(&budget, [(1, 21), (1, 20)]), [false, true]);
        assert_eq!(budget.refusals(), 3);
    }

    #[test]
    fn savings_are_capped_and_an_author_above_the_cap_is_paid_for_in_debt() {
        let budget = PushBudget::new(RATES);
        assert_eq!(paid(&budget, [(1_000, 300), (1_020, 1), (1_021, 10)]), [true, false, true]);
    }
}
