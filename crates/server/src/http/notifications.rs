//! Notifications, their counts, marks and settings, and the application's own.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use fanline_feeds::{
    feed::notifications::{Counts, NotificationExpand, NotificationsRequest},
    node::CommentFields,
};
use fanline_model::{Id, NewNotice, NotificationSettings, NotificationSettingsEdit, Time};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    created_or_ok,
    extract::{Call, Ids, Limit},
    feeds::Kinds,
    json,
    openapi::{Post, Profile},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_notifications))
        .routes(routes!(get_notification))
        .routes(routes!(count_notifications))
        .routes(routes!(mark_notifications_seen))
        .routes(routes!(mark_notifications_read))
        .routes(routes!(put_notification_settings, get_notification_settings))
        .routes(routes!(send_notification))
        .routes(routes!(delete_notification))
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it is written as bytes, so this only describes it")]
struct Notification {
    id: Id,
    /// `reaction`, `repost`, `quote`, `reply`, `comment`, `mention`, `follow`, `follow_request`, `follow_accepted`,
    /// `group_request`, or one of your own.
    kind: String,
    #[schema(required = true)]
    post: Option<Id>,
    #[schema(required = true)]
    comment: Option<Id>,
    #[schema(required = true)]
    group: Option<Id>,
    /// This and `data` are for your own kinds.
    #[schema(required = true)]
    target: Option<Id>,
    data: fanline_model::Json,
    /// The latest three.
    actors: Vec<Id>,
    actor_count: u64,
    at: Time,
    seen: bool,
    read: bool,
    /// Only with `expand=author`.
    #[schema(nullable = false)]
    actor_profiles: Option<Vec<Profile>>,
    /// Only with `expand=post`.
    post_item: Option<Post>,
    /// Only with `expand=comment`.
    comment_item: Option<CommentFields>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it is written as bytes, so this only describes it")]
struct NotificationPage {
    items: Vec<Notification>,
    /// The `cursor` of the next page; null only at the true end.
    #[schema(required = true)]
    next: Option<String>,
    /// Stands for all that had happened when this walk began.
    head: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PageParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// The `head` of an earlier walk: gives only those with a later act.
    since: Option<String>,
    /// Only these kinds, with commas between.
    #[param(value_type = Option<String>)]
    kinds: Option<Kinds>,
    /// Any of `author`, `post` and `comment`, with commas between.
    #[param(value_type = Option<String>)]
    expand: Option<NotificationExpand>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExpandParameter {
    /// Any of `author`, `post` and `comment`, with commas between.
    #[param(value_type = Option<String>)]
    expand: Option<NotificationExpand>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct KindsParameter {
    /// Only these kinds, with commas between.
    #[param(value_type = Option<String>)]
    kinds: Option<Kinds>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SeenNotifications {
    /// That of the page which the user was shown.
    head: String,
}

/// It needs at least one of the two.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReadNotifications {
    /// Only these. Unknown ids are passed over.
    #[schema(max_items = 200)]
    ids: Option<Vec<Id>>,
    /// Only as far as the page with this head showed them.
    head: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SentNotification {
    id: Id,
}

/// A user's notifications, latest activity first
#[utoipa::path(get, path = "/v1/users/{user}/notifications", tag = "notifications", params(("user" = Id, Path), PageParameters),
    responses((status = 200, description = "A page", body = NotificationPage)))]
async fn list_notifications(
    State(app): State<App>,
    Call(caller, query): Call<PageParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Response> {
    caller.must_be("user", &user)?;
    let request = NotificationsRequest {
        user: &user,
        limit: query.limit.0,
        cursor: query.cursor.as_deref(),
        since: query.since.as_deref(),
        kinds: query.kinds.as_ref().map(|kinds| &kinds.0[..]),
        expand: query.expand.unwrap_or_default(),
    };
    Ok(json(StatusCode::OK, app.notifications(request).await?))
}

/// One notification
#[utoipa::path(get, path = "/v1/users/{user}/notifications/{id}", tag = "notifications",
    params(("user" = Id, Path), ("id" = Id, Path), ExpandParameter),
    responses((status = 200, description = "The notification", body = Notification)))]
async fn get_notification(
    State(app): State<App>,
    Call(caller, query): Call<ExpandParameter>,
    Ids([user, id]): Ids<2>,
) -> Answer<Response> {
    caller.must_be("user", &user)?;
    Ok(json(StatusCode::OK, app.notification(&user, &id, query.expand.unwrap_or_default()).await?))
}

/// The badge
///
/// How many of the list's notifications are unseen, and how many unread.
#[utoipa::path(get, path = "/v1/users/{user}/notifications/count", tag = "notifications", params(("user" = Id, Path), KindsParameter),
    responses((status = 200, description = "The counts", body = Counts)))]
