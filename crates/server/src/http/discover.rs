use axum::{extract::State, http::StatusCode, response::Response};
use fanline_feeds::rank::{RankedFeed, Reason, TOP};
use fanline_model::Id;
use utoipa::ToSchema;

use super::{
    App,
    extract::{Call, Ids},
    feeds::{FeedParameters, RankParameter},
    json,
    openapi::Post,
    problem::Answer,
};

// Pages are spliced from stored bytes, so these two types only describe them.

#[derive(ToSchema)]
#[expect(dead_code)]
struct DiscoveredPost {
    #[serde(flatten)]
    post: Post,
    reason: Reason,
}

#[derive(ToSchema)]
#[expect(dead_code)]
struct DiscoverPage {
    items: Vec<DiscoveredPost>,
    /// The `cursor` of the next page; null once this walk's candidates are used up.
    #[schema(required = true)]
    next: Option<String>,
    /// As `since`, gives the posts committed after this walk began.
    head: String,
    /// A source or the scorer failed, and the page was made without it.
    degraded: bool,
}

/// Posts from beyond the user's follows
///
/// Public posts that the user has not marked as seen, each with its `reason`, ranked by `top` unless `rank` names
/// another ranking.
#[utoipa::path(get, path = "/v1/users/{user}/discover", tag = "feeds", params(("user" = Id, Path), FeedParameters, RankParameter),
    responses((status = 200, description = "A page", body = DiscoverPage)))]
pub async fn discover(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([reader]): Ids<1>,
) -> Answer<Response> {
    query.must_be_own(&caller, &reader)?;
    let rank = query.rank.as_deref().unwrap_or(TOP);
    Ok(json(
        StatusCode::OK,
        app.ranked_page(RankedFeed::Discover { reader: &reader }, rank, query.request(false)?).await?,
    ))
}
