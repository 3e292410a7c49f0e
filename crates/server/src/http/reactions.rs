//! Reactions to posts and to comments.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{
    engine::Target,
    feed::{conversation::Reaction, lists::List},
};
use fanline_model::Id;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    extract::{Call, Ids, ListParameters, NoParameters},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(react, unreact))
        .routes(routes!(list_reactions))
        .routes(routes!(react_to_comment, unreact_to_comment))
        .routes(routes!(list_reactions_to_comment))
}

/// React to a post
#[utoipa::path(put, path = "/v1/posts/{id}/reactions/{kind}/{user}", tag = "engagement",
    params(("id" = Id, Path), ("kind" = String, Path, example = "like"), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn react(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id, kind, user]): Ids<3>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.react(Target::Post(id), kind, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take back a reaction to a post
#[utoipa::path(delete, path = "/v1/posts/{id}/reactions/{kind}/{user}", tag = "engagement",
    params(("id" = Id, Path), ("kind" = String, Path, example = "like"), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn unreact(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id, kind, user]): Ids<3>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unreact(Target::Post(id), kind, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A post's reactions
#[utoipa::path(get, path = "/v1/posts/{id}/reactions", tag = "engagement",
    params(("id" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of those that the viewer may see", body = List<Reaction>)))]
async fn list_reactions(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([id]): Ids<1>,
) -> Answer<Json<List<Reaction>>> {
    Ok(Json(app.reactions(&Target::Post(id), query.paging(&caller)?).await?))
}

/// React to a comment
#[utoipa::path(put, path = "/v1/comments/{id}/reactions/{kind}/{user}", tag = "engagement",
    params(("id" = Id, Path), ("kind" = String, Path, example = "like"), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn react_to_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id, kind, user]): Ids<3>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.react(Target::Comment(id), kind, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take back a reaction to a comment
#[utoipa::path(delete, path = "/v1/comments/{id}/reactions/{kind}/{user}", tag = "engagement",
    params(("id" = Id, Path), ("kind" = String, Path, example = "like"), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn unreact_to_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id, kind, user]): Ids<3>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unreact(Target::Comment(id), kind, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A comment's reactions
#[utoipa::path(get, path = "/v1/comments/{id}/reactions", tag = "engagement",
    params(("id" = Id, Path), ListParameters),
    responses((status = 200, description = "A page of those that the viewer may see", body = List<Reaction>)))]
async fn list_reactions_to_comment(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([id]): Ids<1>,
) -> Answer<Json<List<Reaction>>> {
    Ok(Json(app.reactions(&Target::Comment(id), query.paging(&caller)?).await?))
}
