//! Why a post is or is not in a home feed. It asks the same functions as a page does.

mod delivery;

pub use delivery::Delivery;
use fanline_model::{Id, Position, Ref, Result, TierRules};
use fanline_store::read::posts;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Feeds,
    filter::{LeftOut, why_left_out},
    sources::{KeptOut, Sources, Way},
    viewer::{Hidden, Viewer},
};
use crate::node::{Attempt, View, try_all};

#[derive(Serialize, ToSchema)]
pub struct Explanation {
    post: Id,
    in_feed: bool,
    reason: Reason,
    /// The reason in plain words.
    detail: &'static str,
    /// How the post reaches the reader now. Null if it is not in the feed.
    #[schema(required = true)]
    delivery: Option<Delivery>,
}

/// Stable: branch on this. Where several apply, the first in this list is given.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = FeedReason)]
enum Reason {
    UnknownPost,
    Deleted,
    ReaderErased,
    AuthorErased,
    Blocked,
    GroupDeleted,
    AuthorSuspended,
    Hidden,
    NotMember,
    PrivateAccount,
    HistoryLimit,
    Excepted,
    NotFollower,
    NotFriends,
    NotListed,
    OriginalHidden,
    NotFollowed,
    GroupNotAtHome,
    ExclusiveList,
    Muted,
    RepostsMuted,
    OriginalAuthorMuted,
    MutedWord,
    Repeat,
    OwnPost,
    Followed,
    InGroup,
    FollowedTopic,
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Reason::UnknownPost => "No post has ever had this id.",
            Reason::Deleted => "The post was deleted, or erased with its author.",
            Reason::ReaderErased => "The reader was erased, and has no feed.",
            Reason::AuthorErased => "The author was erased.",
            Reason::AuthorSuspended => "The author is suspended.",
            Reason::Hidden => "A moderator has hidden the post.",
            Reason::MutedWord => {
                "It, or a post that it shows, has a word or topic that the reader has muted."
            }
            Reason::Blocked => "The reader blocks the author, or the author blocks the reader.",
            Reason::HistoryLimit => "The post is older than the author's history_days.",
            Reason::Excepted => "The post's audience names the reader as an exception.",
            Reason::NotFriends => "The post is for friends, and the two do not follow each other.",
            Reason::NotListed => "The post is only for listed users, and the reader is not one.",
            Reason::OriginalHidden => "It reposts a post that is deleted or that the reader may not see.",
            Reason::NotFollowed => {
                "It comes from no user or topic that the reader follows, and from no group of theirs."
            }
            Reason::GroupDeleted => "The post's group was deleted.",
            Reason::NotMember => "The post is in a private group, and the reader is not a member.",
            Reason::PrivateAccount => "The author is private, and the reader does not follow them.",
            Reason::NotFollower => "The post is for followers, and the reader is not one.",
            Reason::GroupNotAtHome => "The reader keeps the post's group out of their home feed.",
            Reason::ExclusiveList => "It comes from a member of one of the reader's exclusive lists.",
            Reason::InGroup => "The reader is a member of the post's group, and may see the post.",
            Reason::FollowedTopic => "The reader follows one of the post's topics, and may see the post.",
            Reason::Muted => "The reader has muted the author.",
            Reason::RepostsMuted => "It is a repost, and the reader follows the author without reposts.",
            Reason::OriginalAuthorMuted => "It reposts or quotes someone whom the reader has muted.",
            Reason::Repeat => {
                "In the 24 hours before, the reader or someone whom they follow posted or reposted the same original. That one may be left out as a repeat too."
            }
            Reason::OwnPost => "The reader wrote it.",
            Reason::Followed => "The reader follows the author and may see the post.",
        }
    }
}

