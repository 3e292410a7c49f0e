use axum::{Json, extract::State};
use fanline_feeds::engine::check::{Checked, MOST_PAGES};
use fanline_model::{Code, Id};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App,
    extract::{Call, Limit},
    problem::Answer,
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(check_feed))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CheckParameters {
    /// Whose home feed; by default, a reader drawn at random.
    user: Option<Id>,
    #[param(minimum = 1, maximum = 50, default = 1)]
    pages: Option<usize>,
    /// The size of a page.
    #[serde(default)]
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 20)]
    limit: Limit,
}

/// Compare a feed with plain SQL
///
/// Reads the first pages of a home feed as a client would, and again by a slow query that uses no cache or
/// inbox. Needs the key.
#[utoipa::path(get, path = "/v1/check", tag = "operations", params(CheckParameters),
    responses((status = 200, description = "The outcome", body = Checked)))]
async fn check_feed(
    State(app): State<App>,
    Call(caller, query): Call<CheckParameters>,
) -> Answer<Json<Checked>> {
    caller.must_be_key("/v1/check")?;
    let pages = query.pages.unwrap_or(1);
    if !(1..=MOST_PAGES).contains(&pages) {
        return Err(Code::InvalidParameter.because(format!("pages: a number from 1 to {MOST_PAGES}")).into());
    }
    Ok(Json(app.check(query.user, pages, query.limit.0).await?))
}
