//! Users' lists, and their members.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{
    engine::{ListMember, UserList},
    feed::lists::{List, Listed},
};
use fanline_model::{EdgeKind, Id, ListEdit};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    extract::{Call, Ids, ListParameters, NoParameters, as_topic},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(put_list, get_list, delete_list))
        .routes(routes!(list_lists))
        .routes(routes!(add_user_to_list, remove_user_from_list))
        .routes(routes!(list_users_of_list))
        .routes(routes!(add_topic_to_list, remove_topic_from_list))
        .routes(routes!(list_topics_of_list))
        .routes(routes!(add_group_to_list, remove_group_from_list))
        .routes(routes!(list_groups_of_list))
}

/// Create or change a list
#[utoipa::path(put, path = "/v1/users/{user}/lists/{list}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path)), request_body = Option<ListEdit>,
    responses((status = 200, description = "The list", body = UserList)))]
async fn put_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list]): Ids<2>,
    Body(body, _charge): Body<ListEdit>,
) -> Answer<Json<UserList>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.put_list([user, list], body).await?))
}

/// One list
#[utoipa::path(get, path = "/v1/users/{user}/lists/{list}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path)),
    responses((status = 200, description = "The list", body = UserList)))]
async fn get_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list]): Ids<2>,
) -> Answer<Json<UserList>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.list(&[user, list]).await?))
}

/// Delete a list
#[utoipa::path(delete, path = "/v1/users/{user}/lists/{list}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn delete_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.delete_list([user, list]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A user's lists, oldest first
#[utoipa::path(get, path = "/v1/users/{user}/lists", tag = "lists",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<UserList>)))]
async fn list_lists(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<UserList>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.lists(&user, query.paging(&caller)?).await?))
}

/// Add a user to a list
#[utoipa::path(put, path = "/v1/users/{user}/lists/{list}/users/{other}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn add_user_to_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list, other]): Ids<3>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.add_to_list([user, list], ListMember::User(other), caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take a user out of a list
#[utoipa::path(delete, path = "/v1/users/{user}/lists/{list}/users/{other}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ("other" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn remove_user_from_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list, other]): Ids<3>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.remove_from_list([user, list], ListMember::User(other)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A list's users
#[utoipa::path(get, path = "/v1/users/{user}/lists/{list}/users", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_users_of_list(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user, list]): Ids<2>,
) -> Answer<Json<List<Listed>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.list_members(&[user, list], EdgeKind::ListUser, query.paging(&caller)?).await?))
}

/// Add a topic to a list
#[utoipa::path(put, path = "/v1/users/{user}/lists/{list}/topics/{topic}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ("topic" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn add_topic_to_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list, topic]): Ids<3>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.add_to_list([user, list], ListMember::Topic(as_topic(topic)?), caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take a topic out of a list
#[utoipa::path(delete, path = "/v1/users/{user}/lists/{list}/topics/{topic}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ("topic" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn remove_topic_from_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list, topic]): Ids<3>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.remove_from_list([user, list], ListMember::Topic(as_topic(topic)?)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A list's topics
#[utoipa::path(get, path = "/v1/users/{user}/lists/{list}/topics", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_topics_of_list(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user, list]): Ids<2>,
) -> Answer<Json<List<Listed>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.list_members(&[user, list], EdgeKind::ListTopic, query.paging(&caller)?).await?))
}

/// Add a group to a list
#[utoipa::path(put, path = "/v1/users/{user}/lists/{list}/groups/{group}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ("group" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn add_group_to_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list, group]): Ids<3>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.add_to_list([user, list], ListMember::Group(group), caller.user()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take a group out of a list
#[utoipa::path(delete, path = "/v1/users/{user}/lists/{list}/groups/{group}", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ("group" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn remove_group_from_list(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, list, group]): Ids<3>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.remove_from_list([user, list], ListMember::Group(group)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A list's groups
#[utoipa::path(get, path = "/v1/users/{user}/lists/{list}/groups", tag = "lists",
    params(("user" = Id, Path), ("list" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_groups_of_list(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user, list]): Ids<2>,
) -> Answer<Json<List<Listed>>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.list_members(&[user, list], EdgeKind::ListGroup, query.paging(&caller)?).await?))
}
