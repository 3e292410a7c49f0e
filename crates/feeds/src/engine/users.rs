//! Profiles, erasure, and the end of tokens.

use fanline_model::{Code, DeliveryMode, Id, Json, ProfileEdit, Result, Tier, Time, UserId};
use fanline_store::{
    read::users::{self, Profile},
    sql::{Connection, Lock},
    tables::UserRow,
    write::Transaction,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::{
    feed::{lists::user_not_found, viewer::Viewer},
    node::{TokensEnded, View},
};

/// The steps of an unfinished erasure that a PUT of the user takes itself, before it asks for a retry.
const STEPS_TO_REVIVE: usize = 32;

#[derive(Serialize, ToSchema)]
pub struct User {
    id: Id,
    #[schema(required = true)]
    name: Option<String>,
    data: Json,
    delivery: DeliveryMode,
    #[schema(required = true)]
    history_days: Option<u32>,
    followers: u64,
    following: u64,
    /// Left out for another user's token, since it counts posts that they may not see.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    posts: Option<u64>,
    tier: Tier,
}

impl Engine {
    /// `viewer` is a token's user, or `None` for the key.
    pub async fn user(&self, name: &Id, viewer: Option<&Id>) -> Result<User> {
        let find = |view: &View| {
            view.prefetch::<UserId>(name);
            let (viewer, user) = (Viewer::named(view, viewer)?, view.user(name)?);
            Ok((user != UserId::STRANGER && viewer.sees_user(user)?).then_some(user))
        };
        let user = self.node.reading().await?.resolve(find).await?.ok_or_else(user_not_found)?;
        let read = move |db: &mut dyn Connection| {
            Ok((users::numbered(db, &[user])?.pop(), users::profile(db, user)?))
        };
        let (row, profile) = self.store.read(read).await?;
        let mut user = self.describe(name, row.ok_or_else(user_not_found)?, profile);
        user.posts = user.posts.filter(|_| viewer.is_none_or(|viewer| viewer == name));
        Ok(user)
    }

    /// Only the key may `revive` an erased user.
    pub async fn put_user(&self, name: &Id, edit: ProfileEdit, revive: bool) -> Result<User> {
        edit.check()?;
        for _ in 0..STEPS_TO_REVIVE {
            let (user, edit) = (name.clone(), edit.clone());
            let put = move |transaction: &mut Transaction| transaction.put_user(&user, &edit, revive);
            if let Some((row, profile)) = self.store.write(put).await? {
                return Ok(self.describe(name, row, profile));
            }
            self.store.erase_step_of(name.clone()).await?;
        }
        Err(Code::Unavailable.because("user: what they wrote before their erasure is still being removed"))
    }

    pub async fn erase_user(&self, name: Id) -> Result<()> {
        self.store.write_alone(Lock::Both, move |transaction| transaction.erase_user(&name)).await
    }

    /// Ends the user's tokens that were issued up to now. Most tokens give that time in whole seconds, so this ends
    /// those of the present second too, and returns only once it is over.
    pub async fn end_tokens(&self, name: Id) -> Result<()> {
        const SECOND: i64 = 1_000_000;
        let next_second = Time((Time::now().0 / SECOND + 1) * SECOND);
        self.store.write(move |transaction| transaction.end_tokens(&name, Time(next_second.0 - 1))).await?;
        tokio::time::sleep(next_second.since(Time::now())).await;
        Ok(())
    }

    /// Refuses a token that has been ended, as far as the node has followed the log.
    pub async fn check_token(&self, name: &Id, issued: Option<Time>) -> Result<()> {
        self.node.reading_as_is().resolve(|view| Ok(view.get::<TokensEnded>(name)?.check(issued))).await?
    }

    fn describe(&self, id: &Id, row: UserRow, Profile { name, data }: Profile) -> User {
        User {
            id: id.clone(),
            name,
            data,
            delivery: row.delivery,
            history_days: Some(row.history_days).filter(|days| *days > 0),
            followers: row.followers,
            following: row.following,
            posts: Some(row.posts),
            tier: self.options.store.tiers.tier(row.standing(), Time::now()),
        }
    }
}
