//! Cuts a failing history down to the few steps that make it fail.

use std::time::{Duration, Instant};

/// After this, the shortest failure so far is given.
const PATIENCE: Duration = Duration::from_secs(120);

/// Leaves out stretches of `steps`, from halves down to single ones, for as long as the rest still fails.
/// `run` gives the failure, if there is one, and how many steps it took to come.
pub async fn shrink<F>(
    mut steps: Vec<u64>,
    mut failure: F,
    mut run: impl AsyncFnMut(&[u64]) -> Option<(F, usize)>,
) -> (Vec<u64>, F) {
    let (began, mut stretch) = (Instant::now(), steps.len().div_ceil(2));
    while stretch > 0 && began.elapsed() < PATIENCE {
        let (before, mut start) = (steps.len(), 0);
        while start < steps.len() && began.elapsed() < PATIENCE {
            let mut fewer = [&steps[..start], &steps[steps.len().min(start + stretch)..]].concat();
            match run(&fewer).await {
                Some((found, taken)) => {
                    fewer.truncate(taken);
                    (steps, failure) = (fewer, found);
                }
                None => start += stretch,
            }
        }
        // One step that goes may let another go that was tried before.
        if stretch > 1 || steps.len() == before {
            stretch /= 2;
        }
    }
    (steps, failure)
}
