use fanline_model::Result;
use futures_util::future::join_all;

use super::Engine;
use crate::events::{Page, Query};

impl Engine {
    /// If there is nothing yet, it waits for an event or for `patience` to end.
    pub async fn events(&self, query: Query, patience: impl Future<Output = ()>) -> Result<Page> {
        self.events.page(query, patience).await
    }

    pub(super) async fn measure_webhooks(&self) {
        join_all(self.webhooks.iter().map(|webhook| webhook.measure())).await;
    }

    pub(super) async fn release_webhooks(&self) {
        join_all(self.webhooks.iter().map(|webhook| webhook.release())).await;
    }
}
