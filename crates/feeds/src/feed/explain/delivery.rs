//! Whether a post of a feed comes by push or by pull, judged by what the reader's inbox holds and covers.

use fanline_model::{
    DeliveryMode, Id, Position, Ref, Result, Strategy, Tier, TierRules, Time, limits::PUSH_CEILING,
};
use fanline_store::{inbox::Slice, read::users, tables::UserRow};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    feed::{Feeds, coverage::Coverage},
    node::{Reading, View},
};

#[derive(Serialize, ToSchema)]
#[schema(as = PostDelivery)]
pub struct Delivery {
    by: Tier,
    reason: Reason,
    /// The reason in plain words.
    detail: String,
}

/// Stable: branch on this. The first two are push, and the rest pull.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = DeliveryReason)]
enum Reason {
    Delivered,
    Built,
    PullStrategy,
    PullTier,
    InboxUnavailable,
    NoInbox,
    StaleInbox,
    AwaitingDelivery,
    OlderThanInbox,
    NotPushed,
    GroupOrTopic,
}

impl Delivery {
    pub(super) fn of_filed_post() -> Delivery {
        Delivery {
            by: Tier::Pull,
            reason: Reason::GroupOrTopic,
            detail: format!("{}.", Reason::GroupOrTopic.words()),
        }
    }
}

struct Inbox {
    coverage: Coverage,
    built: Position,
    delivered: Position,
}

impl Feeds {
    pub(super) async fn deliveries(
        &self,
        reading: &mut Reading<'_>,
        reader: &Id,
        posts: &[Ref],
        tiers: TierRules,
    ) -> Result<Vec<Delivery>> {
        if posts.is_empty() {
            return Ok(Vec::new());
        }
        let inbox = self.counting_inbox(reading, reader).await?;
        let authors: Vec<_> = posts.iter().map(|post| post.author).collect();
        let authors = self.node.store.read(move |db| users::numbered(db, &authors)).await?;
        let explain = |post: &Ref| {
            let author = authors.iter().find(|row| row.id == post.author);
            let pulled = author.filter(|row| tiers.tier(row.standing(), Time::now()) == Tier::Pull);
            let is_unpushed = author.is_some_and(|row| row.last_unpushed == post.key.position);
            let reason = match inbox.as_ref().map_or_else(|why| *why, |it| it.judge(post, is_unpushed)) {
                reason @ (Reason::Delivered | Reason::PullStrategy) => reason,
                // A build copies in a pulled author's posts as well, by pulling them.
                _ if pulled.is_some() => Reason::PullTier,
                reason => reason,
            };
            let by =
                if matches!(reason, Reason::Delivered | Reason::Built) { Tier::Push } else { Tier::Pull };
            let detail = match (reason, pulled) {
                (Reason::PullTier, Some(author)) => {
                    format!("{}: {}.", reason.words(), tier_words(author, tiers))
                }
                _ => format!("{}.", reason.words()),
            };
            Delivery { by, reason, detail }
        };
        Ok(posts.iter().map(explain).collect())
    }

    /// The reader's whole inbox, or why a read would not use it.
    async fn counting_inbox(&self, reading: &mut Reading<'_>, reader: &Id) -> Result<Result<Inbox, Reason>> {
        if self.strategy == Strategy::Pull {
            return Ok(Err(Reason::PullStrategy));
        }
        let reader = reading.resolve(|view| view.user(reader)).await?;
        let slice = match self.inboxes.read(reader, self.inbox_size + 1).await {
            Ok(Some(slice)) => slice,
            Ok(None) => return Ok(Err(Reason::NoInbox)),
            Err(_) => return Ok(Err(Reason::InboxUnavailable)),
        };
        let Slice { header, watermark, .. } = slice;
        self.node.reach(watermark.seen.position).await?;
        let coverage = Coverage::of(slice);
        let counts =
            |view: &View| Ok(coverage.counts(view.recent(), view.relations(reader)?.follows_changed));
        Ok(match reading.resolve(counts).await? {
            true => Ok(Inbox { coverage, built: header.built, delivered: watermark.position }),
            false => Err(Reason::StaleInbox),
        })
    }
}

impl Inbox {
    fn judge(&self, post: &Ref, is_known_unpushed: bool) -> Reason {
        let position = post.key.position;
        match self.coverage.entries.binary_search(post) {
            Ok(_) if position > self.built => Reason::Delivered,
            Ok(_) => Reason::Built,
            Err(_) if is_known_unpushed => Reason::NotPushed,
            Err(_) if position > self.delivered => Reason::AwaitingDelivery,
            Err(_) if post.key < self.coverage.floor => Reason::OlderThanInbox,
            Err(_) => Reason::NotPushed,
        }
    }
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Reason::Delivered => "It was pushed to the reader's inbox",
            Reason::Built => "It is in the reader's inbox, where it was put when the inbox was built",
            Reason::PullStrategy => "The strategy is pull, which keeps no inboxes",
            Reason::PullTier => "The author is in the pull tier",
            Reason::InboxUnavailable => "The inbox store cannot be reached, so everything is pulled",
            Reason::NoInbox => "The reader has no inbox; reading the feed asks for one",
            Reason::StaleInbox => {
                "The reader's inbox is from before a change of follows or a reset; reading the feed rebuilds it"
            }
            Reason::AwaitingDelivery => "Delivery has not reached the post yet, so for now it is pulled",
            Reason::OlderThanInbox => "The post is older than what the reader's inbox holds",
            Reason::GroupOrTopic => "Groups and topics are always pulled, so that their size costs nothing",
            Reason::NotPushed => {
                "It was imported or back-dated, or written while its author was pulled or delivery was too busy"
            }
        }
    }
}

fn tier_words(author: &UserRow, tiers: TierRules) -> String {
    let (mut standing, followers) = (author.standing(), author.followers);
    tiers.settle(&mut standing, Time::now());
    if followers > PUSH_CEILING {
        format!("they have {followers} followers, and nobody with over {PUSH_CEILING} is pushed")
    } else if standing.delivery == DeliveryMode::Pull {
        "their delivery is set to pull".into()
    } else if standing.pulled_since.is_some() {
        format!("they went above {} followers, and have {followers}", tiers.pull_above)
    } else {
        format!("they are posting more than {} times a minute", tiers.posts_per_minute)
    }
}
