//! Recommendations: `discover`, `for-you`, and "less like this".

use axum::{extract::State, http::StatusCode, response::Response};
use fanline_feeds::rank::{PERSONAL, RankedFeed};
use fanline_model::{Code, EdgeKind, Id};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    auth::Caller,
    body::Body,
    extract::{Call, Ids, NoParameters},
    feeds::{FeedParameters, RankParameter},
    json,
    openapi::Post,
    problem::Answer,
};

const USUALLY_RECOMMENDED: f64 = 0.3;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(discover))
        .routes(routes!(for_you))
        .routes(routes!(ask_for_less, withdraw_less))
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code, reason = "it only describes a field of FeedParameters")]
struct ReasonsParameter {
    /// Recommends from these sources only, with commas between.
    reasons: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
#[expect(dead_code, reason = "it only describes a field of FeedParameters")]
struct ShareParameter {
    /// The share of recommended posts.
    #[param(minimum = 0, maximum = 1, default = 0.3)]
    recommended: Option<f64>,
}

// Pages are spliced from stored bytes, so these two types only describe them.

#[derive(ToSchema)]
#[expect(dead_code)]
struct DiscoveredPost {
    #[serde(flatten)]
    post: Post,
    /// `following`, `reposted_by_following`, `liked_by_following`, `liked_by_similar`, `interest`, `trending`,
    /// `friends_of_friends`, `recent`, or the name of an external source.
    reason: String,
}

#[derive(ToSchema)]
#[expect(dead_code)]
struct DiscoverPage {
    items: Vec<DiscoveredPost>,
    /// The `cursor` of the next page; null once nothing is left.
    #[schema(required = true)]
    next: Option<String>,
    /// As `since`, gives the posts committed after this walk began.
    head: String,
    /// A source or the scorer failed, and the page was made without it.
    degraded: bool,
}

/// Posts from beyond the user's follows
///
/// Public posts that the user has not seen or reacted to, each with its `reason`, ranked by `personal` unless `rank`
/// names another ranking.
#[utoipa::path(get, path = "/v1/users/{user}/discover", tag = "feeds",
    params(("user" = Id, Path), FeedParameters, RankParameter, ReasonsParameter),
    responses((status = 200, description = "A page", body = DiscoverPage)))]
async fn discover(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([reader]): Ids<1>,
) -> Answer<Response> {
    query.must_be_own(&caller, &reader)?;
    if query.recommended.is_some() {
        Err(Code::InvalidParameter.because("recommended: only for-you takes it"))?
    }
    page(&app, &caller, &query, RankedFeed::Discover { reader: &reader }).await
}

/// Followed and recommended posts in one ranked walk
///
/// It mixes the home feed with `discover`, and is ranked by `personal` unless `rank` names another ranking.
#[utoipa::path(get, path = "/v1/users/{user}/for-you", tag = "feeds",
    params(("user" = Id, Path), FeedParameters, RankParameter, ReasonsParameter, ShareParameter),
    responses((status = 200, description = "A page", body = DiscoverPage)))]
async fn for_you(
    State(app): State<App>,
    Call(caller, query): Call<FeedParameters>,
    Ids([reader]): Ids<1>,
) -> Answer<Response> {
    query.must_be_own(&caller, &reader)?;
    let recommended = query.recommended.unwrap_or(USUALLY_RECOMMENDED);
    page(&app, &caller, &query, RankedFeed::ForYou { reader: &reader, recommended }).await
}

async fn page(app: &App, caller: &Caller, query: &FeedParameters, feed: RankedFeed<'_>) -> Answer<Response> {
    let rank = query.rank_request(caller, query.rank.as_deref().unwrap_or(PERSONAL))?;
    let mut request = query.request(false)?;
    request.sees_follows = caller.user().is_none() && query.viewer.is_none() || app.config().public_follows;
    Ok(json(StatusCode::OK, app.ranked_page(feed, rank, request).await?))
}

/// Ask for less like a post
///
/// The post leaves `discover` and `for-you`, and its author and topics weigh less there.
#[utoipa::path(put, path = "/v1/users/{user}/less/{post}", tag = "feeds",
    params(("user" = Id, Path), ("post" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn ask_for_less(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, post]): Ids<2>,
    _: Body<NoParameters>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.mark_post(EdgeKind::Less, [user, post]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take back "less like this"
#[utoipa::path(delete, path = "/v1/users/{user}/less/{post}", tag = "feeds",
    params(("user" = Id, Path), ("post" = Id, Path)),
    responses((status = 204, description = "It is so")))]
async fn withdraw_less(
    State(app): State<App>,
    Call(caller, _): Call,
    Ids([user, post]): Ids<2>,
) -> Answer<StatusCode> {
    caller.must_be("user", &user)?;
    app.unmark_post(EdgeKind::Less, [user, post]).await?;
    Ok(StatusCode::NO_CONTENT)
}
