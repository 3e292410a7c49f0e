//! Posts that those whom the reader follows have reacted to or reposted.

use fanline_model::{EdgeKind, Flags, Position, Result, UserId};

use super::search::{Search, count_votes, heaviest_first};
use crate::{feed::viewer::Viewer, node::Act};

const ACTS_OF_EACH: usize = 32;

pub async fn liked(search: Search<'_>, quota: usize) -> Result<Vec<Position>> {
    most_voted(search, quota, |_, _, act| act.is_reaction()).await
}

pub async fn reposted(search: Search<'_>, quota: usize) -> Result<Vec<Position>> {
    let takes_reposts = |viewer: &Viewer, user| {
        viewer.relations().is_some_and(|own| !own.flags(EdgeKind::Follow, user).has(Flags::WITHOUT_REPOSTS))
    };
    most_voted(search, quota, |viewer, user, act| act.is_repost() && takes_reposts(viewer, user)).await
}

async fn most_voted(
    search: Search<'_>,
    quota: usize,
    is_vote: impl Fn(&Viewer, UserId, Act) -> bool,
) -> Result<Vec<Position>> {
    search
        .gather(|basket| {
            let (viewer, is_vote) = (basket.viewer, &is_vote);
            let votes = search.signals.follows.iter().flat_map(|&user| {
                let acts = viewer.view.engagements().by(user).take(ACTS_OF_EACH);
                acts.filter(move |act| is_vote(viewer, user, *act)).map(Act::post)
            });
            basket.take(heaviest_first(count_votes(votes).into_iter()), quota);
            Ok(())
        })
        .await
}
