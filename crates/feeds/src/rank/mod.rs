//! Ranked feeds: the home feed, a group's or a list's under `rank=NAME`, `discover` and `for-you`.
//!
//! ```text
//! signals ─► sources ─► pool (features) ─► scorer ─► window, kept as a snapshot ─► diversity ─► judged again ─► page
//! ```
//!
//! A walk has a followed part, a recommended part, or both. A window fixes only the order within each part. What a
//! page shows of it is decided when the page is read.

mod blend;
mod cursor;
mod diversity;
mod explain;
mod features;
mod formula;
mod overlap;
mod pool;
mod reason;
mod refill;
mod scorers;
mod service;
mod settings;
mod show;
mod signals;
mod sources;
mod walk;
mod window;

use std::collections::BTreeMap;

use blend::Blend;
use fanline_model::{Code, Id, Result};
use features::Feature;
use formula::Formula;
use reason::{Reason, ReasonNames};
use scorers::Scorer;
use settings::RankingSettings;
pub use settings::Settings;
use signals::pulse::PulseCache;
use sources::discover::Discover;
use walk::RankedWalk;

use crate::feed::{
    Feeds,
    page::{Feed, PageRequest},
};

/// The rankings that are built in.
pub const TOP: &str = "top";
pub const PERSONAL: &str = "personal";

#[derive(Clone, Copy)]
pub enum RankedFeed<'a> {
    /// It must have a viewer.
    Of(Feed<'a>),
    Discover {
        reader: &'a Id,
    },
    ForYou {
        reader: &'a Id,
        /// The share of recommended posts, from 0 to 1.
        recommended: f64,
    },
}

#[derive(Clone, Copy)]
pub struct RankRequest<'a> {
    pub ranking: &'a str,
    /// The only sources to recommend from, with commas between.
    pub reasons: Option<&'a str>,
    pub explain: bool,
}

pub struct Ranker {
    rankings: BTreeMap<String, Ranking>,
    reason_names: ReasonNames,
    discover: Discover,
    pulse: PulseCache,
}

struct Ranking {
    name: String,
    settings: RankingSettings,
    scorer: Scorer,
}

impl Ranking {
    fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.settings.formula.iter().chain(&self.settings.keep_if)
    }

    /// An external scorer may use any feature.
    fn uses(&self, is_it: impl Fn(&Feature) -> bool) -> bool {
        matches!(self.scorer, Scorer::External(_))
            || self.formulas().flat_map(Formula::mentions).any(|(feature, _)| is_it(feature))
    }
}

impl Ranker {
    pub fn new(settings: &Settings) -> anyhow::Result<Ranker> {
        let mut rankings = BTreeMap::new();
        for (name, settings) in settings.rankings() {
            let scorer = Scorer::new(&name, &settings)?;
            rankings.insert(name.clone(), Ranking { name, settings, scorer });
        }
        let (reason_names, discover) = (settings.reason_names(), Discover::new(settings)?);
        Ok(Ranker { rankings, reason_names, discover, pulse: PulseCache::default() })
    }

    pub async fn page(
        &self,
        feeds: &Feeds,
        ranked_feed: RankedFeed<'_>,
        RankRequest { ranking, reasons, explain }: RankRequest<'_>,
        request: PageRequest<'_>,
    ) -> Result<Vec<u8>> {
        let refuse = |detail: String| Code::InvalidParameter.because(detail);
        let ranking = self.rankings.get(ranking).ok_or_else(|| {
            let known = self.rankings.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            refuse(format!("rank: there is no ranking {ranking:.64?}; there is {known}"))
        })?;
        let reasons = reasons.map(|list| list.split(',').map(|name| self.reason_names.find(name)).collect());
        let reasons: Option<Vec<Reason>> =
            reasons.transpose().map_err(|cause: String| refuse(format!("reasons: {cause}")))?;
        let (feed, recommended) = match ranked_feed {
            RankedFeed::Of(feed) => (feed, 0.0),
            RankedFeed::Discover { reader } => (Feed::Home { reader }, 1.0),
            RankedFeed::ForYou { reader, recommended } => (Feed::Home { reader }, recommended),
        };
        let blend = Blend::new(recommended)
            .ok_or_else(|| refuse(format!("recommended: {recommended} is not a number from 0 to 1")))?;
        let reader = feed.viewer().ok_or_else(|| refuse("rank: name the viewer to rank for".into()))?;
        let (ranker, signals) = (self, Default::default());
        RankedWalk {
            ranker,
            feeds,
            ranking,
            ranked_feed,
            feed,
            reader,
            blend,
            reasons,
            explain,
            request,
            signals,
        }
        .page()
        .await
    }
}
