//! Seen marks and read markers.

use std::sync::Arc;

use fanline_model::{Code, Id, Result, Time, limits::SEEN_AT_ONCE};
use fanline_store::{
    read::marks,
    write::{Decision, Marked, Transaction},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::{feed::viewer::Viewer, node::View};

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
        let reader = reading.resolve(|view| view.user(name)).await?;
        let Some(marker) = self.store.read(move |db| marks::marker(db, reader)).await? else {
            return Ok(Marker::default());
        };
        self.node.reach(marker.post).await?;
        let find = |view: &View| {
            let item = Viewer::named(view, Some(name))?.item(marker.post)?;
            item.map(|item| view.require_text(item).map(|()| (item.fields().id, item.key.created_at)))
                .transpose()
        };
        let (post, created_at) = reading.resolve(find).await?.unzip();
        Ok(Marker {
            post,
            created_at: created_at.or(Some(marker.created_at)),
            updated_at: Some(marker.updated_at),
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
