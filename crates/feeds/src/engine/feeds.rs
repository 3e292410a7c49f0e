//! Feeds of posts: pages, streams and explanations.

use fanline_model::{Id, Position, Result};

use super::Engine;
use crate::{
    feed::{
        explain::Explanation,
        page::{Feed, PageRequest},
    },
    live::{Opening, Stream},
    rank::RankedFeed,
};

impl Engine {
    pub async fn page(&self, feed: Feed<'_>, request: PageRequest<'_>) -> Result<Vec<u8>> {
        self.feeds.page(feed, request).await
    }

    pub async fn ranked_page(
        &self,
        feed: RankedFeed,
        reader: &Id,
        rank: &str,
        request: PageRequest<'_>,
    ) -> Result<Vec<u8>> {
        self.ranker.page(&self.feeds, feed, reader, rank, request).await
    }

    /// `parameter` is where the request carried the head.
    pub fn open_head(&self, feed: Feed, parameter: &str, head: &str) -> Result<Position> {
        self.feeds.open_head(feed, parameter, head)
    }

    pub async fn open_stream(&self, opening: Opening) -> Result<Stream> {
        self.live.open(opening).await
    }

    /// One explanation for each post, in their order.
    pub async fn explain(&self, reader: &Id, posts: Vec<Id>) -> Result<Vec<Explanation>> {
        self.feeds.explain(reader, posts, self.options.store.tiers).await
    }
}
