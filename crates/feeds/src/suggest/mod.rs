//! Whom to follow.
//!
//! A walk's first page chooses and orders all of its users, and the cursor carries the rest. So no node keeps anything,
//! and nobody comes twice. Each page judges its users again.

mod popular;
mod score;

use std::sync::Arc;

use fanline_model::{Code, Id, Json, Result, UserId};
use fanline_store::{
    read::{
        suggestions::{self, ListSize, Side},
        users,
    },
    sql::Connection,
};
use popular::Popular;
use rand::seq::IteratorRandom;
use score::{Ballot, Signals};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    feed::{
        Feeds,
        lists::{List, Paging},
        viewer::{Viewer, listed},
    },
    node::{Affinities, Attempt, Node, View, try_filter},
};

/// The most users in a walk, which keeps a cursor under 1,700 characters.
const WALK: usize = 200;
/// Of a longer list, each walk takes another sample.
const FOLLOWEES_ASKED: usize = 100;
const FOLLOWS_OF_EACH: usize = 250;
const FOLLOWERS_ASKED: usize = 500;
/// The best candidates that are judged, since for a much blocked reader each takes a look-up.
const CANDIDATES_JUDGED: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuggestionReason {
    FollowsYou,
    EngagedWith,
    FriendsOfFriends,
    Popular,
}

#[derive(Serialize, ToSchema)]
pub struct Suggestion {
    id: Id,
    reason: SuggestionReason,
    /// Only with `expand=author`.
    #[serde(skip_serializing_if = "Option::is_none")]
    author_profile: Option<Json>,
}

type Candidate = (UserId, SuggestionReason);

pub struct Suggester {
    /// `--public-follows`.
    public_follows: bool,
    popular: Popular,
}

impl Suggester {
    pub fn new(public_follows: bool) -> Suggester {
        Suggester { public_follows, popular: Popular::default() }
    }

    /// With a viewer, who must be the reader, nothing counts that the reader's token could not read for itself.
    pub async fn page(&self, feeds: &Feeds, reader: &Id, paging: Paging<'_>) -> Result<List<Suggestion>> {
        let (node, is_key) = (&feeds.node, paging.viewer.is_none());
        let binding = ["suggestions", reader.as_str(), if is_key { "key" } else { "token" }];
        let user = node.reading().await?.resolve(|view| view.user(reader)).await?;
        let candidates = match paging.cursor {
            Some(cursor) => feeds.signer.open(&binding, "cursor", cursor)?,
            None => self.candidates(node, reader, user, is_key).await?,
        };
        let requested = node.store.read(move |db| suggestions::requested_by(db, user)).await?;
        let judge = |view: &View| {
            let viewer = Viewer::named(view, Some(reader))?;
            let unasked = candidates.iter().copied().filter(|(other, _)| !listed(&requested, *other));
            try_filter(unasked, |candidate| may_suggest(&viewer, candidate))
        };
        let mut page = node.reading_as_is().resolve(judge).await?;
        page.truncate(WALK);
        let rest = page.split_off(paging.limit.min(page.len()));
        let next = (!rest.is_empty()).then(|| feeds.signer.sign(&binding, &rest));

        let users = Vec::from_iter(page.iter().map(|(user, _)| *user));
        let mut profiles =
            feeds.profiles(Paging { viewer: Some(reader), ..paging }, users.iter().copied()).await?;
        let mut ids = node.store.read(move |db| users::ids(db, &users)).await?;
        let restored = || Code::Unavailable.because("the database was restored during this request");
        let suggestion = |(user, reason)| {
            Ok(Suggestion {
                id: ids.remove(&user).ok_or_else(restored)?,
                reason,
                author_profile: profiles.next(),
            })
        };
        Ok(List { items: page.into_iter().map(suggestion).collect::<Result<_>>()?, next })
    }

    /// Best first, each once.
    async fn candidates(
        &self,
        node: &Arc<Node>,
        reader: &Id,
        user: UserId,
        is_key: bool,
    ) -> Result<Vec<Candidate>> {
        let known = |view: &View| {
            view.prefetch::<Affinities>(&user);
            let viewer = Viewer::named(view, Some(reader))?;
            let followees = viewer.following().iter().copied();
            let voters =
                try_filter(followees, |other| Ok(!view.author(other)?.private && viewer.heeds(other)?))?;
            let voters = voters.into_iter().sample(&mut rand::rng(), FOLLOWEES_ASKED);
            Ok((voters, viewer.following().to_vec(), view.get::<Affinities>(&user)?.all().to_vec()))
        };
        let (voters, following, engaged_with) = node.reading_as_is().resolve(known).await?;
        let sampling = Sampling {
            public_follows: self.public_follows,
            takes_hidden: is_key,
            around: rand::random_range(0..=node.users()),
        };
        let read = move |db: &mut dyn Connection| {
            Ok((sampling.ballots(db, &voters)?, sampling.followers(db, user)?))
        };
        let (ballots, followers) = node.store.read(read).await?;
        let heeded = |view: &View| {
            let viewer = Viewer::named(view, Some(reader))?;
            try_filter(followers.iter().copied(), |follower| viewer.sees_user(follower))
        };
        let followers = node.reading_as_is().resolve(heeded).await?;
        let followers = followers.into_iter().map(|other| (other, listed(&following, other))).collect();

        let (popular, users) = (self.popular.users(node).await?, node.users());
        let ranked = Signals { ballots, followers, engaged_with, popular, users }.rank().into_iter();
        Ok(ranked.filter(|(other, _)| !listed(&following, *other)).take(CANDIDATES_JUDGED).collect())
    }
}

#[derive(Clone, Copy)]
struct Sampling {
    public_follows: bool,
    /// Whether to read lists that are hidden only because the server's setting is off.
    takes_hidden: bool,
    /// Every long list is sampled near this user number, so that their samples overlap.
    around: usize,
}

impl Sampling {
    fn ballots(self, db: &mut dyn Connection, voters: &[UserId]) -> Result<Vec<Ballot>> {
        let mut lists = suggestions::list_sizes(db, voters)?;
        lists.retain(|list| {
            list.following > 0 && list.public_follows.unwrap_or(self.public_follows || self.takes_hidden)
        });
        let samples = suggestions::samples(db, Side::Following, &lists, self.around, FOLLOWS_OF_EACH)?;
        let ballot = |(list, follows): (&ListSize, Vec<UserId>)| Ballot {
            follows,
            follow_count: list.following,
            is_hidden: !list.public_follows.unwrap_or(self.public_follows),
        };
        Ok(lists.iter().zip(samples).map(ballot).collect())
    }

    fn followers(self, db: &mut dyn Connection, user: UserId) -> Result<Vec<UserId>> {
        let list = suggestions::list_sizes(db, &[user])?;
        Ok(suggestions::samples(db, Side::Followers, &list, self.around, FOLLOWERS_ASKED)?.concat())
    }
}

fn may_suggest(viewer: &Viewer, (user, reason): Candidate) -> Attempt<bool> {
    let is_new =
        viewer.living().is_some_and(|(reader, _)| reader != user) && !listed(viewer.following(), user);
    let may_be_named = reason == SuggestionReason::FollowsYou || !viewer.view.author(user)?.private;
    Ok(is_new && may_be_named && viewer.heeds(user)?)
}
