//! The `[rankings.NAME]`, `[discover]` and `[sources.NAME]` tables of the config file.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer, de};
use url::Url;

use super::{
    PERSONAL, TOP,
    diversity::STRETCH,
    features::Feature,
    formula::Formula,
    reason::{Reason, ReasonNames},
};

const TOP_FORMULA: &str = "(1 + reactions + 2 * comments) ^ 0.8 * (1 + 2 * affinity) / (age_hours + 2) ^ 1.5";
const PERSONAL_FORMULA: &str = "
    (1 - 0.9 * less) * if(reason.following,
        (1 + reactions + 2 * comments) ^ 0.8 * (1 + 2 * affinity + interest + 2 * similarity) / (age_hours + 2) ^ 1.5,
        (1 + 200 * similarity + 20 * (interest + affinity) + 6 * popularity + reason.friends_of_friends
            + 2 * (reason.liked_by_following + reason.reposted_by_following)) * (1 + 12 / (age_hours + 24)))";
const BUILT_IN: [(&str, &str); 2] = [(TOP, TOP_FORMULA), (PERSONAL, PERSONAL_FORMULA)];
pub const FEWEST_CANDIDATES: usize = 8;
const MOST_CANDIDATES: usize = 1_000;
const MOST_QUOTAS: usize = 2_000;
const MOST_SOURCES: usize = 16;
const LONGEST_DEADLINE: Duration = Duration::from_secs(10);

/// Does not derive `Debug`: a scorer's URL may hold a password.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    rankings: BTreeMap<String, RankingSettings>,
    pub(super) discover: DiscoverSettings,
    pub(super) sources: BTreeMap<String, SourceSettings>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with a formula or a scorer")]
pub struct RankingSettings {
    pub formula: Option<Formula>,
    #[serde(alias = "keep-if")]
    pub keep_if: Option<Formula>,
    #[serde(deserialize_with = "some_http_url")]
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
    #[serde(alias = "liked-by-similar")]
    pub liked_by_similar: u16,
    pub interest: u16,
    pub trending: u16,
    #[serde(alias = "friends-of-friends")]
    pub friends_of_friends: u16,
    pub recent: u16,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a url")]
pub struct SourceSettings {
    #[serde(deserialize_with = "http_url")]
    pub url: Url,
    #[serde(default = "usual_deadline", deserialize_with = "duration")]
    pub deadline: Duration,
    #[serde(default = "usual_quota")]
    pub quota: u16,
}

fn usual_deadline() -> Duration {
    Duration::from_millis(100)
}

fn usual_quota() -> u16 {
    50
}

impl Default for RankingSettings {
    fn default() -> RankingSettings {
        RankingSettings {
            formula: None,
            keep_if: None,
            scorer: None,
            deadline: usual_deadline(),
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
            reposted_by_following: 20,
            liked_by_following: 30,
            liked_by_similar: 80,
            interest: 30,
            trending: 40,
            friends_of_friends: 30,
            recent: 10,
        }
    }
}

impl Settings {
    /// The keys of the config file that are read here.
    pub const TABLES: [&str; 3] = ["rankings", "discover", "sources"];

    pub fn read(tables: toml::Table) -> Result<Settings> {
        // serde would quote the value, and a URL may hold a password.
        if let Some(sources) = tables.get("sources") {
            let are_tables =
                sources.as_table().is_some_and(|sources| sources.values().all(toml::Value::is_table));
            ensure!(are_tables, "sources: expected a table with a url for each, as [sources.NAME]");
        }
        serde_path_to_error::deserialize(tables)
            .map_err(|error| anyhow!("{}: {}", error.path(), error.inner().message()))
    }

    /// `reactions` are the kinds that the server takes.
    pub fn check(&self, reactions: &[String]) -> Result<()> {
        ensure!(self.sources.len() <= MOST_SOURCES, "sources: there can be at most {MOST_SOURCES}");
        for (name, source) in &self.sources {
            check_name("sources", name)?;
            ensure!(!Reason::is_built_in(name), "sources.{name}: a built-in reason has this name");
            ensure!(is_deadline(source.deadline), "sources.{name}.deadline: expected from 1ms to 10s");
        }
        for (name, ranking) in &self.rankings {
            check_name("rankings", name)?;
            let outcome = ranking.check(name, reactions, &self.reason_names());
            outcome.map_err(|cause| anyhow!("rankings.{name}{cause}"))?;
        }
        ensure!(is_deadline(self.discover.deadline), "discover.deadline: expected from 1ms to 10s");
        let (personal, general) = self.discover.quotas();
        let quotas = personal.into_iter().chain(general).map(|(_, quota)| quota);
        ensure!(
            quotas.chain(self.sources.values().map(|source| source.quota)).map(usize::from).sum::<usize>()
                <= MOST_QUOTAS,
            "discover: the quotas, with those of external sources, add up to more than {MOST_QUOTAS}"
        );
        Ok(())
    }

