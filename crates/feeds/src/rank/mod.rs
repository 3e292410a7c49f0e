//! Ranked feeds: the home feed, a group's or a list's under `rank=NAME`, and `discover`.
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

use crate::feed::{
    Feeds,
    page::{Feed, PageRequest},
};

/// The ranking that is built in, and that `discover` uses unless it is told another.
pub const TOP: &str = "top";

#[derive(Clone, Copy)]
pub enum RankedFeed<'a> {
    /// It must have a viewer.
    Of(Feed<'a>),
    Discover {
        reader: &'a Id,
    },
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
        feed: RankedFeed<'_>,
        rank: &str,
        request: PageRequest<'_>,
    ) -> Result<Vec<u8>> {
        let ranking = self.rankings.get(rank).ok_or_else(|| {
            let known = self.rankings.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Code::InvalidParameter.because(format!("rank: there is no ranking {rank:.64?}; there is {known}"))
        })?;
        let (feed, discover) = match feed {
            RankedFeed::Of(feed) => (feed, None),
            RankedFeed::Discover { reader } => (Feed::Home { reader }, Some(&self.discover)),
        };
        let reader = feed
            .viewer()
            .ok_or_else(|| Code::InvalidParameter.because("rank: name the viewer to rank for"))?;
        RankedWalk { feeds, ranking, feed, discover, reader, request }.page().await
    }
}
