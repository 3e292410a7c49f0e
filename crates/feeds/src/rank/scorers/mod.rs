//! What gives candidates their scores.

mod batch;
pub mod external;

use anyhow::Context;

use super::{formula::Formula, service::Service, settings::RankingSettings};

pub enum Scorer {
    /// Scores each candidate as it is recalled.
    Formula(Formula),
    /// Scores a whole window in one request, which may fail.
    External(Service),
}

impl Scorer {
    pub fn new(name: &str, settings: &RankingSettings) -> anyhow::Result<Scorer> {
        let title = format!("the scorer of the ranking {name}");
        let scorer = match &settings.scorer {
            Some(url) => Service::new(title, url.clone(), settings.deadline).map(Scorer::External),
            None => settings.formula.clone().map(Scorer::Formula).context("give a formula or a scorer"),
        };
        scorer.with_context(|| format!("rankings.{name}"))
    }
}
