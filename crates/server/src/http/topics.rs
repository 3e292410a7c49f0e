//! Following topics, and those that are trending.

use axum::{Json, extract::State, http::StatusCode};
use fanline_feeds::{
    engine::{EdgeList, Trend},
    feed::lists::{List, Listed},
};
use fanline_model::{EdgeKind, Id};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    body::Body,
    extract::{Call, Ids, Limit, ListParameters, NoParameters, as_topic},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(follow_topic, unfollow_topic))
        .routes(routes!(list_topics))
        .routes(routes!(trending_topics))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct TrendParameters {
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
    /// With the key: answers as this user would see it.
    viewer: Option<Id>,
}

/// Follow a topic
///
/// Its whole history joins the home feed.
#[utoipa::path(put, path = "/v1/users/{user}/topics/{topic}", tag = "topics",
    params(("user" = Id, Path), ("topic" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn follow_topic(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, topic]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.follow_topic(user, as_topic(topic)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Stop following a topic
#[utoipa::path(delete, path = "/v1/users/{user}/topics/{topic}", tag = "topics",
    params(("user" = Id, Path), ("topic" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn unfollow_topic(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, topic]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unfollow_topic(user, as_topic(topic)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The topics that a user follows
#[utoipa::path(get, path = "/v1/users/{user}/topics", tag = "topics",
    params(("user" = Id, Path), ListParameters),
    responses((status = 200, description = "A page", body = List<Listed>)))]
async fn list_topics(
    State(app): State<App>,
    Call(caller, query): Call<ListParameters>,
    Ids([user]): Ids<1>,
) -> Answer<Json<List<Listed>>> {
    Ok(Json(app.edges_of(&user, "topics", EdgeList::Owned(EdgeKind::Topic), query.paging(&caller)?).await?))
}

/// Trending topics
///
/// By the distinct authors of recent posts that anyone may see.
#[utoipa::path(get, path = "/v1/topics", tag = "topics",
    params(TrendParameters),
    responses((status = 200, description = "The only page", body = List<Trend>)))]
async fn trending_topics(
    State(app): State<App>,
    Call(caller, query): Call<TrendParameters>,
) -> Answer<Json<List<Trend>>> {
    Ok(Json(List {
        items: app.trends(caller.viewer(query.viewer.as_ref())?, query.limit.0).await?,
        next: None,
    }))
}
