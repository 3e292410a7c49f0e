//! Feeds of posts: pages, streams and explanations.

use fanline_model::{Id, Position, Result, Time, UserId};
use fanline_store::read::topics;
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::{
    feed::{
        explain::Explanation,
        page::{Feed, PageRequest},
        sync::SyncRequest,
    },
    live::{Opening, Stream},
    rank::{RankRequest, RankedFeed},
};

#[derive(Serialize, ToSchema)]
pub struct Trend {
    id: Id,
    /// The distinct authors of its recent posts that anyone may see.
    authors: u64,
}

impl Engine {
    pub async fn trends(&self, viewer: Option<&Id>, limit: usize) -> Result<Vec<Trend>> {
        let mut reading = self.node.reading().await?;
        let viewer =
            reading.resolve(|view| viewer.map_or(Ok(UserId::STRANGER), |name| view.user(name))).await?;
        let found = self.store.read(move |db| topics::trending(db, viewer, Time::now(), limit)).await?;
        Ok(found.into_iter().map(|(id, authors)| Trend { id, authors }).collect())
    }

    pub async fn page(&self, feed: Feed<'_>, request: PageRequest<'_>) -> Result<Vec<u8>> {
        self.feeds.page(feed, request).await
    }

    pub async fn ranked_page(
        &self,
        feed: RankedFeed<'_>,
        rank: RankRequest<'_>,
        request: PageRequest<'_>,
    ) -> Result<Vec<u8>> {
        self.ranker.page(&self.feeds, feed, rank, request).await
    }

    pub async fn changes(&self, request: SyncRequest<'_>) -> Result<Vec<u8>> {
        self.feeds.changes(request).await
    }

    /// How far a head has come with new posts, and with other changes. `parameter` is where the request carried it.
    pub fn open_heads(&self, feed: Feed, parameter: &str, head: &str) -> Result<(Position, Position)> {
        self.feeds.open_heads(feed, parameter, head)
    }

    pub async fn open_stream(&self, opening: Opening) -> Result<Stream> {
        self.live.open(opening).await
    }

    /// One explanation for each post, in their order.
    pub async fn explain(&self, reader: &Id, posts: Vec<Id>) -> Result<Vec<Explanation>> {
        self.feeds.explain(reader, posts, self.options.store.tiers).await
    }
}
