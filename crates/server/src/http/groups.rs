//! Groups and their members.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use fanline_feeds::{
    engine::{EdgeList, Group},
    feed::lists::{List, Listed},
};
use fanline_model::{EdgeKind, GroupEdit, Id, MemberEdit};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App, Requested, admitted,
    body::Body,
    extract::{Call, Ids, ListParameters, ViewerParameter},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(put_group, get_group, delete_group))
        .routes(routes!(put_member, remove_member))
        .routes(routes!(list_members))
        .routes(routes!(list_group_requests))
        .routes(routes!(list_groups))
}

/// Create or change a group
///
/// A token makes a group under an id of its own, and its user becomes the owner.
#[utoipa::path(put, path = "/v1/groups/{group}", tag = "groups",
    params(("group" = Id, Path)), request_body = GroupEdit,
    responses((status = 200, description = "The group", body = Group)))]
async fn put_group(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([group]): Ids<1>,
    Body(body, _charge): Body<GroupEdit>,
) -> Answer<Json<Group>> {
    if body.server_data.is_some() {
        caller.must_be_key("server_data")?;
    }
    Ok(Json(app.put_group(&group, body, caller.user(), caller.must_own_id(Some(&group))).await?))
}

/// A group's profile and settings
#[utoipa::path(get, path = "/v1/groups/{group}", tag = "groups",
    params(("group" = Id, Path), ViewerParameter),
    responses((status = 200, description = "The group", body = Group)))]
async fn get_group(
    State(app): State<App>,
    Call(caller, query): Call<ViewerParameter>,
    Ids([group]): Ids<1>,
) -> Answer<Json<Group>> {
    Ok(Json(app.group(&group, caller.viewer(query.viewer.as_ref())?).await?))
}

/// Delete a group
///
/// It and its posts are hidden at once, then removed in steps.
#[utoipa::path(delete, path = "/v1/groups/{group}", tag = "groups",
    params(("group" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn delete_group(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([group]): Ids<1>,
) -> Answer<StatusCode> {
    app.delete_group(group, caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Add a member, join, ask to join, accept a request or change a role
#[utoipa::path(put, path = "/v1/groups/{group}/members/{user}", tag = "groups",
    params(("group" = Id, Path), ("user" = Id, Path)), request_body = Option<MemberEdit>,
    responses((status = 204, description = "It is so"), (status = 202, description = "It has been asked for", body = Requested)))]
async fn put_member(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([group, user]): Ids<2>,
    Body(body, _charge): Body<MemberEdit>,
) -> Answer<Response> {
    Ok(admitted(app.put_member([group, user], body, caller.user()).await?))
}

/// Leave, remove a member, or end a request
#[utoipa::path(delete, path = "/v1/groups/{group}/members/{user}", tag = "groups",
    params(("group" = Id, Path), ("user" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn remove_member(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([group, user]): Ids<2>,
) -> Answer<StatusCode> {
    app.remove_member([group, user], caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A group's members
#[utoipa::path(get, path = "/v1/groups/{group}/members", tag = "groups",
    params(("group" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_members(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([group]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.members(&group, EdgeKind::Member, query.paging(&caller)?).await?))
}

/// Those who have asked to join a group
#[utoipa::path(get, path = "/v1/groups/{group}/requests", tag = "groups",
    params(("group" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_group_requests(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([group]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.members(&group, EdgeKind::GroupRequest, query.paging(&caller)?).await?))
}

/// A user's groups
#[utoipa::path(get, path = "/v1/users/{user}/groups", tag = "groups",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_groups(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.edges_of(&user, "groups", EdgeList::Owned(EdgeKind::Member), query.paging(&caller)?).await?))
}
