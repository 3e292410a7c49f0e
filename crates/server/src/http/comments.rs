//! Comments and their replies.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{
    engine::Target,
    feed::{
        conversation::{Comment, CommentOrder, ListedComment},
        expand::Expand,
        lists::{List, Paging},
    },
};
use fanline_model::{CommentEdit, Id, NewComment, Result};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    auth::Caller,
    body::Body,
    created_or_ok,
    extract::{Call, Ids, ItemParameters, Limit, wants_profiles},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_comment, list_comments))
        .routes(routes!(get_comment, edit_comment, delete_comment))
        .routes(routes!(list_replies))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CommentParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// With the key: answers as this user would see it.
    viewer: Option<Id>,
    /// `author` adds each author's profile.
    #[param(value_type = Option<String>)]
    expand: Option<Expand>,
    /// `oldest` by default. Send it with every page.
    #[param(inline)]
    order: Option<CommentOrder>,
    /// For a post's comments: only those that reply to none. Send it with every page.
    top_level: Option<bool>,
}

impl CommentParameters {
    fn paging<'a>(&'a self, caller: &'a Caller) -> Result<Paging<'a>> {
        let (viewer, with_profiles) = (caller.viewer(self.viewer.as_ref())?, wants_profiles(self.expand)?);
        Ok(Paging { limit: self.limit.0, cursor: self.cursor.as_deref(), viewer, with_profiles })
    }
}

/// Comment on a post, or reply to a comment
#[utoipa::path(post, path = "/v1/posts/{id}/comments", tag = "engagement",
    params(("id" = Id, Path)), request_body = NewComment,
    responses(
        (status = 201, description = "The new comment", body = Comment),
        (status = 200, description = "The same request made this comment before", body = Comment)))]
async fn create_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
    Body(body, _charge): Body<NewComment>,
) -> Answer<(StatusCode, Json<ListedComment>)> {
    caller.must_be("author", &body.author)?;
    caller.must_own_id(body.id.as_ref())?;
    let (comment, is_new) = app.create_comment(id, body, caller.user().cloned()).await?;
    Ok((created_or_ok(is_new), Json(comment)))
}

/// A post's comments
#[utoipa::path(get, path = "/v1/posts/{id}/comments", tag = "engagement",
    params(("id" = Id, Path), CommentParameters),
    responses((status = 200, description = "A page of those that the viewer may see", body = List<ListedComment>)))]
async fn list_comments(
    State(app): State<App>,
    Call(caller, query): Call<CommentParameters>,
    Ids([id]): Ids<1>,
) -> Answer<Json<List<ListedComment>>> {
    let (top_level, order) = (query.top_level == Some(true), query.order.unwrap_or_default());
    Ok(Json(app.comments(&Target::Post(id), top_level, order, query.paging(&caller)?).await?))
}

/// The direct replies to a comment
#[utoipa::path(get, path = "/v1/comments/{id}/replies", tag = "engagement",
    params(("id" = Id, Path), CommentParameters),
    responses((status = 200, description = "A page of those that the viewer may see", body = List<ListedComment>)))]
async fn list_replies(
    State(app): State<App>,
    Call(caller, query): Call<CommentParameters>,
    Ids([id]): Ids<1>,
) -> Answer<Json<List<ListedComment>>> {
    Ok(Json(
        app.comments(&Target::Comment(id), false, query.order.unwrap_or_default(), query.paging(&caller)?)
            .await?,
    ))
}

/// One comment
///
/// The key with no `viewer` is also given one that is hidden or whose author is suspended.
#[utoipa::path(get, path = "/v1/comments/{id}", tag = "engagement",
    params(("id" = Id, Path), ItemParameters),
    responses((status = 200, description = "The comment", body = Comment)))]
async fn get_comment(
    State(app): State<App>,
    Call(caller, query): Call<ItemParameters>,
    Ids([id]): Ids<1>,
) -> Answer<Json<ListedComment>> {
    Ok(Json(app.comment(&id, caller.viewer(query.viewer.as_ref())?, wants_profiles(query.expand)?).await?))
}

/// Edit a comment
#[utoipa::path(patch, path = "/v1/comments/{id}", tag = "engagement",
    params(("id" = Id, Path)), request_body = CommentEdit,
    responses((status = 200, description = "The edited comment", body = Comment)))]
async fn edit_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
    Body(body, _charge): Body<CommentEdit>,
) -> Answer<Json<ListedComment>> {
    if body.hidden.is_some() {
        caller.must_be_key("hidden")?;
    }
    Ok(Json(app.edit_comment(&id, body, caller.user()).await?))
}

/// Delete a comment
///
/// Its author may, and so may the author of its post and the moderators of that post's group.
#[utoipa::path(delete, path = "/v1/comments/{id}", tag = "engagement",
    params(("id" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn delete_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
) -> Answer<StatusCode> {
    app.delete_comment(&id, caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}
