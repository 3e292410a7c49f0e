//! The newest posts of the authors most followed by those whom the reader follows.

use fanline_model::{EdgeKind, Position, Result, UserId};

use super::search::{Search, count_votes, heaviest_first};
use crate::node::{Profile, try_all};

const FOLLOWS_ASKED: usize = 16;
const FOLLOWS_OF_EACH: usize = 64;

pub async fn find(search: Search<'_>, quota: usize) -> Result<Vec<Position>> {
    // Long lists are all read from the same place on, so that they can agree.
    let from = UserId(rand::random_range(0..=search.recall.feeds.node.users()) as u32);
    search
        .gather(|basket| {
            let view = basket.viewer.view;
            let asked = search.signals.follows.iter().take(FOLLOWS_ASKED);
            // Following one user must not show a list that the caller may not read.
            let if_public = |user: &UserId| {
                let (profile, relations) = (view.get::<Profile>(user), view.relations(*user));
                Ok(profile?.public_follows.unwrap_or(search.recall.sees_follows).then_some(relations?))
            };
            let votes = try_all(asked.map(if_public))?.into_iter().flatten().flat_map(|relations| {
                let theirs = relations.of(EdgeKind::Follow);
                let (earlier, later) = theirs.split_at(theirs.partition_point(|user| *user < from));
                later.iter().chain(earlier).take(FOLLOWS_OF_EACH).copied()
            });
            let votes = count_votes(votes);
            let authors = try_all(
                votes.iter().map(|(author, votes)| Ok(((view.author(*author)?.newest, *author), *votes))),
            )?
            .into_iter();
            basket.take_newest_by(heaviest_first(authors).map(|(_, author)| author), votes.len(), quota);
            Ok(())
        })
        .await
}
