//! Follows, requests to follow, blocks and mutes.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use fanline_feeds::{
    engine::{EdgeList, Relation},
    feed::lists::{List, Listed},
};
use fanline_model::{EdgeKind, Flags, Id};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App, Items, Requested, admitted,
    body::Body,
    extract::{Call, Ids, ListParameters, NoParameters, Pairs},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(follow, unfollow))
        .routes(routes!(accept_request, decline_request))
        .routes(routes!(remove_follower))
        .routes(routes!(block, unblock))
        .routes(routes!(mute, unmute))
        .routes(routes!(list_following))
        .routes(routes!(list_followers))
        .routes(routes!(list_friends))
        .routes(routes!(list_requests))
        .routes(routes!(list_blocks))
        .routes(routes!(list_mutes))
        .routes(routes!(relations))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FollowOptions {
    /// `false` leaves their reposts out of the home feed. True by default.
    reposts: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptOptions {
    /// `true` makes the two friends in one step.
    follow_back: Option<bool>,
}

/// Follow a user, or ask to if they are private
///
/// Their whole history joins the home feed.
#[utoipa::path(put, path = "/v1/users/{user}/following/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), request_body = Option<FollowOptions>,
    responses((status = 204, description = "It is so"), (status = 202, description = "It has been asked for", body = Requested)))]
async fn follow(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
    Body(body, _charge): Body<FollowOptions>,
) -> Answer<Response> {
    caller.must_be("user", &user)?;
    Ok(admitted(app.follow([user, other], Flags::of_follow(body.reposts), caller.user()).await?))
}

/// Stop following a user, or withdraw the request
#[utoipa::path(delete, path = "/v1/users/{user}/following/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn unfollow(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.end_edges(&[EdgeKind::Follow, EdgeKind::FollowRequest], [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Accept a request to follow
#[utoipa::path(put, path = "/v1/users/{user}/requests/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)), request_body = Option<AcceptOptions>,
    responses((status = 204, description = "It is so"), (status = 202, description = "It has been asked for", body = Requested)))]
async fn accept_request(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
    Body(body, _charge): Body<AcceptOptions>,
) -> Answer<Response> {
    caller.must_be("user", &user)?;
    Ok(admitted(app.accept_follow([other, user], body.follow_back == Some(true)).await?))
}

/// Decline a request to follow
#[utoipa::path(delete, path = "/v1/users/{user}/requests/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn decline_request(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.refuse_edges(&[EdgeKind::FollowRequest], [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Remove a follower
#[utoipa::path(delete, path = "/v1/users/{user}/followers/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn remove_follower(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.refuse_edges(&[EdgeKind::Follow], [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Hide two users from each other, and end their follows
#[utoipa::path(put, path = "/v1/users/{user}/blocks/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn block(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.shun(EdgeKind::Block, [user, other], caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End a block
#[utoipa::path(delete, path = "/v1/users/{user}/blocks/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn unblock(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.end_edges(&[EdgeKind::Block], [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Leave a user out of every feed but their own and the bookmarks
#[utoipa::path(put, path = "/v1/users/{user}/mutes/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn mute(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.shun(EdgeKind::Mute, [user, other], caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End a mute
#[utoipa::path(delete, path = "/v1/users/{user}/mutes/{other}", tag = "relations",
    params(("user" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn unmute(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, other]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.end_edges(&[EdgeKind::Mute], [user, other]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Those whom a user follows
#[utoipa::path(get, path = "/v1/users/{user}/following", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_following(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(
        app.edges_of(&user, "following", EdgeList::Owned(EdgeKind::Follow), query.paging(&caller)?).await?,
    ))
}

/// Those who follow a user
#[utoipa::path(get, path = "/v1/users/{user}/followers", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_followers(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(
        app.edges_of(&user, "followers", EdgeList::Received(EdgeKind::Follow), query.paging(&caller)?)
            .await?,
    ))
}

/// Those whom a user follows and who follow back
#[utoipa::path(get, path = "/v1/users/{user}/friends", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_friends(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.edges_of(&user, "friends", EdgeList::Friends, query.paging(&caller)?).await?))
}

/// Those who have asked to follow a user
#[utoipa::path(get, path = "/v1/users/{user}/requests", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_requests(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(
        app.edges_of(&user, "requests", EdgeList::Received(EdgeKind::FollowRequest), query.paging(&caller)?)
            .await?,
    ))
}

/// Those whom a user blocks
#[utoipa::path(get, path = "/v1/users/{user}/blocks", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_blocks(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.edges_of(&user, "blocks", EdgeList::Owned(EdgeKind::Block), query.paging(&caller)?).await?))
}

/// Those whom a user mutes
#[utoipa::path(get, path = "/v1/users/{user}/mutes", tag = "relations",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_mutes(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.edges_of(&user, "mutes", EdgeList::Owned(EdgeKind::Mute), query.paging(&caller)?).await?))
}

/// How a user stands to each of several others
#[utoipa::path(get, path = "/v1/users/{user}/relations", tag = "relations",
    params(("user" = Id, Path), ("id" = Vec<Id>, Query, min_items = 1, max_items = 200)),
    responses((status = 200, description = "One for each, in the order asked for", body = Items<Relation>)))]
async fn relations(
    State(app): State<App>,
    Call(caller, query): Call<Pairs>,
    Ids([user]): Ids<1>,
) -> Answer<Json<Items<Relation>>> {
    caller.must_be("user", &user)?;
    let (others, NoParameters {}) = query.repeated_ids("id")?;
    Ok(Json(Items { items: app.relations(&user, others).await? }))
}
