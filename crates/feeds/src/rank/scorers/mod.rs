//! What gives candidates their scores.

mod batch;
mod breaker;
mod external;

use anyhow::Context;
use external::External;

use super::{features::Feature, formula::Formula, settings::RankingSettings};

pub enum Scorer {
    /// Scores each candidate as it is recalled.
    Formula(Formula),
    /// Scores a whole window in one request, which may fail.
    External(External),
}

impl Scorer {
    pub fn uses(&self, feature: &Feature) -> bool {
        match self {
            Scorer::Formula(formula) => formula.mentions().iter().any(|(mentioned, _)| mentioned == feature),
            Scorer::External(_) => true,
        }
    }

    pub fn new(name: &str, settings: &RankingSettings) -> anyhow::Result<Scorer> {
        let scorer = match &settings.scorer {
            Some(url) => External::new(name, url.clone(), settings.deadline).map(Scorer::External),
            None => settings.formula.clone().map(Scorer::Formula).context("give a formula or a scorer"),
        };
        scorer.with_context(|| format!("rankings.{name}"))
    }
}
