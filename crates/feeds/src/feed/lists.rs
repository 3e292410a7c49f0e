//! Pages of things other than posts: users, reactions and comments. They are read straight from SQL.

use fanline_model::{Code, Comment, Error, Id, Key, Position, Result, Time, UserId, limits::SCAN_BUDGET};
use fanline_store::{
    read::{
        engagement,
        relations::{self, UserList},
    },
    sql::Connection,
    write::post_not_found,
};
use serde::{Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use super::{Feeds, viewer::Viewer};
use crate::node::{Attempt, View};

#[derive(Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    /// The `cursor` of the next page; null only at the end.
    #[schema(required = true)]
    pub next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedUser {
    pub id: Id,
}

#[derive(Serialize, ToSchema)]
pub struct Reaction {
    pub user: Id,
    pub kind: String,
    pub created_at: Time,
}

#[derive(Clone, Copy)]
pub struct Paging<'a> {
    pub limit: usize,
    pub cursor: Option<&'a str>,
}

/// A reaction or a comment, with its place in its list and the user who made it.
struct Entry<P, T> {
    place: P,
    user: UserId,
    value: T,
}

type Fetch<P, T> = fn(&mut dyn Connection, Position, &P, usize) -> Result<Vec<Entry<P, T>>>;

/// The same across a block, for an erased user and for one who never was.
pub fn user_not_found() -> Error {
    Code::NotFound.because("user: no such user")
}

impl Feeds {
    pub async fn users(&self, list: UserList, owner: &Id, paging: Paging<'_>) -> Result<List<ListedUser>> {
        let binding = [list.name(), owner];
        let after =
            paging.cursor.map_or(Ok(UserId::STRANGER), |it| self.signer.open(&binding, "cursor", it))?;
        let living = |view: &View| view.user(owner).map(|user| (!view.author(user).erased).then_some(user));
        let Some(owner) = self.node.reading().await?.resolve(living).await? else {
            return Ok(List { items: Vec::new(), next: None });
        };
        let limit = paging.limit;
        let mut users =
            self.node.store.read(move |db| relations::list(db, list, owner, after, limit + 1)).await?;
        let next = (users.len() > limit).then(|| self.signer.sign(&binding, &users[limit - 1].0));
        users.truncate(limit);
        Ok(List { items: users.into_iter().map(|(_, id)| ListedUser { id }).collect(), next })
    }

    pub async fn reactions(
        &self,
        post: &Id,
        viewer: Option<&Id>,
        paging: Paging<'_>,
    ) -> Result<List<Reaction>> {
        let fetch: Fetch<_, _> = |db, post, after, limit| {
            let entry = |row: engagement::ReactionRow| Entry {
                place: (row.user, row.kind.clone()),
                user: row.user,
                value: Reaction { user: row.name, kind: row.kind, created_at: row.created_at },
            };
            Ok(engagement::reactions(db, post, after, limit)?.into_iter().map(entry).collect())
        };
        self.engagement(("reactions", post, viewer), paging, (UserId::STRANGER, String::new()), fetch).await
    }

    pub async fn comments(
        &self,
        post: &Id,
        viewer: Option<&Id>,
        paging: Paging<'_>,
    ) -> Result<List<Comment>> {
        let fetch: Fetch<_, _> = |db, post, after, limit| {
            let entry =
                |row: engagement::CommentRow| Entry { place: row.key, user: row.author, value: row.comment };
            Ok(engagement::comments(db, post, *after, limit)?.into_iter().map(entry).collect())
        };
        self.engagement(("comments", post, viewer), paging, Key::MIN, fetch).await
    }

    async fn engagement<P, T>(
        &self,
        (list, post, viewer): (&str, &Id, Option<&Id>),
        Paging { limit, cursor }: Paging<'_>,
        start: P,
        fetch: Fetch<P, T>,
    ) -> Result<List<T>>
    where
        P: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let binding = [list, post, viewer.map_or("", Id::as_str)];
        let mut after = cursor.map_or(Ok(start), |cursor| self.signer.open(&binding, "cursor", cursor))?;
        let mut reading = self.node.reading().await?;
        let position =
            |view: &View| Ok(Viewer::named(view, viewer)?.item_named(post)?.map(|it| it.key.position));
        let position = reading.resolve(position).await?.ok_or_else(|| post_not_found("id"))?;

        let (mut items, mut rejected) = (Vec::new(), 0);
        'refill: while rejected < SCAN_BUDGET {
            let (from, count) = (after.clone(), (limit + 1 - items.len() + rejected).min(256));
            let entries = self.node.store.read(move |db| fetch(db, position, &from, count)).await?;
            // The rows may be newer than the node, and must not be judged by older blocks and friendships.
            self.node.catch_up().await?;
            let seen = |view: &View| -> Attempt<Option<Vec<bool>>> {
                let viewer = Viewer::named(view, viewer)?;
                let Some(item) = viewer.item(position)? else { return Ok(None) };
                entries.iter().map(|entry| viewer.sees_engagement(item, entry.user).map(Some)).collect()
            };
            let seen = reading.resolve(seen).await?.ok_or_else(|| post_not_found("id"))?;
            let at_end = entries.len() < count;
            for (entry, is_seen) in entries.into_iter().zip(seen) {
                match is_seen {
                    true if items.len() == limit => break 'refill,
                    true => items.push(entry.value),
                    false => rejected += 1,
                }
                after = entry.place;
            }
            if at_end {
                return Ok(List { items, next: None });
            }
        }
        Ok(List { items, next: Some(self.signer.sign(&binding, &after)) })
    }
}
