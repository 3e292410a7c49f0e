use axum::{Json, extract::State};
use fanline_feeds::engine::Stats;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, extract::Call, problem::Answer};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(get_stats))
}

/// The size and shape of the network
///
/// On a large network the answer may be some seconds old: see `counted_at`. Needs the key.
#[utoipa::path(get, path = "/v1/stats", tag = "operations",
    responses((status = 200, description = "Totals, and users by their numbers of follows", body = Stats)))]
async fn get_stats(State(app): State<App>, Call(caller, _): Call) -> Answer<Json<Stats>> {
    caller.must_be_key("/v1/stats")?;
    Ok(Json(app.stats().await?))
}
