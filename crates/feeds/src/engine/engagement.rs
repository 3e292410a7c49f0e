//! Reacting and commenting, which a user may do only to a post that they may see.

use fanline_model::{Code, Comment, Error, Id, NewComment, Result};
use fanline_store::{
    read::engagement,
    write::{Stop, Transaction, comment_not_found},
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
    /// A retry is answered as usual, even if the user no longer sees the post.
    pub async fn react(&self, post: Id, kind: Id, user: Id) -> Result<()> {
        let hidden = self.hidden_post(&post, &user).await?;
        let react = move |transaction: &mut Transaction| match &hidden {
            None => transaction.react(&post, &user, &kind, None).map(drop),
            Some(_) if transaction.has_reaction(&post, &user, &kind)? => Ok(()),
            Some(not_found) => Err(not_found.clone().into()),
        };
        self.store.write(react).await
    }

    /// A user can take a reaction back from a post that they no longer see.
    pub async fn unreact(&self, post: Id, kind: Id, user: Id) -> Result<()> {
        let (id, name) = (post.clone(), user.clone());
        if !self.store.write(move |transaction| transaction.unreact(&id, &name, &kind)).await? {
            self.visible_post("id", &post, Some(&user)).await?;
        }
        Ok(())
    }

    /// Gives the comment, and whether it is new. A retry is answered as usual, even if its author no longer sees the post.
    pub async fn comment(&self, post: Id, new: NewComment) -> Result<(Comment, bool)> {
        new.check()?;
        let hidden = self.hidden_post(&post, &new.author).await?;
        let comment = move |transaction: &mut Transaction| match &hidden {
            None => transaction.comment(&post, &new, None),
            Some(not_found) => match transaction.earlier_comment(&post, &new) {
                Ok(Some(earlier)) => Ok((earlier, false)),
                Err(Stop::Missing) => Err(Stop::Missing),
                Ok(None) | Err(Stop::Refused(_)) => Err(not_found.clone().into()),
            },
        };
        self.store.write(comment).await
    }

    /// The refusal, if the user does not see the post.
    async fn hidden_post(&self, post: &Id, user: &Id) -> Result<Option<Error>> {
        match self.visible_post("id", post, Some(user)).await {
            Ok(_) => Ok(None),
            Err(error) if error.code == Code::NotFound => Ok(Some(error)),
            Err(error) => Err(error),
        }
    }

    /// `actor` is a token's user, or `None` for the key.
    pub async fn delete_comment(&self, id: &Id, actor: Option<&Id>) -> Result<()> {
        let (comment, by) = (id.clone(), actor.cloned());
        let delete = move |transaction: &mut Transaction| transaction.delete_comment(&comment, by.as_ref());
        match self.store.write(delete).await {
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
