//! Follows, blocks and mutes.

use fanline_model::{BatchFollow, Id, Relation, Result};
use fanline_store::{Size, write::Names};

use super::{Engine, UserList};
use crate::feed::lists::{List, ListedUser, Paging};

impl Engine {
    pub async fn follow(&self, follower: Id, followee: Id, reposts: Option<bool>) -> Result<()> {
        let names = Names::of([&follower, &followee], []);
        let follow = BatchFollow { follower, followee, reposts };
        self.store.write(Size::Small, names, move |transaction| transaction.follow(&follow)).await
    }

    pub async fn add_edge(&self, relation: Relation, user: Id, other: Id) -> Result<()> {
        let names = Names::of([&user, &other], []);
        self.store
            .write(Size::Small, names, move |transaction| {
                transaction.shun(relation, &user, &other, None).map(drop)
            })
            .await
    }

    pub async fn remove_edge(&self, relation: Relation, user: Id, other: Id) -> Result<()> {
        let names = Names::of([&user, &other], []);
        self.store
            .write(Size::Small, names, move |transaction| transaction.end_relation(relation, &user, &other))
            .await
    }

    pub async fn users(&self, list: UserList, owner: &Id, paging: Paging<'_>) -> Result<List<ListedUser>> {
        self.feeds.users(list, owner, paging).await
    }
}
