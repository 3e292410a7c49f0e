//! Follows, blocks and mutes.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{
    engine::UserList,
    feed::lists::{List, ListedUser},
};
use fanline_model::{EdgeKind, Flags, Id};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    extract::{Call, Ids, ListParameters, NoParameters},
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
    Body(options, _charge): Body<FollowOptions>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.put_edge(EdgeKind::Follow, [user, other], Flags::of_follow(options.reposts), caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Stop following a user
#[utoipa::path(delete, path = "/v1/users/{user}/following/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
async fn unfollow(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.end_edge(EdgeKind::Follow, [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Hide two users from each other, and end their follows
#[utoipa::path(put, path = "/v1/users/{user}/blocks/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
async fn block(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.put_edge(EdgeKind::Block, [user, other], Flags::NONE, caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End a block
#[utoipa::path(delete, path = "/v1/users/{user}/blocks/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
async fn unblock(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.end_edge(EdgeKind::Block, [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Leave a user out of the home and discover feeds
#[utoipa::path(put, path = "/v1/users/{user}/mutes/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
async fn mute(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.put_edge(EdgeKind::Mute, [user, other], Flags::NONE, caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End a mute
#[utoipa::path(delete, path = "/v1/users/{user}/mutes/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), responses((status = 204, description = "It is so")))]
async fn unmute(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.end_edge(EdgeKind::Mute, [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Those whom a user follows
#[utoipa::path(get, path = "/v1/users/{user}/following", tag = "relations", params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of users", body = List<ListedUser>)))]
async fn list_following(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<ListedUser>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.users(UserList::Following, &user, query.paging()).await?))
}

/// Those who follow a user
#[utoipa::path(get, path = "/v1/users/{user}/followers", tag = "relations", params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of users", body = List<ListedUser>)))]
async fn list_followers(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<ListedUser>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.users(UserList::Followers, &user, query.paging()).await?))
}

/// Those whom a user follows and who follow back
#[utoipa::path(get, path = "/v1/users/{user}/friends", tag = "relations", params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of users", body = List<ListedUser>)))]
async fn list_friends(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<ListedUser>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.users(UserList::Friends, &user, query.paging()).await?))
}

/// Those whom a user blocks
#[utoipa::path(get, path = "/v1/users/{user}/blocks", tag = "relations", params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of users", body = List<ListedUser>)))]
async fn list_blocks(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<ListedUser>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.users(UserList::Blocks, &user, query.paging()).await?))
}

/// Those whom a user mutes
#[utoipa::path(get, path = "/v1/users/{user}/mutes", tag = "relations", params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of users", body = List<ListedUser>)))]
async fn list_mutes(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<ListedUser>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.users(UserList::Mutes, &user, query.paging()).await?))
}
