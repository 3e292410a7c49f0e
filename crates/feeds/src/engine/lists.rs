//! What a user collects for themself: lists, followed topics and bookmarks.

use fanline_model::{EdgeKind, Flags, Id, ListEdit, ListId, Result, Topic, UserId};
use fanline_store::{
    read::groups,
    tables::{ListRow, read_text},
    write::{Transaction, list_not_found},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{EdgeList, Engine, ListMember, engagement::refusal};
use crate::{
    feed::lists::{Edges, List, Listed, Paging},
    node::{Lists, View},
};

#[derive(Serialize, ToSchema)]
pub struct UserList {
    id: Id,
    #[schema(required = true)]
    name: Option<String>,
    exclusive: bool,
}

impl UserList {
    fn new(row: ListRow, flags: Flags) -> UserList {
        UserList { id: row.id, name: read_text(&row.name_json), exclusive: flags.has(Flags::EXCLUSIVE) }
    }
}

impl Engine {
    pub async fn put_list(&self, [owner, id]: [Id; 2], edit: ListEdit) -> Result<UserList> {
        edit.check()?;
        let (row, flags) =
            self.store.write(move |transaction| transaction.put_list(&owner, &id, &edit)).await?;
        Ok(UserList::new(row, flags))
    }

    pub async fn delete_list(&self, [owner, id]: [Id; 2]) -> Result<()> {
        self.store.write(move |transaction| transaction.delete_list(&owner, &id)).await
    }

    pub async fn list(&self, [owner, id]: &[Id; 2]) -> Result<UserList> {
        let mut lists = self.all_lists(owner).await?.into_iter().map(|(_, list)| list);
        lists.find(|list| list.id == *id).ok_or_else(list_not_found)
    }

    /// Oldest first.
    pub async fn lists(
        &self,
        owner: &Id,
        Paging { limit, cursor, .. }: Paging<'_>,
    ) -> Result<List<UserList>> {
        let (signer, binding) = (&self.feeds.signer, ["lists", owner]);
        let after: i64 = cursor.map_or(Ok(0), |cursor| signer.open(&binding, "cursor", cursor))?;
        let mut lists = self.all_lists(owner).await?;
        lists.retain(|(number, _)| number.0 > after);
        let next = (lists.len() > limit).then(|| signer.sign(&binding, &lists[limit - 1].0.0));
        Ok(List { items: lists.into_iter().take(limit).map(|(_, list)| list).collect(), next })
    }

    async fn all_lists(&self, owner: &Id) -> Result<Vec<(ListId, UserList)>> {
        let mut reading = self.node.reading().await?;
        let owner = reading.resolve(|view| view.user(owner)).await?;
        let rows = self.store.read(move |db| groups::lists(db, owner)).await?;
        let describe = |view: &View| {
            let relations = view.relations(owner)?;
            Ok(rows
                .iter()
                .map(|row| {
                    (row.number, UserList::new(row.clone(), relations.flags(EdgeKind::List, row.number)))
                })
                .collect())
        };
        reading.resolve(describe).await
    }

    /// `actor` is a token's user, or `None` for the key.
    pub async fn add_to_list(
        &self,
        [owner, id]: [Id; 2],
        member: ListMember,
        actor: Option<&Id>,
    ) -> Result<()> {
        let actor = actor.cloned();
        self.store
            .write(move |transaction| transaction.add_to_list([&owner, &id], &member, actor.as_ref()))
            .await
            .map(drop)
    }

    pub async fn remove_from_list(&self, [owner, id]: [Id; 2], member: ListMember) -> Result<()> {
        self.store.write(move |transaction| transaction.remove_from_list([&owner, &id], &member)).await
    }

    /// `kind` says which sort of member.
    pub async fn list_members(
        &self,
        [owner, id]: &[Id; 2],
        kind: EdgeKind,
        paging: Paging<'_>,
    ) -> Result<List<Listed>> {
        let find = |view: &View| Ok(view.get::<Lists>(&view.user(owner)?)?.find(id));
        let list = self.node.reading().await?.resolve(find).await?.ok_or_else(list_not_found)?;
        let binding = [kind.rule().plural, owner, id];
        self.feeds
            .edges(
                Edges {
                    list: EdgeList::Owned(kind),
                    of: list.0,
                    binding: &binding,
                    seen_by: UserId::STRANGER,
                },
                paging,
            )
            .await
    }

    pub async fn follow_topic(&self, user: Id, topic: Topic) -> Result<()> {
        self.store.write(move |transaction| transaction.follow_topic(&user, &topic)).await.map(drop)
    }

    pub async fn unfollow_topic(&self, user: Id, topic: Topic) -> Result<()> {
        self.store.write(move |transaction| transaction.unfollow_topic(&user, &topic)).await
    }

    /// Bookmarks a post, or asks for less like it. A retry is answered as usual, even if the user no longer sees the post.
    pub async fn mark_post(&self, kind: EdgeKind, [user, post]: [Id; 2]) -> Result<()> {
        let refusal = refusal(self.visible_post("post", &post, Some(&user)).await)?;
        let save = move |transaction: &mut Transaction| match &refusal {
            None => transaction.mark_post(kind, &user, &post).map(drop),
            Some(_) if transaction.has_marked_post(kind, &user, &post)? => Ok(()),
            Some(refusal) => Err(refusal.clone().into()),
        };
        self.store.write(save).await
    }

    pub async fn unmark_post(&self, kind: EdgeKind, [user, post]: [Id; 2]) -> Result<()> {
        self.store.write(move |transaction| transaction.unmark_post(kind, &user, &post)).await
    }
}
