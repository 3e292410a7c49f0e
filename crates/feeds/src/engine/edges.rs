//! Follows, requests to follow, blocks and mutes. `actor` is a token's user, or `None` for the key.

use fanline_model::{Code, EdgeKind, Flags, Id, Result, UserId};
use fanline_store::read::{edges, users};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Admission, EdgeList, Engine};
use crate::{
    feed::{
        lists::{Edges, List, Listed, Paging, user_not_found},
        viewer::Viewer,
    },
    node::{View, try_all},
    suggest::Suggestion,
};

/// How one user stands to another.
#[derive(Serialize, ToSchema)]
pub struct Relation {
    id: Id,
    following: bool,
    followed_by: bool,
    /// Whether the user has asked to follow this one.
    requested: bool,
    blocking: bool,
    muting: bool,
}

impl Engine {
    pub async fn follow(
        &self,
        [user, other]: [Id; 2],
        flags: Flags,
        actor: Option<&Id>,
    ) -> Result<Admission> {
        let actor = actor.cloned();
        self.store.write(move |transaction| transaction.follow([&user, &other], flags, actor.as_ref())).await
    }

    pub async fn accept_follow(&self, [follower, followee]: [Id; 2], follow_back: bool) -> Result<Admission> {
        self.store
            .write(move |transaction| transaction.accept_follow([&follower, &followee], follow_back))
            .await
    }

    /// `kind` is a block or a mute.
    pub async fn shun(&self, kind: EdgeKind, [user, other]: [Id; 2], actor: Option<&Id>) -> Result<()> {
        let actor = actor.cloned();
        self.store.write(move |transaction| transaction.shun(kind, [&user, &other], actor.as_ref())).await
    }

    /// Ends the user's edges of these kinds to the other.
    pub async fn end_edges(&self, kinds: &'static [EdgeKind], [user, other]: [Id; 2]) -> Result<()> {
        self.store.write(move |transaction| transaction.end_edges(kinds, [&user, &other], &user)).await
    }

    /// Ends the other's edges of these kinds to the user.
    pub async fn refuse_edges(&self, kinds: &'static [EdgeKind], [user, other]: [Id; 2]) -> Result<()> {
        self.store.write(move |transaction| transaction.end_edges(kinds, [&other, &user], &user)).await
    }

    /// One of a user's lists of edges. `name` tells it from their others. Another viewer may see only follows.
    pub async fn edges_of(
        &self,
        owner: &Id,
        name: &str,
        list: EdgeList,
        paging: Paging<'_>,
    ) -> Result<List<Listed>> {
        let outsider = paging.viewer.filter(|viewer| *viewer != owner);
        let find = |view: &View| {
            view.prefetch::<UserId>(owner);
            let (viewer, user) = (Viewer::named(view, outsider)?, view.user(owner)?);
            let is_seen = user != UserId::STRANGER && viewer.sees_user(user)?;
            Ok((
                is_seen.then_some(user),
                viewer.is_shut_out_by(user)?,
                viewer.user().unwrap_or(UserId::STRANGER),
            ))
        };
        let (user, is_shut_out, seen_by) = self.node.reading().await?.resolve(find).await?;
        if outsider.is_some() {
            let is_of_follows =
                matches!(list, EdgeList::Owned(EdgeKind::Follow) | EdgeList::Received(EdgeKind::Follow));
            if !is_of_follows || is_shut_out && user.is_some() || !self.has_public_follows(user).await? {
                return Err(Code::Forbidden.because("user: only they and the key may see this list"));
            }
            user.ok_or_else(user_not_found)?;
        }
        let binding: Vec<_> = [name, owner].into_iter().chain(outsider.map(Id::as_str)).collect();
        let edges = Edges { list, of: user.unwrap_or(UserId::STRANGER).into(), binding: &binding, seen_by };
        self.feeds.edges(edges, paging).await
    }

    pub async fn suggestions(&self, reader: &Id, paging: Paging<'_>) -> Result<List<Suggestion>> {
        self.suggester.page(&self.feeds, reader, paging).await
    }

    async fn has_public_follows(&self, user: Option<UserId>) -> Result<bool> {
        let profile = self.store.read(move |db| users::profiles(db, user.as_slice())).await?.pop().flatten();
        Ok(profile.and_then(|(_, profile)| profile.public_follows).unwrap_or(self.options.public_follows))
    }

    pub async fn relations(&self, name: &Id, others: Vec<Id>) -> Result<Vec<Relation>> {
        let edges = |view: &View| {
            let users = try_all([name].into_iter().chain(&others).map(|name| view.user(name)))?;
            // An erased user's edges are hidden before they are removed, but for others' blocks and mutes of them.
            view.require_authors(users.iter().copied())?;
            let living = |user: UserId| {
                if view.author(user).is_ok_and(|row| row.erased || row.suspended && user != users[0]) {
                    UserId::STRANGER
                } else {
                    user
                }
            };
            let user = living(users[0]);
            let to = |other: &UserId| {
                let follow = EdgeKind::Follow.between(user, living(*other));
                let [block, mute] = [EdgeKind::Block, EdgeKind::Mute].map(|kind| kind.between(user, *other));
                [follow, follow.reversed(), follow.of_kind(EdgeKind::FollowRequest), block, mute]
            };
            Ok(users[1..].iter().flat_map(to).collect::<Vec<_>>())
        };
        let asked = self.node.reading().await?.resolve(edges).await?;
        let found = self.store.read(move |db| edges::find(db, &asked)).await?;
        let relation = |(id, found): (Id, &[Option<Flags>; 5])| {
            let [following, followed_by, requested, blocking, muting] = found.map(|flags| flags.is_some());
            Relation { id, following, followed_by, requested, blocking, muting }
        };
        Ok(others.into_iter().zip(found.as_chunks().0).map(relation).collect())
    }
}
