//! Gets a list of posts for each reader of a trial, and says how good the lists are.

use std::cmp::Reverse;

use anyhow::Result;
use fanline_model::Id;
use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;

use super::{Reader, Trial};
use crate::bench::{Api, segment};

/// Few enough that no source misses its deadline for want of a core.
const READERS_AT_ONCE: usize = 2;
/// A home feed may begin with many posts that the reader knows.
const MOST_PAGES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The share of a reader's held-out posts that are in their list, averaged over the readers.
    pub recall: f64,
    /// Half of the width of that average's 95% confidence interval.
    pub margin: f64,
    /// The share of all posts that are in anyone's list.
    pub coverage: f64,
    /// Readers for whom a source or a scorer failed.
    pub degraded: usize,
}

#[derive(Deserialize)]
struct Page {
    items: Vec<Item>,
    next: Option<String>,
    #[serde(default)]
    degraded: bool,
}

#[derive(Deserialize)]
struct Item {
    id: Id,
}

impl Score {
    /// Takes one list for each of the trial's readers.
    pub fn of(trial: &Trial, lists: &[Vec<Id>]) -> Score {
        let recall = |(reader, list): (&Reader, &Vec<Id>)| {
            list.iter().filter(|post| reader.held_out.contains(*post)).count() as f64
                / reader.held_out.len() as f64
        };
        let recalls = Vec::from_iter(trial.readers.iter().zip(lists).map(recall));
        let count = recalls.len() as f64;
        let mean = recalls.iter().sum::<f64>() / count;
        let variance =
            recalls.iter().map(|recall| (recall - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        let shown = HashSet::from_iter(lists.iter().flatten()).len();
        Score {
            recall: mean,
            margin: 1.96 * (variance / count).sqrt(),
            coverage: shown as f64 / trial.known.posts.len() as f64,
            degraded: 0,
        }
    }
}

/// Gives every reader the `top` posts with the most users, less those that they know.
pub fn most_liked(trial: &Trial, top: usize) -> Score {
    let pairs = trial.known.engagements.iter().map(|engagement| (&engagement.post, &engagement.user));
    let mut users = HashMap::<&Id, usize>::default();
    HashSet::from_iter(pairs).into_iter().for_each(|(post, _)| *users.entry(post).or_default() += 1);
    let mut posts = Vec::from_iter(users.keys().copied());
    posts.sort_by_cached_key(|post| (Reverse(users[post]), *post));
    let list = |reader: &Reader| {
        posts.iter().copied().filter(|post| !reader.known.contains(*post)).take(top).cloned().collect()
    };
    Score::of(trial, &Vec::from_iter(trial.readers.iter().map(list)))
}

/// Scores the first `top` new posts of a feed such as `discover`, under a query such as `rank=top`.
pub async fn ask(api: &Api, trial: &Trial, feed: &str, query: &str, top: usize) -> Result<Score> {
    let list = async |reader: &Reader| {
        let first_page = format!("/v1/users/{}/{feed}?limit={top}&{query}", segment(&reader.id));
        let (mut path, mut posts, mut is_degraded) = (first_page.clone(), Vec::new(), false);
        for _ in 0..MOST_PAGES {
            let page: Page = serde_json::from_value(api.get(&path).await?)?;
            posts.extend(
                page.items.into_iter().map(|item| item.id).filter(|post| !reader.known.contains(post)),
            );
            is_degraded |= page.degraded;
            let Some(cursor) = page.next.filter(|_| posts.len() < top) else { break };
            path = format!("{first_page}&cursor={}", segment(&cursor));
        }
        posts.truncate(top);
        anyhow::Ok((posts, is_degraded))
    };
    let (lists, degraded): (Vec<_>, Vec<bool>) =
        stream::iter(&trial.readers).map(list).buffered(READERS_AT_ONCE).try_collect().await?;
    Ok(Score {
        degraded: degraded.into_iter().filter(|is_degraded| *is_degraded).count(),
        ..Score::of(trial, &lists)
    })
}
