//! Seen marks and read markers.

use fanline_model::{Code, Id, Result, Time};
use fanline_store::{
    Size,
    read::posts,
    write::{MOST_SEEN_AT_ONCE, Names},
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
        if posts.len() > MOST_SEEN_AT_ONCE {
            return Err(
                Code::InvalidField.because(format!("posts: at most {MOST_SEEN_AT_ONCE} in one request"))
            );
        }
        let names = Names::of([&name], &posts);
        self.store.write(Size::Small, names, move |transaction| transaction.mark_seen(&name, &posts)).await
    }

    pub async fn marker(&self, name: &Id) -> Result<Marker> {
        let mut reading = self.node.reading().await?;
        let reader = reading.resolve(|view| view.user(name)).await?;
        let Some((key, updated_at)) = self.store.read(move |db| posts::marker(db, reader)).await? else {
            return Ok(Marker::default());
        };
        self.node.reach(key.position).await?;
        let id =
            |view: &View| Ok(Viewer::new(view, Some(reader))?.item(key.position)?.map(|it| it.fields().id));
        let post = reading.resolve(id).await?;
        Ok(Marker { post, created_at: Some(key.created_at), updated_at: Some(updated_at) })
    }

    pub async fn set_marker(&self, name: Id, post: &Id) -> Result<()> {
        let key = self.visible_post("post", post, Some(&name)).await?;
        let names = Names::of([&name], []);
        self.store.write(Size::Small, names, move |transaction| transaction.set_marker(&name, key)).await
    }
}
