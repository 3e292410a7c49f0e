use axum::{extract::State, http::StatusCode, response::Response};
use fanline_model::{Id, NewPost, PostEdit};

use super::{
    App,
    body::Body,
    created_or_ok,
    extract::{Call, Ids, ItemParameters, Pairs},
    json,
    openapi::{Post, Posts},
    problem::Answer,
};

/// Create a post, repost or quote
#[utoipa::path(post, path = "/v1/posts", tag = "posts", request_body = NewPost, responses(
    (status = 201, description = "The new post", body = Post),
    (status = 200, description = "The same request made this post before, or the author had already reposted that one", body = Post)))]
pub async fn create_post(
    State(app): State<App>,
    Call(caller, _): Call,
    Body(new, _charge): Body<NewPost>,
) -> Answer<Response> {
    caller.must_be("author", &new.author)?;
    caller.must_own_id(new.id.as_ref())?;
    if new.created_at.is_some() {
        caller.must_be_key("created_at")?;
    }
    if !new.server_data.is_null() {
        caller.must_be_key("server_data")?;
    }
    if new.hidden {
        caller.must_be_key("hidden")?;
    }
    let (post, is_new) = app.create_post(new, caller.user()).await?;
    Ok(json(created_or_ok(is_new), post))
}

/// Several posts by id
///
/// Leaves out those that do not exist and those that the viewer may not see.
#[utoipa::path(get, path = "/v1/posts", tag = "posts",
    params(("id" = Vec<Id>, Query, min_items = 1, max_items = 200), ItemParameters),
    responses((status = 200, description = "The posts, in the order asked for", body = Posts)))]
pub async fn get_posts(State(app): State<App>, Call(caller, pairs): Call<Pairs>) -> Answer<Response> {
    let (ids, query) = pairs.repeated_ids::<ItemParameters>("id")?;
    Ok(json(
        StatusCode::OK,
        app.posts(&ids, caller.viewer(query.viewer.as_ref())?, query.expand.unwrap_or_default()).await?,
    ))
}

/// One post
///
/// The key with no `viewer` is also given one that is hidden or whose author is suspended.
#[utoipa::path(get, path = "/v1/posts/{id}", tag = "posts", params(("id" = Id, Path), ItemParameters),
    responses((status = 200, description = "The post", body = Post)))]
pub async fn get_post(
    State(app): State<App>,
    Call(caller, query): Call<ItemParameters>,
    Ids([id]): Ids<1>,
) -> Answer<Response> {
    Ok(json(
        StatusCode::OK,
        app.post(&id, caller.viewer(query.viewer.as_ref())?, query.expand.unwrap_or_default()).await?,
    ))
}

/// Edit a post
///
/// It keeps its place in every feed, unless the key gives it another `created_at`.
#[utoipa::path(patch, path = "/v1/posts/{id}", tag = "posts", params(("id" = Id, Path)), request_body = PostEdit,
    responses((status = 200, description = "The edited post", body = Post)))]
pub async fn edit_post(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
    Body(edit, _charge): Body<PostEdit>,
) -> Answer<Response> {
    if edit.created_at.is_some() {
        caller.must_be_key("created_at")?;
    }
    if edit.server_data.is_some() {
        caller.must_be_key("server_data")?;
    }
    if edit.hidden.is_some() {
        caller.must_be_key("hidden")?;
    }
    Ok(json(StatusCode::OK, app.edit_post(&id, edit, caller.user()).await?))
}

/// Delete a post
///
/// With the key, an unknown id is marked as deleted too, so that a create which arrives late is refused.
#[utoipa::path(delete, path = "/v1/posts/{id}", tag = "posts", params(("id" = Id, Path)),
    responses((status = 204, description = "It is gone")))]
pub async fn delete_post(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
) -> Answer<StatusCode> {
    app.delete_post(&id, caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}