async fn count_notifications(
    State(app): State<App>,
    Call(caller, query): Call<KindsParameter>,
    Ids([user]): Ids<1>,
) -> Answer<Json<Counts>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.count_notifications(&user, query.kinds.as_ref().map(|kinds| &kinds.0[..])).await?))
}

/// Mark notifications as seen
#[utoipa::path(post, path = "/v1/users/{user}/notifications/seen", tag = "notifications", params(("user" = Id, Path)),
    request_body = SeenNotifications, responses((status = 204, description = "They are marked")))]
async fn mark_notifications_seen(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
    Body(body, _charge): Body<SeenNotifications>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.mark_notifications_seen(user, &body.head).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Mark notifications as read
#[utoipa::path(post, path = "/v1/users/{user}/notifications/read", tag = "notifications", params(("user" = Id, Path)),
    request_body = ReadNotifications, responses((status = 204, description = "They are marked")))]
async fn mark_notifications_read(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
    Body(body, _charge): Body<ReadNotifications>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.mark_notifications_read(user, body.ids, body.head.as_deref()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Change what a user is notified of
#[utoipa::path(put, path = "/v1/users/{user}/notifications/settings", tag = "notifications", params(("user" = Id, Path)),
    request_body = NotificationSettingsEdit, responses((status = 200, description = "All the settings", body = NotificationSettings)))]
async fn put_notification_settings(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
    Body(edit, _charge): Body<NotificationSettingsEdit>,
) -> Answer<Json<NotificationSettings>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.put_notification_settings(user, edit).await?))
}

/// What a user is notified of
#[utoipa::path(get, path = "/v1/users/{user}/notifications/settings", tag = "notifications", params(("user" = Id, Path)),
    responses((status = 200, description = "The settings", body = NotificationSettings)))]
async fn get_notification_settings(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user]): Ids<1>,
) -> Answer<Json<NotificationSettings>> {
    caller.must_be("user", &user)?;
    Ok(Json(app.notification_settings(&user).await?))
}

/// Send a notification of your own
///
/// Needs the key.
#[utoipa::path(post, path = "/v1/notifications", tag = "notifications", request_body = NewNotice,
    responses((status = 201, description = "It is sent", body = SentNotification),
              (status = 200, description = "The same request sent it before", body = SentNotification)))]
async fn send_notification(
    State(app): State<App>,
    Call(caller, _): Call,
    Body(new, _charge): Body<NewNotice>,
) -> Answer<(StatusCode, Json<SentNotification>)> {
    caller.must_be_key("notifications")?;
    let (id, is_new) = app.send_notice(new).await?;
    Ok((created_or_ok(is_new), Json(SentNotification { id })))
}

/// Take back a notification of your own
///
/// Needs the key.
#[utoipa::path(delete, path = "/v1/notifications/{id}", tag = "notifications", params(("id" = Id, Path)),
    responses((status = 204, description = "It is gone")))]
async fn delete_notification(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([id]): Ids<1>,
) -> Answer<StatusCode> {
    caller.must_be_key("notifications")?;
    app.delete_notice(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
