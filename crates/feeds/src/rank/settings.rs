//! The `[rankings.NAME]` and `[discover]` tables of the config file.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer, de};
use url::Url;

use super::{TOP, diversity::STRETCH, features::Feature, formula::Formula};

const TOP_FORMULA: &str = "(1 + reactions + 2 * comments) ^ 0.8 * (1 + 2 * affinity) / (age_hours + 2) ^ 1.5";
pub const FEWEST_CANDIDATES: usize = 8;
const MOST_CANDIDATES: usize = 1_000;
const LONGEST_DEADLINE: Duration = Duration::from_secs(10);

/// Does not derive `Debug`: a scorer's URL may hold a password.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    rankings: BTreeMap<String, RankingSettings>,
    pub(super) discover: DiscoverSettings,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with a formula or a scorer")]
pub struct RankingSettings {
    pub formula: Option<Formula>,
    #[serde(deserialize_with = "http_url")]
    pub scorer: Option<Url>,
    #[serde(deserialize_with = "duration")]
    pub deadline: Duration,
    pub candidates: usize,
    #[serde(alias = "author-share")]
    pub author_share: usize,
    #[serde(alias = "kind-run")]
    pub kind_run: u8,
    #[serde(deserialize_with = "duration")]
    pub keep: Duration,
}

/// The deadline of each source, and their quotas.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of quotas")]
pub struct DiscoverSettings {
    #[serde(deserialize_with = "duration")]
    pub deadline: Duration,
    #[serde(alias = "reposted-by-following")]
    pub reposted_by_following: u16,
    #[serde(alias = "liked-by-following")]
    pub liked_by_following: u16,
    pub trending: u16,
    #[serde(alias = "friends-of-friends")]
    pub friends_of_friends: u16,
    pub recent: u16,
}

impl Default for RankingSettings {
    fn default() -> RankingSettings {
        RankingSettings {
            formula: None,
            scorer: None,
            deadline: Duration::from_millis(100),
            candidates: 200,
            author_share: 3,
            kind_run: 4,
            keep: Duration::from_secs(3600),
        }
    }
}

impl Default for DiscoverSettings {
    fn default() -> DiscoverSettings {
        DiscoverSettings {
            deadline: Duration::from_millis(500),
            reposted_by_following: 30,
            liked_by_following: 50,
            trending: 80,
            friends_of_friends: 60,
            recent: 20,
        }
    }
}

impl Settings {
    /// The keys of the config file that are read here.
    pub const TABLES: [&str; 2] = ["rankings", "discover"];

    pub fn read(tables: toml::Table) -> Result<Settings> {
        serde_path_to_error::deserialize(tables)
            .map_err(|error| anyhow!("{}: {}", error.path(), error.inner().message()))
    }

    /// `reactions` are the kinds that the server takes.
    pub fn check(&self, reactions: &[String]) -> Result<()> {
        for (name, ranking) in &self.rankings {
            let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
            ensure!(
                (1..=64).contains(&name.len()) && name.chars().all(is_plain),
                "rankings.{name:?}: a name is 1 to 64 letters, digits, - and _"
            );
            ranking.check(name, reactions).map_err(|cause| anyhow!("rankings.{name}{cause}"))?;
        }
        ensure!(is_deadline(self.discover.deadline), "discover.deadline: expected from 1ms to 10s");
        ensure!(
            self.discover.total() <= MOST_CANDIDATES,
            "discover: the quotas add up to more than {MOST_CANDIDATES}"
        );
        Ok(())
    }

    /// Each has a formula or a scorer.
    pub(super) fn rankings(&self) -> BTreeMap<String, RankingSettings> {
        let mut rankings = self.rankings.clone();
        let top = rankings.entry(TOP.into()).or_default();
        if top.formula.is_none() && top.scorer.is_none() {
            top.formula = Some(TOP_FORMULA.parse().expect("the built-in formula is sound"));
        }
        rankings
    }
}

impl RankingSettings {
    /// An error continues the table's name.
    fn check(&self, name: &str, reactions: &[String]) -> Result<()> {
        match (&self.formula, &self.scorer) {
            (Some(_), Some(_)) => bail!(": give a formula or a scorer, not both"),
            (None, None) if name != TOP => bail!(": give a formula or a scorer"),
            _ => {}
        }
        for (feature, place) in self.formula.iter().flat_map(Formula::mentions) {
            if let Feature::ReactionsOf(kind) = feature {
                let known = reactions.join(", ");
                ensure!(reactions.contains(kind), ".formula: {place}: {kind:?} is not one of {known}");
            }
        }
        ensure!(is_deadline(self.deadline), ".deadline: expected from 1ms to 10s");
        ensure!(
            (FEWEST_CANDIDATES..=MOST_CANDIDATES).contains(&self.candidates),
            ".candidates: expected from {FEWEST_CANDIDATES} to {MOST_CANDIDATES}"
        );
        ensure!((1..=STRETCH).contains(&self.author_share), ".author_share: expected from 1 to {STRETCH}");
        ensure!(!self.keep.is_zero(), ".keep: cannot be zero");
        Ok(())
    }
}

impl DiscoverSettings {
    pub fn total(&self) -> usize {
        let DiscoverSettings { reposted_by_following: reposted, liked_by_following: liked, .. } = *self;
        [reposted, liked, self.trending, self.friends_of_friends, self.recent].map(usize::from).iter().sum()
    }
}

fn is_deadline(span: Duration) -> bool {
    (Duration::from_millis(1)..=LONGEST_DEADLINE).contains(&span)
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let span = String::deserialize(deserializer).ok().and_then(|text| fanline_model::duration(&text).ok());
    span.ok_or_else(|| de::Error::custom(r#"expected a duration such as "100ms" or "1h""#))
}

fn http_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let url = Url::parse(&String::deserialize(deserializer)?).ok();
    let url = url.filter(|url| ["http", "https"].contains(&url.scheme()));
    url.map(Some).ok_or_else(|| de::Error::custom("expected a URL that begins http:// or https://"))
}
