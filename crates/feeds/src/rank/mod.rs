//! Ranked feeds: the home feed under `rank=NAME`, and `discover`.
//!
//! ```text
//! sources ─► pool (features) ─► scorer ─► window, kept as a snapshot ─► diversity ─► judged again ─► page
//! ```
//!
//! A window fixes only an order. What a page shows of it is decided when the page is read.

mod cursor;
mod diversity;
mod features;
mod formula;
mod pool;
mod scorers;
mod settings;
mod sources;
mod walk;
mod window;

use std::collections::BTreeMap;

use fanline_model::{Code, Id, Result};
use scorers::Scorer;
use settings::RankingSettings;
pub use settings::Settings;
pub use sources::Reason;
use sources::discover::Discover;
use walk::RankedWalk;

use crate::feed::{Feeds, page::PageRequest};

/// The ranking that is built in, and that `discover` uses unless it is told another.
pub const TOP: &str = "top";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RankedFeed {
    Home,
    Discover,
}

pub struct Ranker {
    rankings: BTreeMap<String, Ranking>,
    discover: Discover,
}

struct Ranking {
    name: String,
    settings: RankingSettings,
    scorer: Scorer,
}

impl Ranker {
    pub fn new(settings: &Settings) -> anyhow::Result<Ranker> {
        let mut rankings = BTreeMap::new();
        for (name, settings) in settings.rankings() {
            let scorer = Scorer::new(&name, &settings)?;
            rankings.insert(name.clone(), Ranking { name, settings, scorer });
        }
        Ok(Ranker { rankings, discover: Discover::new(settings.discover.clone()) })
    }

    pub async fn page(
        &self,
        feeds: &Feeds,
        feed: RankedFeed,
        reader: &Id,
        rank: &str,
        request: PageRequest<'_>,
    ) -> Result<Vec<u8>> {
        let ranking = self.rankings.get(rank).ok_or_else(|| {
            let known = self.rankings.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Code::InvalidParameter.because(format!("rank: there is no ranking {rank:.64?}; there is {known}"))
        })?;
        let discover = (feed == RankedFeed::Discover).then_some(&self.discover);
        RankedWalk { feeds, ranking, discover, reader, request }.page().await
    }
}