impl Feeds {
    /// One explanation for each id, in their order.
    pub async fn explain(&self, reader: &Id, ids: Vec<Id>, tiers: TierRules) -> Result<Vec<Explanation>> {
        let mut reading = self.node.reading().await?;
        let decide_all = |view: &View| {
            let viewer = Viewer::named(view, Some(reader))?;
            try_all(ids.iter().map(|id| decide(&viewer, id)))
        };
        let decisions = reading.resolve(decide_all).await?;
        let is_filed = |reason| matches!(reason, Reason::InGroup | Reason::FollowedTopic);
        let shown: Vec<Ref> =
            decisions.iter().filter(|(reason, _)| !is_filed(*reason)).filter_map(|(_, post)| *post).collect();
        let mut deliveries = self.deliveries(&mut reading, reader, &shown, tiers).await?.into_iter();

        let asked = ids.clone();
        let deleted = match decisions.iter().any(|(reason, _)| *reason == Reason::UnknownPost) {
            true => self.node.store.read(move |db| posts::deleted_among(db, &asked)).await?,
            false => Vec::new(),
        };
        let explain = |(id, (reason, post)): (Id, (Reason, Option<Ref>))| {
            let is_deleted = reason == Reason::UnknownPost && deleted.contains(&id);
            let reason = if is_deleted { Reason::Deleted } else { reason };
            let delivery = if is_filed(reason) {
                Some(Delivery::of_filed_post())
            } else {
                post.and_then(|_| deliveries.next())
            };
            Explanation { post: id, in_feed: post.is_some(), reason, detail: reason.words(), delivery }
        };
        Ok(ids.into_iter().zip(decisions).map(explain).collect())
    }
}

/// Also gives the post, if it is in the feed.
fn decide(viewer: &Viewer, id: &Id) -> Attempt<(Reason, Option<Ref>)> {
    let view = viewer.view;
    let Some(position) = view.get::<Option<Position>>(id)? else { return Ok((Reason::UnknownPost, None)) };
    let Some(item) = view.item(*position)? else { return Ok((Reason::Deleted, None)) };
    let sources = Sources::home(viewer);
    let way = sources.way(viewer, item)?;
    let reason = if viewer.user().is_some() && viewer.living().is_none() {
        Reason::ReaderErased
    } else if let Some(hidden) = viewer.why_hidden(item)? {
        match hidden {
            Hidden::AuthorErased => Reason::AuthorErased,
            Hidden::Blocked => Reason::Blocked,
            Hidden::AuthorSuspended => Reason::AuthorSuspended,
            Hidden::ByModerator => Reason::Hidden,
            Hidden::HistoryLimit => Reason::HistoryLimit,
            Hidden::GroupDeleted => Reason::GroupDeleted,
            Hidden::NotMember => Reason::NotMember,
            Hidden::PrivateAccount => Reason::PrivateAccount,
            Hidden::NotFollower => Reason::NotFollower,
            Hidden::Excepted => Reason::Excepted,
            Hidden::NotFriends => Reason::NotFriends,
            Hidden::NotListed => Reason::NotListed,
            Hidden::Original => Reason::OriginalHidden,
        }
    } else if way.is_none() {
        Reason::NotFollowed
    } else if let Some(kept_out) = sources.why_kept_out(viewer, item)? {
        match kept_out {
            KeptOut::GroupNotAtHome => Reason::GroupNotAtHome,
            KeptOut::ExclusiveList => Reason::ExclusiveList,
        }
    } else if let Some(left_out) = why_left_out(viewer, &sources, item, view.head())? {
        match left_out {
            LeftOut::Muted => Reason::Muted,
            LeftOut::RepostsMuted => Reason::RepostsMuted,
            LeftOut::OriginalAuthorMuted => Reason::OriginalAuthorMuted,
            LeftOut::MutedWord => Reason::MutedWord,
            LeftOut::Repeat => Reason::Repeat,
        }
    } else {
        let reason = match way {
            Some(Way::Group) => Reason::InGroup,
            Some(Way::Topic) => Reason::FollowedTopic,
            _ if item.author == sources.own => Reason::OwnPost,
            _ => Reason::Followed,
        };
        return Ok((reason, Some(Ref { key: item.key, author: item.author })));
    };
    Ok((reason, None))
}
