use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use fanline_feeds::engine::User;
use fanline_model::{Id, ProfileEdit};

use super::{
    App, Items,
    body::Body,
    extract::{Call, Ids, Pairs, ViewerParameter},
    problem::Answer,
    watch::SmallSendBuffer,
};

/// Create or change a user
///
/// With the key, this also lets an erased user write again.
#[utoipa::path(put, path = "/v1/users/{user}", tag = "users", params(("user" = Id, Path)), request_body = ProfileEdit,
    responses((status = 200, description = "The user", body = User)))]
pub async fn put_user(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
    Body(edit, _charge): Body<ProfileEdit>,
) -> Answer<Json<User>> {
    caller.must_be("user", &user)?;
    let for_the_key = [
        ("delivery", edit.delivery.is_some()),
        ("server_data", edit.server_data.is_some()),
        ("public_follows", edit.public_follows.is_some()),
        ("suspended", edit.suspended.is_some()),
    ];
    for_the_key
        .iter()
        .filter(|(_, is_named)| *is_named)
        .try_for_each(|(field, _)| caller.must_be_key(field))?;
    Ok(Json(app.put_user(&user, edit, caller.user().is_none()).await?))
}

/// A user's profile and counts
#[utoipa::path(get, path = "/v1/users/{user}", tag = "users", params(("user" = Id, Path), ViewerParameter),
    responses((status = 200, description = "The user", body = User)))]
pub async fn get_user(
    State(app): State<App>,
    Call(caller, query): Call<ViewerParameter>,
    Ids([user]): Ids<1>,
) -> Answer<Json<User>> {
    Ok(Json(app.user(&user, caller.viewer(query.viewer.as_ref())?).await?))
}

/// Several users by id
///
/// Leaves out those that do not exist for the viewer.
#[utoipa::path(get, path = "/v1/users", tag = "users",
    params(("id" = Vec<Id>, Query, min_items = 1, max_items = 200), ViewerParameter),
    responses((status = 200, description = "The users, in the order asked for", body = Items<User>)))]
pub async fn get_users(
    State(app): State<App>,
    Call(caller, query): Call<Pairs>,
) -> Answer<Json<Items<User>>> {
    let (ids, query) = query.repeated_ids::<ViewerParameter>("id")?;
    Ok(Json(Items { items: app.users(&ids, caller.viewer(query.viewer.as_ref())?).await? }))
}

/// Erase a user
///
/// They and all that they wrote are hidden at once, then removed in steps. Others' blocks of them stay.
#[utoipa::path(delete, path = "/v1/users/{user}", tag = "users", params(("user" = Id, Path)),
    responses((status = 204, description = "They are hidden")))]
pub async fn erase_user(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.erase_user(user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Export all that is stored of a user
///
/// JSON Lines, each with a `type`. An export without its last line, of the type `end`, is truncated.
#[utoipa::path(get, path = "/v1/users/{user}/export", tag = "users", params(("user" = Id, Path)),
    responses((status = 200, description = "The lines", body = String, content_type = "application/x-ndjson")))]
pub async fn export_user(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
) -> Answer<Response> {
    caller.must_be("user", &user)?;
    let lines = axum::body::Body::from_stream(Arc::clone(&app).export_user(user).await?);
    let small_buffer = caller.user().map(|_| axum::Extension(SmallSendBuffer));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], small_buffer, lines).into_response())
}

/// End a user's earlier tokens
///
/// On every node, and for open streams too. A token counts again if its `iat` is after this answer. Needs the key.
#[utoipa::path(delete, path = "/v1/users/{user}/tokens", tag = "users", params(("user" = Id, Path)),
    responses((status = 204, description = "They are ended")))]
pub async fn end_tokens(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
) -> Answer<StatusCode> {
    caller.must_be_key("tokens")?;
    app.end_tokens(user).await?;
    Ok(StatusCode::NO_CONTENT)
}
