//! Compares sampled feeds with the plain SQL answer while the mix runs.
//!
//! The plain query costs as much as hundreds of pages, so this is a run of its own, whose figures are not kept.

use std::cell::Cell;

use anyhow::{Context, Result, bail, ensure};
use rand::seq::IndexedRandom;
use serde::Serialize;

use super::{Api, Load, Script, drive, segment};
use crate::generate::{Population, User, random};

/// However short the run.
const LEAST_FEEDS: u64 = 10;
const PAGES_OF_EACH: u64 = 3;
const PAGE_ITEMS: u64 = 20;

#[derive(Debug, Default, Serialize)]
pub struct Checked {
    pub feeds: u64,
    pub pages: u64,
    /// Feeds that could not be compared, since writes that concern them kept racing the check.
    pub unsettled: u64,
    pub wrong: Vec<String>,
}

pub async fn check_under_load<S: Script>(
    api: &Api,
    network: &dyn Population,
    readers: &[User],
    load: Load,
    script: impl FnMut(u64) -> S,
) -> Result<Checked> {
    let loaded = Cell::new(true);
    let mix = async {
        drive(api, load, script).await?;
        loaded.set(false);
        Ok(())
    };
    let checks = async {
        let (mut checked, mut random) = (Checked::default(), random(network.seed(), "checks"));
        let mut spare_tries = 10 * LEAST_FEEDS;
        while loaded.get() || checked.feeds < LEAST_FEEDS {
            spare_tries -= u64::from(!loaded.get());
            ensure!(spare_tries > 0, "feeds cannot be checked, even with no load");
            let reader = network.name(*readers.choose(&mut random).context("there is no reader to check")?);
            let path =
                format!("/v1/check?user={}&pages={PAGES_OF_EACH}&limit={PAGE_ITEMS}", segment(&reader));
            checked.count(&api.get(&path).await?)?;
        }
        Ok(checked)
    };
    Ok(tokio::try_join!(mix, checks)?.1)
}

impl Checked {
    fn count(&mut self, answer: &serde_json::Value) -> Result<()> {
        match answer["verdict"].as_str() {
            Some("unsettled") => self.unsettled += 1,
            Some(verdict @ ("same" | "different")) => {
                self.feeds += 1;
                self.pages += answer["posts"].as_u64().unwrap_or(0).div_ceil(PAGE_ITEMS).max(1);
                if verdict == "different" {
                    self.wrong.push(format!("the feed of {}: {}", answer["user"], answer["difference"]));
                }
            }
            _ => bail!("a check gave no verdict: {answer}"),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_difference_is_kept_and_an_unsettled_feed_does_not_count_as_checked() {
        let mut checked = Checked::default();
        checked.count(&json!({"verdict": "same", "posts": 41})).unwrap();
        checked.count(&json!({"verdict": "unsettled", "posts": 60})).unwrap();
        checked
            .count(&json!({"verdict": "different", "posts": 3, "user": "ada", "difference": "item 3"}))
            .unwrap();
        assert_eq!((checked.feeds, checked.pages, checked.unsettled), (2, 4, 1));
        assert_eq!(checked.wrong, [r#"the feed of "ada": "item 3""#]);
        assert!(checked.count(&json!({})).is_err());
    }
}
