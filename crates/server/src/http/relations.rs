//! Follows, blocks and mutes.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::engine::UserList;
use fanline_feeds::feed::lists::{List, ListedUser};
use fanline_model::{Id, Relation};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    extract::{Body, Call, Ids, ListParameters, NoParameters},
    problem::Answer,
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
    Ids([user, other]): Ids<2>,
    Body(options, _held): Body<FollowOptions>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.follow(user, other, options.reposts).await?;
    Ok(StatusCode::NO_CONTENT)
}

macro_rules! begins {
    ($($name:ident: $relation:ident, $path:tt, $summary:tt;)*) => {$(
        #[utoipa::path(put, path = $path, tag = "relations", summary = $summary,
            params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
        async fn $name(State(app): State<App>, Call(caller, _): Call, Ids([user, other]): Ids<2>, _: Body<NoParameters>) -> Answer<StatusCode> {
            caller.must_be("user", &user)?;
            app.add_edge(Relation::$relation, user, other).await?;
            Ok(StatusCode::NO_CONTENT)
        }
    )*};
}

macro_rules! ends {
    ($($name:ident: $relation:ident, $path:tt, $summary:tt;)*) => {$(
        #[utoipa::path(delete, path = $path, tag = "relations", summary = $summary,
            params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
        async fn $name(State(app): State<App>, Call(caller, _): Call, Ids([user, other]): Ids<2>) -> Answer<StatusCode> {
            caller.must_be("user", &user)?;
            app.remove_edge(Relation::$relation, user, other).await?;
            Ok(StatusCode::NO_CONTENT)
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
        ) -> Answer<Json<List<ListedUser>>> {
            caller.must_be("user", &user)?;
            Ok(Json(app.users(UserList::$list, &user, query.paging()).await?))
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
