//! Reacting and commenting, which a user may do only to a post that they may see.

use fanline_model::{Code, Comment, Id, NewComment, Result};
use fanline_store::{
    Size,
    read::engagement,
    write::{Names, Transaction, comment_not_found},
};

use super::Engine;
use crate::{
    feed::{
        lists::{List, Paging, Reaction},
        viewer::Viewer,
    },
    node::View,
};

impl Engine {
    pub async fn react(&self, post: Id, kind: Id, user: Id) -> Result<()> {
        self.visible_post("id", &post, Some(&user)).await?;
        let names = Names::of_reaction(&user, &post);
        let react = move |transaction: &mut Transaction| transaction.react(&post, &user, &kind, None);
        self.store.write(Size::Small, names, react).await.map(drop)
    }

    /// A user can take a reaction back from a post that they no longer see.
    pub async fn unreact(&self, post: Id, kind: Id, user: Id) -> Result<()> {
        let (id, name) = (post.clone(), user.clone());
        let unreact = move |transaction: &mut Transaction| transaction.unreact(&id, &name, &kind);
        if !self.store.write(Size::Small, Names::of([&user], [&post]), unreact).await? {
            self.visible_post("id", &post, Some(&user)).await?;
        }
        Ok(())
    }

    /// Gives the comment, and whether it is new.
    pub async fn comment(&self, post: Id, new: NewComment) -> Result<(Comment, bool)> {
        new.check()?;
        self.visible_post("id", &post, Some(&new.author)).await?;
        let names = Names::of([&new.author], [&post]);
        self.store.write(Size::Small, names, move |transaction| transaction.comment(&post, &new, None)).await
    }

    /// `actor` is a token's user, or `None` for the key.
    pub async fn delete_comment(&self, id: &Id, actor: Option<&Id>) -> Result<()> {
        let (comment, by) = (id.clone(), actor.cloned());
        let delete = move |transaction: &mut Transaction| transaction.delete_comment(&comment, by.as_ref());
        match self.store.write(Size::Small, Names::default(), delete).await {
            Err(error) if error.code == Code::Forbidden && !self.sees_comment(id.clone(), actor).await? => {
                Err(comment_not_found())
            }
            outcome => outcome,
        }
    }

    pub async fn reactions(
        &self,
        post: &Id,
        viewer: Option<&Id>,
        paging: Paging<'_>,
    ) -> Result<List<Reaction>> {
        self.feeds.reactions(post, viewer, paging).await
    }

    pub async fn comments(
        &self,
        post: &Id,
        viewer: Option<&Id>,
        paging: Paging<'_>,
    ) -> Result<List<Comment>> {
        self.feeds.comments(post, viewer, paging).await
    }

    async fn sees_comment(&self, id: Id, viewer: Option<&Id>) -> Result<bool> {
        let Some(row) = self.store.read(move |db| engagement::comment(db, &id)).await? else {
            return Ok(false);
        };
        let read = |view: &View| {
            let viewer = Viewer::named(view, viewer)?;
            viewer.item(row.post)?.map_or(Ok(false), |item| viewer.sees_engagement(item, row.author))
        };
        self.node.reading().await?.resolve(read).await
    }
}
