//! Posts, as JSON. `actor` and `viewer` are a user, or `None` for the key.

use fanline_model::{Code, Id, Key, NewPost, Position, PostEdit, Result};
use fanline_store::write::{Created, Transaction, post_not_found};

use super::Engine;
use crate::{
    feed::{
        expand::Expand,
        page::PageWriter,
        render::{item_json, new_item_json, original_json, with_hidden},
        scan::Sink,
        viewer::Viewer,
    },
    node::{Attempt, Item, View, try_all},
};

/// So that a request for many long posts does not hold them all twice.
const POSTS_LOADED_TOGETHER: usize = 50;

fn lone_item_json(viewer: &Viewer, item: &Item, expand: Expand) -> Attempt<Vec<u8>> {
    Ok(with_hidden(item_json(viewer, item, expand)?, item.is_hidden(), viewer.user().is_none()))
}

impl Engine {
    /// Gives the post, and whether it is new.
    pub async fn create_post(&self, new: NewPost, actor: Option<&Id>) -> Result<(Vec<u8>, bool)> {
        new.check()?;
        let original = match &new.repost_of {
            Some(id) => self.original_for(&new.author, id).await?,
            None => None,
        };
        let is_hidden = new.repost_of.is_some() && original.is_none();
        let (author, actor) = (new.author.clone(), actor.cloned());
        let create = move |transaction: &mut Transaction| match is_hidden {
            // A retry is answered even though the original has gone since.
            true => transaction
                .earlier_post(&new)?
                .map(Created::Earlier)
                .ok_or_else(|| post_not_found("repost_of").into()),
            false => transaction.create_post(&new, actor.as_ref()),
        };
        match self.store.write(create).await? {
            // Its original is read again, to have this repost in its count.
            Created::New(post) if post.is_repost() => {
                let read = self.own_post(post.key.position, Some(&author)).await.ok().flatten();
                Ok((read.unwrap_or_else(|| new_item_json(&Item::new(*post), original.as_deref())), true))
            }
            Created::New(post) => {
                let item = Item::new(*post);
                Ok((with_hidden(new_item_json(&item, original.as_deref()), item.is_hidden(), false), true))
            }
            Created::Earlier(position) => {
                let deleted = || Code::IdDeleted.because("id: the post was deleted");
                Ok((self.own_post(position, Some(&author)).await?.ok_or_else(deleted)?, false))
            }
        }
    }

    pub async fn post(&self, id: &Id, viewer: Option<&Id>, expand: Expand) -> Result<Vec<u8>> {
        let read = |view: &View| {
            view.prefetch_post(id);
            let viewer = Viewer::named(view, viewer)?;
            viewer
                .if_fetched(view.item_named(id)?)?
                .map(|item| lone_item_json(&viewer, item, expand))
                .transpose()
        };
        self.node.reading().await?.resolve(read).await?.ok_or_else(|| post_not_found("id"))
    }

    /// In the order asked for, each once.
    pub async fn posts(&self, ids: &[Id], viewer: Option<&Id>, expand: Expand) -> Result<Vec<u8>> {
        let distinct: Vec<_> =
            ids.iter().enumerate().filter(|(at, id)| !ids[..*at].contains(id)).map(|(_, id)| id).collect();
        let (mut reading, mut page) = (self.node.reading().await?, PageWriter::new(ids.len(), expand));
        for ids in distinct.chunks(POSTS_LOADED_TOGETHER) {
            let checkpoint = page.checkpoint();
            let read = |view: &View| {
                let viewer = Viewer::named(view, viewer)?;
                let push = |id: &&Id| viewer.item_named(id)?.map_or(Ok(()), |item| page.push(&viewer, item));
                try_all(ids.iter().map(push)).inspect_err(|_| page.rewind(checkpoint))
            };
            reading.resolve(read).await?;
            reading.drop_posts();
        }
        Ok(page.finish([]))
    }

    pub async fn edit_post(&self, id: &Id, edit: PostEdit, actor: Option<&Id>) -> Result<Vec<u8>> {
        let (post, by) = (id.clone(), actor.cloned());
        let edit = move |transaction: &mut Transaction| transaction.edit_post(&post, &edit, by.as_ref());
        let edited = self.store.write(edit).await;
        let position = self.unless_hidden(edited, id, actor).await?;
        self.own_post(position, actor).await?.ok_or_else(|| post_not_found("id"))
    }

    pub async fn delete_post(&self, id: &Id, actor: Option<&Id>) -> Result<()> {
        let (post, by) = (id.clone(), actor.cloned());
        let delete = move |transaction: &mut Transaction| transaction.delete_post(&post, by.as_ref());
        self.unless_hidden(self.store.write(delete).await, id, actor).await
    }

    /// The key of a post that the viewer may see. `field` is where the request named it.
    pub(super) async fn visible_post(&self, field: &str, id: &Id, viewer: Option<&Id>) -> Result<Key> {
        let read = |view: &View| {
            view.prefetch_post(id);
            let viewer = Viewer::named(view, viewer)?;
            Ok(viewer.item_named(id)?.map(|item| item.key))
        };
        self.node.reading().await?.resolve(read).await?.ok_or_else(|| post_not_found(field))
    }

    /// A 403 would tell a user that a post which they may not see exists.
    async fn unless_hidden<T>(&self, outcome: Result<T>, id: &Id, actor: Option<&Id>) -> Result<T> {
        if outcome.as_ref().is_err_and(|error| error.code == Code::Forbidden) {
            let find =
                |view: &View| Ok(Viewer::named(view, actor)?.if_fetched(view.item_named(id)?)?.map(drop));
            self.node.reading().await?.resolve(find).await?.ok_or_else(|| post_not_found("id"))?;
        }
        outcome
    }

    /// What a repost or quote of `id` would show, if its author may see that.
    async fn original_for(&self, author: &Id, id: &Id) -> Result<Option<Vec<u8>>> {
        let read = |view: &View| {
            let viewer = Viewer::named(view, Some(author))?;
            let Some(named) = viewer.item_named(id)? else { return Ok(None) };
            let original = named.reposted().map_or(Ok(Some(named)), |original| viewer.item(original))?;
            original.map(|original| original_json(&viewer, original)).transpose()
        };
        self.node.reading().await?.resolve(read).await
    }

    /// A post that the viewer has just written, even if it is a repost whose original has gone.
    async fn own_post(&self, position: Position, viewer: Option<&Id>) -> Result<Option<Vec<u8>>> {
        let read = |view: &View| {
            view.prefetch::<Option<Item>>(&position);
            let viewer = Viewer::named(view, viewer)?;
            view.item(position)?.map(|item| lone_item_json(&viewer, item, Expand::default())).transpose()
        };
        self.node.reading().await?.resolve(read).await
    }
}
