//! Seen marks and read markers.

use std::sync::Arc;

use fanline_model::{Code, Id, Result, Time, limits::SEEN_AT_ONCE};
use fanline_store::write::{Decision, Marked, Transaction};
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::{
    feed::viewer::{Reader, Viewer},
    node::View,
};

/// A reader's place in their feed. Every field is null until it is first set.
#[derive(Default, Serialize, ToSchema)]
pub struct Marker {
    /// Null if the reader can no longer see the post; `created_at` still gives the place.
    #[schema(required = true)]
    post: Option<Id>,
    #[schema(required = true)]
    created_at: Option<Time>,
    #[schema(required = true)]
    updated_at: Option<Time>,
    /// The number of posts in the home feed above it, up to 100.
    #[schema(required = true)]
    newer: Option<usize>,
}

impl Engine {
    pub async fn mark_seen(&self, name: Id, posts: Vec<Id>) -> Result<()> {
        if posts.len() > SEEN_AT_ONCE {
            return Err(Code::InvalidField.because(format!("posts: at most {SEEN_AT_ONCE} in one request")));
        }
        self.write_marks(name, move |transaction, name| transaction.mark_seen(name, &posts)).await
    }

    pub async fn marker(&self, name: &Id) -> Result<Marker> {
        let mut reading = self.node.reading().await?;
        let (reader, head) = reading.resolve(|view| Ok((Reader::named(view, name)?, view.head()))).await?;
        let Some((marker, key)) = self.feeds.marker(&mut reading, reader).await? else {
            return Ok(Marker::default());
        };
        let find = |view: &View| {
            let item = Viewer::new(view, Some(reader))?.item(marker.post)?;
            item.map(|item| view.require_text(item).map(|()| item.fields().id)).transpose()
        };
        Ok(Marker {
            post: reading.resolve(find).await?,
            created_at: Some(key.created_at),
            updated_at: Some(marker.updated_at),
            newer: Some(self.feeds.count_newer(&mut reading, reader, key, head).await?),
        })
    }

    pub async fn set_marker(&self, name: Id, post: &Id) -> Result<()> {
        let key = self.visible_post("post", post, Some(&name)).await?;
        self.write_marks(name, move |transaction, name| transaction.set_marker(name, key)).await
    }

    /// Only a reader's first mention takes the log's lock.
    async fn write_marks(
        &self,
        name: Id,
        mark: impl Fn(&mut Transaction, &Id) -> Decision<Marked> + Send + Sync + 'static,
    ) -> Result<()> {
        let mark = Arc::new(mark);
        loop {
            let (mark, reader) = (mark.clone(), name.clone());
            if let Marked::Done =
                self.store.write_marks(move |transaction| mark(transaction, &reader)).await?
            {
                return Ok(());
            }
            let reader = name.clone();
            self.store.write(move |transaction| transaction.mention("user", &reader)).await?;
        }
    }
}
