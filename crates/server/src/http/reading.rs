//! Seen marks, the read marker and bookmarks.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::engine::Marker;
use fanline_model::{EdgeKind, Id};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    App,
    body::Body,
    extract::{Call, Ids, NoParameters},
    problem::Answer,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SeenPosts {
    #[schema(max_items = 1000)]
    posts: Vec<Id>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMarker {
    post: Id,
}

/// Mark posts as seen
///
/// A user's latest 5,000 marks are kept. Unknown ids are passed over.
#[utoipa::path(post, path = "/v1/users/{user}/seen", tag = "feeds", params(("user" = Id, Path)), request_body = SeenPosts,
    responses((status = 204, description = "They are marked")))]
pub async fn mark_seen(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
    Body(SeenPosts { posts }, _charge): Body<SeenPosts>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.mark_seen(user, posts).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Set the read position
#[utoipa::path(put, path = "/v1/users/{user}/marker", tag = "feeds", params(("user" = Id, Path)), request_body = NewMarker,
    responses((status = 204, description = "It is set")))]
pub async fn put_marker(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
    Body(marker, _charge): Body<NewMarker>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.set_marker(user, &marker.post).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The read position, shared by a user's devices
#[utoipa::path(get, path = "/v1/users/{user}/marker", tag = "feeds", params(("user" = Id, Path)),
    responses((status = 200, description = "The marker", body = Marker)))]
pub async fn get_marker(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
) -> Answer<Json<Marker>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.marker(&user).await?))
}

/// Save a post
#[utoipa::path(put, path = "/v1/users/{user}/bookmarks/{post}", tag = "feeds",
    params(("user" = Id, Path), ("post" = Id, Path)),
    responses((status = 204, description = "It is so")))]
pub async fn bookmark(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, post]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.mark_post(EdgeKind::Bookmark, [user, post]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Forget a saved post
#[utoipa::path(delete, path = "/v1/users/{user}/bookmarks/{post}", tag = "feeds",
    params(("user" = Id, Path), ("post" = Id, Path)),
    responses((status = 204, description = "It is so")))]
pub async fn remove_bookmark(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, post]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unmark_post(EdgeKind::Bookmark, [user, post]).await?;
    Ok(StatusCode::NO_CONTENT)
}
