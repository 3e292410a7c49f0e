//! Pages of things other than posts: users, reactions and comments. They are read straight from SQL.

use fanline_model::{
    Code, Comment, Error, Id, Key, Position, Result, Time, UserId,
    limits::{PAGE_BYTES, SCAN_BUDGET},
};
use fanline_store::{
    read::{
        edges::{self, UserList},
        engagement,
    },
    sql::Connection,
    write::post_not_found,
};
use serde::{Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use super::{Feeds, viewer::Viewer};
use crate::node::{Attempt, View, try_all};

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
    text_bytes: usize,
    value: T,
}

/// Gives the next entries after a place, and whether they are all that is left.
type Fetch<P, T> = fn(&mut dyn Connection, Position, &P, usize) -> Result<(Vec<Entry<P, T>>, bool)>;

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
            self.node.store.read(move |db| edges::list(db, list, owner, after, limit + 1)).await?;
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
            let entry = |row: engagement::ListedReaction| Entry {
                place: (row.user, row.kind.clone()),
                user: row.user,
                text_bytes: 0,
                value: Reaction { user: row.name, kind: row.kind, created_at: row.created_at },
            };
            let rows = engagement::reactions(db, post, after, limit)?;
            let at_end = rows.len() < limit;
            Ok((rows.into_iter().map(entry).collect(), at_end))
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
            let entry = |row: engagement::ListedComment| Entry {
                place: row.key,
                user: row.author,
                text_bytes: row.comment.text.len(),
                value: row.comment,
            };
            let (rows, at_end) = engagement::comments(db, post, *after, limit)?;
            Ok((rows.into_iter().map(entry).collect(), at_end))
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
            |view: &View| Ok(Viewer::named(view, viewer)?.item_named(post)?.map(|item| item.key.position));
        let position = reading.resolve(position).await?.ok_or_else(|| post_not_found("id"))?;

        let (mut items, mut bytes, mut rejected) = (Vec::new(), 0, 0);
        'refill: while rejected < SCAN_BUDGET {
            let (from, count) = (after.clone(), (limit + 1 - items.len() + rejected).min(256));
            let (entries, at_end) = self.node.store.read(move |db| fetch(db, position, &from, count)).await?;
            // The rows may be newer than the node, and must not be judged by older blocks and friendships.
            self.node.catch_up().await?;
            let seen = |view: &View| -> Attempt<Option<Vec<bool>>> {
                let viewer = Viewer::named(view, viewer)?;
                let Some(item) = viewer.item(position)? else { return Ok(None) };
                try_all(entries.iter().map(|entry| viewer.sees_engagement(item, entry.user))).map(Some)
            };
            let seen = reading.resolve(seen).await?.ok_or_else(|| post_not_found("id"))?;
            for (entry, is_seen) in entries.into_iter().zip(seen) {
                match is_seen {
                    true if items.len() == limit || bytes >= PAGE_BYTES => break 'refill,
                    true => {
                        bytes += entry.text_bytes;
                        items.push(entry.value);
                    }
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
