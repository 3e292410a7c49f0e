//! The last word on whether a new post is pushed. Any answer gives exact feeds.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fanline_model::{DeliveryMode, PushBudget, PushRates, Standing, Strategy, Time, UserId};

pub struct PushGate {
    pub budget: PushBudget,
    strategy: Strategy,
    is_shedding: AtomicBool,
}

impl PushGate {
    pub fn new(strategy: Strategy, rates: PushRates) -> PushGate {
        PushGate { budget: PushBudget::new(rates), strategy, is_shedding: AtomicBool::new(false) }
    }

    /// While set, new posts are left to be pulled.
    pub fn shed(&self, is_shedding: bool) {
        self.is_shedding.store(is_shedding, Relaxed);
    }

    pub fn admits(&self, author: UserId, standing: Standing, now: Time) -> bool {
        !self.is_shedding.load(Relaxed)
            && (self.is_forced(standing) || self.budget.pay_for(author, standing.followers, now))
    }

    /// Whether the budget would pay for a post of this author now. It spends nothing.
    pub fn can_afford(&self, author: UserId, standing: Standing, now: Time) -> bool {
        self.is_forced(standing) || self.budget.would_pay_for(author, standing.followers, now)
    }

    fn is_forced(&self, author: Standing) -> bool {
        self.strategy == Strategy::Push || author.delivery == DeliveryMode::Push
    }
}