    /// What `rank` takes.
    pub fn ranking_names(&self) -> Vec<String> {
        self.rankings().into_keys().collect()
    }

    /// What `reasons` takes, less the sources that are turned off.
    pub fn source_names(&self) -> Vec<String> {
        let ((personal, general), names) = (self.discover.quotas(), self.reason_names());
        let built_in = personal.into_iter().chain(general).map(|(reason, quota)| (names.of(reason), quota));
        let external = self.sources.iter().map(|(name, source)| (name.as_str(), source.quota));
        built_in.chain(external).filter(|(_, quota)| *quota > 0).map(|(name, _)| name.to_owned()).collect()
    }

    /// Each has a formula or a scorer.
    pub(super) fn rankings(&self) -> BTreeMap<String, RankingSettings> {
        let mut rankings = self.rankings.clone();
        for (name, formula) in BUILT_IN {
            let ranking = rankings.entry(name.into()).or_default();
            if ranking.formula.is_none() && ranking.scorer.is_none() {
                ranking.formula = Some(formula.parse().expect("a built-in formula is sound"));
            }
        }
        rankings
    }

    pub(super) fn reason_names(&self) -> ReasonNames {
        ReasonNames::new(self.sources.keys())
    }
}

impl RankingSettings {
    /// An error continues the table's name.
    fn check(&self, name: &str, reactions: &[String], reasons: &ReasonNames) -> Result<()> {
        match (&self.formula, &self.scorer) {
            (Some(_), Some(_)) => bail!(": give a formula or a scorer, not both"),
            (None, None) if name != TOP && name != PERSONAL => bail!(": give a formula or a scorer"),
            _ => {}
        }
        for (key, formula) in [("formula", &self.formula), ("keep_if", &self.keep_if)] {
            for (feature, place) in formula.iter().flat_map(Formula::mentions) {
                match feature {
                    Feature::ReactionsOf(kind) if !reactions.contains(kind) => {
                        bail!(".{key}: {place}: {kind:?} is not one of {}", reactions.join(", "))
                    }
                    Feature::Reason(name) => {
                        _ = reasons.find(name).map_err(|cause| anyhow!(".{key}: {place}: {cause}"))?
                    }
                    _ => {}
                }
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

type Quotas<const N: usize> = [(Reason, u16); N];

impl DiscoverSettings {
    /// Those of the sources that come before external ones, and of those that come after.
    pub fn quotas(&self) -> (Quotas<4>, Quotas<3>) {
        let personal = [
            (Reason::REPOSTED_BY_FOLLOWING, self.reposted_by_following),
            (Reason::LIKED_BY_FOLLOWING, self.liked_by_following),
            (Reason::LIKED_BY_SIMILAR, self.liked_by_similar),
            (Reason::INTEREST, self.interest),
        ];
        let general = [
            (Reason::TRENDING, self.trending),
            (Reason::FRIENDS_OF_FRIENDS, self.friends_of_friends),
            (Reason::RECENT, self.recent),
        ];
        (personal, general)
    }
}

fn check_name(table: &str, name: &str) -> Result<()> {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
    ensure!(
        (1..=64).contains(&name.len()) && name.chars().all(is_plain),
        "{table}.{name:?}: a name is 1 to 64 letters, digits, - and _"
    );
    Ok(())
}

fn is_deadline(span: Duration) -> bool {
    (Duration::from_millis(1)..=LONGEST_DEADLINE).contains(&span)
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let span = String::deserialize(deserializer).ok().and_then(|text| fanline_model::duration(&text).ok());
    span.ok_or_else(|| de::Error::custom(r#"expected a duration such as "100ms" or "1h""#))
}

fn some_http_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    http_url(deserializer).map(Some)
}

fn http_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Url, D::Error> {
    let url = Url::parse(&String::deserialize(deserializer)?).ok();
    let url = url.filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or_else(|| de::Error::custom("expected a URL that begins http:// or https://"))
}
