use std::{sync::Arc, time::Instant};

use fanline_model::{Mark, Result};
use fanline_store::{log, stats::Stats};
use tokio::sync::Mutex;

use super::Engine;

/// A count is reused for this many times as long as it took, so that asking often costs little.
const REUSE: u32 = 20;
/// With fewer users than this, a count is cheap and never stale.
const SMALL_NETWORK: u64 = 10_000;

pub struct Counted {
    stats: Stats,
    as_of: Mark,
    reuse_until: Instant,
}

pub type Latest = Arc<Mutex<Option<Counted>>>;

impl Engine {
    pub async fn stats(&self) -> Result<Stats> {
        let mut latest = self.latest_stats.clone().lock_owned().await;
        self.node.catch_up().await?;
        let still_good =
            |counted: &&Counted| counted.as_of == self.node.mark() || Instant::now() < counted.reuse_until;
        if let Some(counted) = latest.as_ref().filter(still_good) {
            return Ok(counted.stats.clone());
        }
        // The query holds the lock, so that callers who hang up cannot start one count after another.
        let count = self.store.read(move |db| {
            let (began, as_of, stats) = (Instant::now(), log::end(db)?, Stats::count(db)?);
            let reuse = if stats.users < SMALL_NETWORK { 0 } else { REUSE };
            *latest =
                Some(Counted { stats: stats.clone(), as_of, reuse_until: began + began.elapsed() * reuse });
            Ok(stats)
        });
        count.await
    }
}
