//! Profiles, erasure, and the end of tokens.

use fanline_model::{Code, DeliveryMode, EdgeKind, Id, Json, ProfileEdit, Result, Tier, Time, UserId};
use fanline_store::{
    read::{edges, users},
    sql::{Connection, Lock},
    tables::{ProfileRow, UserRow, read_json, read_text},
    write::Transaction,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::{
    feed::{lists::user_not_found, viewer::Viewer},
    node::{TokensEnded, View, try_all},
};

/// The steps of an unfinished erasure that a PUT of the user takes itself, before it asks for a retry.
const STEPS_TO_REVIVE: usize = 32;

#[derive(Serialize, ToSchema)]
pub struct User {
    id: Id,
    #[schema(required = true)]
    name: Option<String>,
    data: Json,
    server_data: Json,
    private: bool,
    /// Only the key can see a user for whom this is true.
    suspended: bool,
    /// Null if `--public-follows` decides.
    #[schema(required = true)]
    public_follows: Option<bool>,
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
        if let Some(user) = self.users(std::slice::from_ref(name), viewer).await?.pop() {
            return Ok(user);
        }
        // Only the key is told that they ever existed.
        let was_erased = |view: &View| match view.user(name)? {
            UserId::STRANGER => Ok(false),
            user => Ok(view.author(user)?.erased),
        };
        let is_erased = viewer.is_none() && self.node.reading().await?.resolve(was_erased).await?;
        Err(if is_erased { Code::NotFound.because("user: this user was erased") } else { user_not_found() })
    }

    /// Those who exist for the viewer, in the order asked for, each once.
    pub async fn users(&self, names: &[Id], viewer: Option<&Id>) -> Result<Vec<User>> {
        let find = |view: &View| {
            names.iter().for_each(|name| view.prefetch::<UserId>(name));
            let viewer = Viewer::named(view, viewer)?;
            let if_seen = |user| Ok((user != UserId::STRANGER && viewer.sees_user(user)?).then_some(user));
            Ok((try_all(names.iter().map(|name| if_seen(view.user(name)?)))?, !view.leaving().is_empty()))
        };
        let mut met = foldhash::HashSet::default();
        let (found, are_any_leaving) = self.node.reading().await?.resolve(find).await?;
        let numbers: Vec<_> = found.into_iter().flatten().filter(|user| met.insert(*user)).collect();
        let read = move |db: &mut dyn Connection| {
            Ok((counted_rows(db, &numbers, are_any_leaving)?, users::profiles(db, &numbers)?))
        };
        let (rows, profiles) = self.store.read(read).await?;
        let describe = |(id, profile): (Id, ProfileRow)| {
            let user = self.describe(&id, rows.iter().find(|row| row.id == profile.owner)?.clone(), profile);
            Some(User { posts: user.posts.filter(|_| viewer.is_none_or(|viewer| *viewer == id)), ..user })
        };
        Ok(profiles.into_iter().flatten().filter_map(describe).collect())
    }

    /// Only the key may `revive` an erased user.
    pub async fn put_user(&self, name: &Id, edit: ProfileEdit, revive: bool) -> Result<User> {
        edit.check()?;
        let (changes_privacy, suspended) = (edit.private.is_some(), edit.suspended);
        for _ in 0..STEPS_TO_REVIVE {
            let (user, edit) = (name.clone(), edit.clone());
            let put = move |transaction: &mut Transaction| transaction.put_user(&user, &edit, revive);
            if let Some((mut row, profile)) = self.store.write(put).await? {
                // In short steps. If this request is cut off, housekeeping takes the rest.
                let mut has_more = changes_privacy;
                while has_more {
                    let user = name.clone();
                    has_more = self
                        .store
                        .write_alone(Lock::Log, move |transaction| transaction.recount_reposts(Some(&user)))
                        .await?;
                }
                if let Some(suspended) = suspended {
                    self.count_suspension(name, suspended).await?;
                }
                let are_any_leaving =
                    self.node.reading_as_is().resolve(|view| Ok(!view.leaving().is_empty())).await?;
                if are_any_leaving || suspended.is_some() {
                    let user = row.id;
                    row = self
                        .store
                        .read(move |db| counted_rows(db, &[user], true))
                        .await?
                        .pop()
                        .unwrap_or(row);
                }
                return Ok(self.describe(name, row, profile));
            }
            self.store.erase_step_of(name.clone()).await?;
        }
        Err(Code::Unavailable.because("user: what they wrote before their erasure is still being removed"))
    }

    /// A suspension shows at once, so one step is taken and the rest left to housekeeping. Its end shows in counts only
    /// as they are put back, so all steps are taken.
    async fn count_suspension(&self, name: &Id, suspended: bool) -> Result<()> {
        loop {
            let user = name.clone();
            let step = move |transaction: &mut Transaction| transaction.suspension_step(Some(&user));
            if !self.store.write_alone(Lock::Log, step).await? || suspended {
                return Ok(());
            }
        }
    }

    /// `None` for one who is erased, or was never mentioned.
    pub(super) async fn living_user(&self, name: &Id) -> Result<Option<UserId>> {
        let find = |view: &View| {
            let user = view.user(name)?;
            Ok((user != UserId::STRANGER && !view.author(user)?.erased).then_some(user))
        };
        self.node.reading().await?.resolve(find).await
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

    /// Refuses a token that has been ended or whose user is suspended, as far as the node has followed the log.
    pub async fn check_token(&self, name: &Id, issued: Option<Time>) -> Result<()> {
        let check = |view: &View| Ok(view.get::<TokensEnded>(name)?.check(issued));
        match self.node.reading_as_is().resolve(check).await? {
            Ok(()) => Ok(()),
            // Another node may just have ended the suspension.
            Err(_) => self.node.reading().await?.resolve(check).await?,
        }
    }

    fn describe(&self, id: &Id, row: UserRow, profile: ProfileRow) -> User {
        User {
            id: id.clone(),
            name: read_text(&profile.name_json),
            data: read_json(Some(&profile.data_json)),
            server_data: read_json(profile.server_data_json.as_deref()),
            private: row.private,
            public_follows: profile.public_follows,
            delivery: row.delivery,
            history_days: Some(row.history_days).filter(|days| *days > 0),
            suspended: row.suspended,
            followers: row.followers.saturating_sub(row.withheld_followers),
            following: row.following.saturating_sub(row.withheld_following),
            posts: Some(row.posts),
            tier: match self.node.push_gate.can_afford(row.id, row.standing(), Time::now()) {
                true => self.options.store.tiers.tier(row.standing(), Time::now()),
                false => Tier::Pull,
            },
        }
    }
}

/// Users' rows, with the follows of those who are leaving counted as withheld already.
fn counted_rows(db: &mut dyn Connection, numbers: &[UserId], are_any_leaving: bool) -> Result<Vec<UserRow>> {
    let mut rows = users::numbered(db, numbers)?;
    let numbers = Vec::from_iter(rows.iter().filter(|_| are_any_leaving).map(|row| row.id.into()));
    for (row, [followers, following]) in
        rows.iter_mut().zip(edges::count_leaving(db, EdgeKind::Follow, &numbers)?)
    {
        row.withheld_followers += followers;
        row.withheld_following += following;
    }
    Ok(rows)
}
