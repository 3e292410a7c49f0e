use axum::{Json, extract::State, http::header, response::IntoResponse};
use fanline_model::Code;
use serde::Serialize;
use utoipa::ToSchema;

use super::{App, extract::Call, problem::Answer};

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
}

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations", security(()), responses((status = 200, description = "Alive", body = Health)))]
pub async fn healthz() -> Json<Health> {
    Json(Health { status: "alive" })
}

/// Whether it can serve
///
/// That takes the database. It does not take Redis, without which feeds are the same.
#[utoipa::path(get, path = "/readyz", tag = "operations", security(()), responses((status = 200, description = "Ready", body = Health)))]
pub async fn readyz(State(app): State<App>) -> Answer<Json<Health>> {
    // Anyone may ask, so the answer keeps the cause to the log.
    app.reach_database()
        .await
        .map_err(|_| Code::Unavailable.because("the database cannot be used; the log has the cause"))?;
    match app.0.stopping.is_cancelled() {
        true => Err(Code::Unavailable.because("the server is stopping").into()),
        false => Ok(Json(Health { status: "ready" })),
    }
}

/// Prometheus metrics
#[utoipa::path(get, path = "/metrics", tag = "operations",
    responses((status = 200, description = "The metrics", body = String, content_type = "application/openmetrics-text")))]
pub async fn metrics(State(app): State<App>, Call(caller, _): Call) -> Answer<impl IntoResponse> {
    caller.must_be_key("/metrics")?;
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, media_type)], app.measure().await.encode()))
}
