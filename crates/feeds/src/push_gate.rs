//! The last word on whether a new post is pushed. Any answer gives exact feeds.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fanline_model::{DeliveryMode, PushBudget, PushRates, Standing, Strategy, Time};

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

    pub fn admits(&self, author: Standing, now: Time) -> bool {
        let is_forced = self.strategy == Strategy::Push || author.delivery == DeliveryMode::Push;
        !self.is_shedding.load(Relaxed) && (is_forced || self.budget.pay_for(author.followers, now))
    }
}
