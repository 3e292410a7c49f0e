use axum::{
    Json,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use fanline_feeds::engine::dump::Contents;
use fanline_model::Code;
use futures_util::{StreamExt, stream};
use tokio::time::timeout;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, extract::Call, problem::Answer};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(export_dump, load_dump))
}

/// Export everything
///
/// JSON Lines from one snapshot, while the server goes on working. A dump without its last line, the `end`
/// record, is truncated. Needs the key.
#[utoipa::path(get, path = "/v1/dump", tag = "operations",
    responses((status = 200, description = "The dump", body = String, content_type = "application/x-ndjson")))]
async fn export_dump(State(app): State<App>, Call(caller, _): Call) -> Answer<Response> {
    caller.must_be_key("/v1/dump")?;
    let all = app.export().await?;
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(all)).into_response())
}

/// Load a dump into an empty server
///
/// All or nothing; other writes wait meanwhile. Needs the key.
#[utoipa::path(post, path = "/v1/dump", tag = "operations",
    request_body(content = String, content_type = "application/x-ndjson"),
    responses((status = 200, description = "What was loaded", body = Contents)))]
async fn load_dump(State(app): State<App>, Call(caller, _): Call, body: Body) -> Answer<Json<Contents>> {
    caller.must_be_key("/v1/dump")?;
    let patience = app.config().tuning.read_timeout;
    let chunks = stream::unfold(body.into_data_stream(), |mut body| async move {
        let chunk = match timeout(patience, body.next()).await {
            // A body that breaks off is reported as a truncated dump.
            Ok(next) => Ok(next?.ok()?),
            Err(_) => Err(Code::RequestTimeout.because("body: it stalled, and nothing was loaded")),
        };
        Some((chunk, body))
    });
    Ok(Json(app.load(chunks).await?))
}
