//! Reactions and comments.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::feed::lists::{List, Paging, Reaction};
use fanline_model::{Comment, Id, NewComment};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    App,
    body::Body,
    created_or_ok,
    extract::{Call, Ids, Limit, NoParameters},
    problem::Answer,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EngagementParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// With the key: answers as this user would see it.
    viewer: Option<Id>,
}

impl EngagementParameters {
    fn paging(&self) -> Paging<'_> {
        Paging { limit: self.limit.0, cursor: self.cursor.as_deref() }
    }
}

/// React to a post
#[utoipa::path(put, path = "/v1/posts/{id}/reactions/{kind}/{user}", tag = "engagement",
    params(("id" = Id, Path), ("kind" = String, Path, example = "like"), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
pub async fn react(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([post, kind, user]): Ids<3>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.react(post, kind, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take a reaction back
#[utoipa::path(delete, path = "/v1/posts/{id}/reactions/{kind}/{user}", tag = "engagement",
    params(("id" = Id, Path), ("kind" = String, Path, example = "like"), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
pub async fn unreact(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([post, kind, user]): Ids<3>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unreact(post, kind, user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A post's reactions
#[utoipa::path(get, path = "/v1/posts/{id}/reactions", tag = "engagement", params(("id" = Id, Path), EngagementParameters),
    responses((status = 200, description = "A page of those that the viewer may see", body = List<Reaction>)))]
pub async fn list_reactions(
    State(app): State<App>,
    Call(caller, query): Call<EngagementParameters>,
    Ids([post]): Ids<1>,
) -> Answer<Json<List<Reaction>>> {
    Ok(Json(app.reactions(&post, caller.viewer(query.viewer.as_ref())?, query.paging()).await?))
}

/// Comment on a post
#[utoipa::path(post, path = "/v1/posts/{id}/comments", tag = "engagement", params(("id" = Id, Path)), request_body = NewComment,
    responses(
        (status = 201, description = "The new comment", body = Comment),
        (status = 200, description = "The same request made this comment before", body = Comment)))]
pub async fn create_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([post]): Ids<1>,
    Body(new, _charge): Body<NewComment>,
) -> Answer<(StatusCode, Json<Comment>)> {
    caller.must_be("author", &new.author)?;
    caller.must_own_id(new.id.as_ref())?;
    let (comment, is_new) = app.comment(post, new).await?;
    Ok((created_or_ok(is_new), Json(comment)))
}

/// A post's comments, oldest first
#[utoipa::path(get, path = "/v1/posts/{id}/comments", tag = "engagement", params(("id" = Id, Path), EngagementParameters),
    responses((status = 200, description = "A page of those that the viewer may see", body = List<Comment>)))]
pub async fn list_comments(
    State(app): State<App>,
    Call(caller, query): Call<EngagementParameters>,
    Ids([post]): Ids<1>,
) -> Answer<Json<List<Comment>>> {
    Ok(Json(app.comments(&post, caller.viewer(query.viewer.as_ref())?, query.paging()).await?))
}

/// Delete a comment
///
/// Its author may, and so may the author of its post.
#[utoipa::path(delete, path = "/v1/comments/{id}", tag = "engagement", params(("id" = Id, Path)),
    responses((status = 204, description = "It is gone")))]
pub async fn delete_comment(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
) -> Answer<StatusCode> {
    app.delete_comment(&id, caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}
