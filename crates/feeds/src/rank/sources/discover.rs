//! Recall from beyond the reader's follows: every source at once, each with a quota and a deadline.

use fanline_model::{Position, Reach, Result, Visibility};
use futures_util::future::join_all;

use super::{Reason, Recall, friends_of_friends, liked, pulse::PulseCache, recent, reposted, trending};
use crate::{
    feed::{filter::is_muted, scan::Sink, sources::Sources, viewer::Viewer},
    node::{Attempt, Item, Reading, View},
    rank::{pool::Pool, settings::DiscoverSettings},
};

pub struct Discover {
    settings: DiscoverSettings,
    pulse: PulseCache,
}

/// Whether a post that the reader may see belongs in `discover`. A repost does not: its original may.
pub fn is_discoverable(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    let is_in_the_open = match item.group() {
        Some(group) => viewer.visibility(group)? == Some(Visibility::Public),
        None => !viewer.view.author(item.author).private,
    };
    Ok(is_in_the_open
        && !Sources::home(viewer).has_author(item.author)
        && item.audience().is_none_or(|audience| audience.to == Reach::Public)
        && item.reposted().is_none()
        && Sources::home(viewer).way(viewer, item)?.is_none()
        && !is_muted(viewer, item)?
        && !viewer.has_seen(item.key.position)?)
}

impl Discover {
    pub fn new(settings: DiscoverSettings) -> Discover {
        Discover { settings, pulse: PulseCache::default() }
    }

    /// Says whether every source answered.
    pub async fn recall(
        &self,
        recall: Recall<'_>,
        reading: &mut Reading<'_>,
        pool: &mut Pool<'_>,
    ) -> Result<bool> {
        reading.release_posts();
        let answers = join_all(Reason::ALL.map(|source| self.ask(source, recall))).await;
        let is_whole = answers.iter().all(Option::is_some);
        let found = Reason::ALL.into_iter().zip(answers);
        let found =
            found.flat_map(|(reason, posts)| posts.into_iter().flatten().map(move |post| (post, reason)));
        let mut distinct = foldhash::HashSet::default();
        let found: Vec<_> =
            found.filter(|(post, _)| distinct.insert(*post)).take(self.settings.total()).collect();

        let measure = |view: &View| {
            pool.rewind(0);
            let (viewer, mut outcome) = (recall.viewer(view)?, Ok(()));
            for (post, reason) in &found {
                let item = viewer.item(*post);
                outcome = item
                    .and_then(|it| it.map_or(Ok(()), |it| pool.add(&viewer, it, Some(*reason))))
                    .and(outcome);
            }
            outcome
        };
        reading.resolve(measure).await.map(|()| is_whole)
    }

    /// `None` if the source failed or was late.
    async fn ask(&self, source: Reason, recall: Recall<'_>) -> Option<Vec<Position>> {
        let settings = &self.settings;
        let find = async {
            match (source, self.quota(source)) {
                (_, 0) => Ok(Vec::new()),
                (Reason::RepostedByFollowing, quota) => reposted::find(recall, quota).await,
                (Reason::LikedByFollowing, quota) => liked::find(recall, quota).await,
                (Reason::Trending, quota) => {
                    trending::find(recall, &*self.pulse.get(recall).await?, quota).await
                }
                (Reason::FriendsOfFriends, quota) => friends_of_friends::find(recall, quota).await,
                // It comes last, and fills whatever the others have left of their quotas.
                (Reason::Recent, _) => {
                    recent::find(recall, &*self.pulse.get(recall).await?, settings.total()).await
                }
            }
        };
        let outcome = tokio::time::timeout(settings.deadline, find).await;
        let outcome =
            outcome.map_err(|late| late.to_string()).and_then(|it| it.map_err(|error| error.detail));
        outcome.inspect_err(|cause| tracing::debug!("discover goes without {}: {cause}", source.name())).ok()
    }

    fn quota(&self, source: Reason) -> usize {
        usize::from(match source {
            Reason::RepostedByFollowing => self.settings.reposted_by_following,
            Reason::LikedByFollowing => self.settings.liked_by_following,
            Reason::Trending => self.settings.trending,
            Reason::FriendsOfFriends => self.settings.friends_of_friends,
            Reason::Recent => self.settings.recent,
        })
    }
}
