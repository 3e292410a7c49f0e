//! Follows, blocks and mutes.

use axum::{Json, extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    auth::Caller,
    extract::{Body, Call, Ids, ListParameters, NoParameters},
};
use crate::{
    feed::lists::{List, ListedUser},
    model::{BatchFollow, Id, Relation, Result},
    store::{
        Size,
        read::relations::UserList,
        write::{Names, Transaction},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(follow, unfollow))
        .routes(routes!(block, unblock))
        .routes(routes!(mute, unmute))
        .routes(routes!(list_following))
        .routes(routes!(list_followers))
        .routes(routes!(list_friends))
        .routes(routes!(list_blocks))
        .routes(routes!(list_mutes))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FollowOptions {
    /// `false` leaves their reposts out of the home feed. True by default.
    reposts: Option<bool>,
}

/// Follow a user
///
/// Their whole history joins the home feed.
#[utoipa::path(put, path = "/v1/users/{user}/following/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), request_body = Option<FollowOptions>,
    responses((status = 204, description = "It is so")))]
async fn follow(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids(pair): Ids<2>,
    Body(options, _held): Body<FollowOptions>,
) -> Result<StatusCode> {
    relate(&app, &caller, pair, move |transaction, follower, followee| {
        transaction.follow(&BatchFollow {
            follower: follower.clone(),
            followee: followee.clone(),
            reposts: options.reposts,
        })
    })
    .await
}

macro_rules! begins {
    ($($name:ident: $relation:ident, $path:tt, $summary:tt;)*) => {$(
        #[utoipa::path(put, path = $path, tag = "relations", summary = $summary,
            params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
        async fn $name(State(app): State<App>, Call(caller, _): Call, Ids(pair): Ids<2>, _: Body<NoParameters>) -> Result<StatusCode> {
            relate(&app, &caller, pair, |it, user, other| it.shun(Relation::$relation, user, other, None).map(drop)).await
        }
    )*};
}

macro_rules! ends {
    ($($name:ident: $relation:ident, $path:tt, $summary:tt;)*) => {$(
        #[utoipa::path(delete, path = $path, tag = "relations", summary = $summary,
            params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
        async fn $name(State(app): State<App>, Call(caller, _): Call, Ids(pair): Ids<2>) -> Result<StatusCode> {
            relate(&app, &caller, pair, |it, user, other| it.end_relation(Relation::$relation, user, other)).await
        }
    )*};
}

macro_rules! lists {
    ($($name:ident: $list:ident, $path:tt, $summary:tt;)*) => {$(
        #[utoipa::path(get, path = $path, tag = "relations", summary = $summary, params(("user" = Id, Path), ListParameters),
            responses((status = 200, description = "A page of users", body = List<ListedUser>)))]
        async fn $name(
            State(app): State<App>,
            Call(caller, query): Call<ListParameters>,
            Ids([user]): Ids<1>,
        ) -> Result<Json<List<ListedUser>>> {
            caller.must_be("user", &user)?;
            app.feeds.users(UserList::$list, &user, query.paging()).await.map(Json)
        }
    )*};
}

begins! {
    block: Block, "/v1/users/{user}/blocks/{other}", "Hide two users from each other, and end their follows";
    mute: Mute, "/v1/users/{user}/mutes/{other}", "Leave a user out of the home and discover feeds";
}

ends! {
    unfollow: Follow, "/v1/users/{user}/following/{other}", "Stop following a user";
    unblock: Block, "/v1/users/{user}/blocks/{other}", "End a block";
    unmute: Mute, "/v1/users/{user}/mutes/{other}", "End a mute";
}

lists! {
    list_following: Following, "/v1/users/{user}/following", "Those whom a user follows";
    list_followers: Followers, "/v1/users/{user}/followers", "Those who follow a user";
    list_friends: Friends, "/v1/users/{user}/friends", "Those whom a user follows and who follow back";
    list_blocks: Blocks, "/v1/users/{user}/blocks", "Those whom a user blocks";
    list_mutes: Mutes, "/v1/users/{user}/mutes", "Those whom a user mutes";
}

async fn relate(
    app: &App,
    caller: &Caller,
    [user, other]: [Id; 2],
    change: impl Fn(&mut Transaction, &Id, &Id) -> Result<()> + Send + 'static,
) -> Result<StatusCode> {
    caller.must_be("user", &user)?;
    let names = Names::of([&user, &other], []);
    app.store.write(Size::Small, names, move |transaction| change(transaction, &user, &other)).await?;
    Ok(StatusCode::NO_CONTENT)
}
