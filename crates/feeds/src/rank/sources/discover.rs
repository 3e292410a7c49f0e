//! Recall from beyond the reader's follows: every source at once, each with a quota and a deadline.

use std::time::Duration;

use anyhow::Context;
use fanline_model::{Position, Result, limits::SCAN_BUDGET};
use foldhash::HashMap;
use futures_util::future::join_all;

use super::{
    Recall,
    explored::Explored,
    external, following, friends_of_friends, interest,
    recent::{self, Swept},
    search::{Search, heaviest_first},
};
use crate::{
    feed::scan::Sink,
    node::{Reading, View},
    rank::{Settings, pool::Pool, reason::Reason, service::Service, signals::within},
};

/// A sweep's posts cannot be let go to make a window fit in a cursor, so they are few.
const SWEPT_AT_ONCE: std::ops::RangeInclusive<usize> = 25..=100;

pub struct Discover {
    pub deadline: Duration,
    /// Those that are on. A post that several find has the reason of the first.
    sources: Vec<Source>,
}

struct Source {
    reason: Reason,
    quota: usize,
    /// For an external one.
    service: Option<Service>,
}

/// What one window asks of the sources.
pub struct Order {
    pub reasons: Vec<Reason>,
    /// The part of each quota that is wanted.
    pub scale: f64,
    /// How many more posts the walk can remember.
    pub room: usize,
}

/// Each post with its reason, and the similarity that an external source gave it.
type Finds = HashMap<Position, (Reason, f32)>;

impl Discover {
    pub fn new(settings: &Settings) -> anyhow::Result<Discover> {
        let built_in = |(reason, quota)| Source { reason, quota: usize::from(quota), service: None };
        let (personal, general) = settings.discover.quotas();
        let mut sources = Vec::from(personal.map(built_in));
        for (index, (name, source)) in settings.sources.iter().enumerate() {
            let service = Service::new(format!("the source {name}"), source.url.clone(), source.deadline);
            let service = Some(service.with_context(|| format!("sources.{name}"))?);
            sources.push(Source { reason: Reason::external(index), quota: source.quota.into(), service });
        }
        sources.extend(general.map(built_in));
        sources.retain(|source| source.quota > 0);
        Ok(Discover { deadline: settings.discover.deadline, sources })
    }

    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        self.sources.iter().map(|source| source.reason)
    }

    /// Fills the pool. Says how many posts were looked at in vain, and whether every source answered.
    pub async fn recall(
        &self,
        search: Search<'_>,
        Order { reasons, scale, room }: Order,
        explored: &mut Explored,
        reading: &mut Reading<'_>,
        pool: &mut Pool<'_>,
    ) -> Result<(usize, bool)> {
        reading.release_posts();
        let is_first = !std::mem::replace(&mut explored.has_begun, true);
        let wanted = || self.sources.iter().filter(|source| reasons.contains(&source.reason));
        let total = wanted().map(|source| source.quota).sum::<usize>() as f64;
        let size = (total * scale).ceil() as usize;
        let scale = if is_first { scale } else { scale.min(room as f64 / total) };

        // No source finds what the sweep has passed.
        let head = Position(explored.below.0 - 1);
        let search = Search { recall: Recall { head, ..search.recall }, ..search };
        let asked: Vec<_> =
            wanted().filter(|source| source.reason != Reason::RECENT && scale > 0.0).collect();
        let answers: Vec<_> = asked.iter().map(|source| self.ask(source, search, scale)).collect();
        let answers = join_all(answers).await;
        let (mut finds, mut is_whole) = (Finds::default(), answers.iter().all(Option::is_some));
        for (source, answer) in asked.iter().zip(answers) {
            for (post, similarity) in answer.into_iter().flatten() {
                let (_, highest) = finds.entry(post).or_insert((source.reason, 0.0));
                *highest = highest.max(similarity);
            }
        }

        // `recent` comes last, and fills whatever the others have left of their quotas.
        let mut swept = Swept::default();
        if reasons.contains(&Reason::RECENT) {
            let taken = search.taken.iter().chain(finds.keys()).copied().collect();
            let (search, left) = (Search { taken: &taken, ..search }, size.saturating_sub(finds.len()));
            let fill = async {
                match is_first {
                    true => recent::find(search, left).await.map(|posts| swept.posts = posts),
                    false => {
                        let quota = left.clamp(*SWEPT_AT_ONCE.start(), *SWEPT_AT_ONCE.end());
                        recent::sweep(search, explored, quota, &mut swept).await
                    }
                }
            };
            if self.in_time(fill).await.is_none() {
                (is_whole, swept.rejected) = (false, SCAN_BUDGET);
            }
            finds.extend(swept.posts.iter().map(|post| (*post, (Reason::RECENT, 0.0))));
        } else {
            explored.is_at_end = finds.is_empty();
        }

        let measure = |view: &View| {
            pool.rewind(0);
            let (viewer, mut outcome) = (search.recall.viewer(view)?, Ok(()));
            for (post, (reason, similarity)) in &finds {
                let add = |item| pool.add(&viewer, item, *reason, *similarity);
                outcome = viewer.item(*post).and_then(|item| item.map_or(Ok(()), add)).and(outcome);
            }
            outcome
        };
        reading.resolve(measure).await.map(|()| (swept.rejected, is_whole))
    }

    /// `None` if the source failed or was late.
    async fn ask(&self, source: &Source, search: Search<'_>, scale: f64) -> Option<Vec<(Position, f32)>> {
        let quota = (source.quota as f64 * scale).ceil() as usize;
        if let Some(service) = &source.service {
            let engaged = self.in_time(external::engaged(search)).await?;
            let offers = external::ask(service, search, &engaged, quota).await?;
            return self.in_time(external::judge(search, offers, quota)).await;
        }
        let signals = search.signals;
        let find = async {
            match source.reason {
                Reason::REPOSTED_BY_FOLLOWING => following::reposted(search, quota).await,
                Reason::LIKED_BY_FOLLOWING => following::liked(search, quota).await,
                Reason::LIKED_BY_SIMILAR => {
                    search.first_fit(|| heaviest_first(signals.similar.posts()), quota).await
                }
                Reason::INTEREST => interest::find(search, quota).await,
                Reason::TRENDING => {
                    search.first_fit(|| signals.heat.hottest_first.iter().copied(), quota).await
                }
                Reason::FRIENDS_OF_FRIENDS => friends_of_friends::find(search, quota).await,
                other => unreachable!("{other:?} is not asked with the others"),
            }
        };
        Some(self.in_time(find).await?.into_iter().map(|post| (post, 0.0)).collect())
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Option<T> {
        within(Some(self.deadline), "a source", work).await.ok().flatten()
    }
}
