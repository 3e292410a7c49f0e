//! Spares readers the wait for a service that keeps failing, and spares the service their requests.

use std::time::{Duration, Instant};

const FAILURES_TO_OPEN: u32 = 5;
const REST: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Breaker {
    failures_in_a_row: u32,
    open_until: Option<Instant>,
}

impl Breaker {
    /// While it is open, one request passes after each rest.
    pub fn admits(&mut self, now: Instant) -> bool {
        match &mut self.open_until {
            Some(until) if now < *until => return false,
            Some(until) => *until = now + REST,
            None => {}
        }
        true
    }

    /// Says whether it had been open.
    pub fn succeeded(&mut self) -> bool {
        std::mem::take(self).open_until.is_some()
    }

    pub fn failed(&mut self, now: Instant) {
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        if self.failures_in_a_row >= FAILURES_TO_OPEN {
            self.open_until = Some(now + REST);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_failures_in_a_row_let_one_request_through_after_each_rest_until_one_succeeds() {
        let (mut breaker, start) = (Breaker::default(), Instant::now());
        (0..4).for_each(|_| breaker.failed(start));
        assert!(!breaker.succeeded());
        for _ in 0..5 {
            assert!(breaker.admits(start));
            breaker.failed(start);
        }
        assert!(!breaker.admits(start + REST / 2));
        assert!(breaker.admits(start + REST) && !breaker.admits(start + REST));
        assert!(breaker.admits(start + REST * 2) && breaker.succeeded());
        assert!(breaker.admits(start + REST * 2));
    }
}
