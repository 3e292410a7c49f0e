//! Follows, blocks and mutes.

use fanline_model::{EdgeKind, Flags, Id, Result};

use super::{Engine, UserList};
use crate::feed::lists::{List, ListedUser, Paging};

impl Engine {
    /// Makes the edge, or gives it these flags. `actor` is a token's user, or `None` for the key.
    pub async fn put_edge(
        &self,
        kind: EdgeKind,
        [owner, other]: [Id; 2],
        flags: Flags,
        actor: Option<&Id>,
    ) -> Result<()> {
        let actor = actor.cloned();
        self.store
            .write(move |transaction| transaction.put_edge(kind, [&owner, &other], flags, actor.as_ref()))
            .await
    }

    pub async fn end_edge(&self, kind: EdgeKind, [owner, other]: [Id; 2]) -> Result<()> {
        self.store.write(move |transaction| transaction.end_edge(kind, [&owner, &other])).await
    }

    pub async fn users(&self, list: UserList, owner: &Id, paging: Paging<'_>) -> Result<List<ListedUser>> {
        self.feeds.users(list, owner, paging).await
    }
}
