use axum::{
    Json,
    extract::{Request, State},
};
use fanline_model::{Batch, BatchReport, Code, LeaveOut, limits};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    App,
    body::{parse_body, read_body},
    extract::Call,
    problem::Answer,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct BatchParameters {
    /// Allows 200,000 items, which are checked together and then stored in several transactions.
    import: Option<bool>,
    /// Stores the other items, and lists these in `left_out`. A malformed item still refuses the batch.
    #[param(inline)]
    leave_out: Option<LeaveOut>,
}

/// Write many things, all or nothing
///
/// Up to 10,000 in all, with the key. What is already there or was deleted is skipped and counted.
#[utoipa::path(post, path = "/v1/batch", tag = "posts", params(BatchParameters), request_body = Batch,
    responses((status = 200, description = "What was added and skipped", body = BatchReport)))]
pub async fn batch(
    State(app): State<App>,
    Call(caller, query): Call<BatchParameters>,
    request: Request,
) -> Answer<Json<BatchReport>> {
    caller.must_be_key("/v1/batch")?;
    let (bytes, _charge) = read_body(request, &app, limits::BATCH_BYTES).await?;
    let is_import = query.import == Some(true);
    let parse = move || parse_body::<Batch>(&bytes).and_then(|batch| batch.check(is_import).map(|()| batch));
    let batch = tokio::task::spawn_blocking(parse)
        .await
        .map_err(|_| Code::Internal.because("parsing panicked"))??;
    Ok(Json(match is_import {
        true => app.import(batch, query.leave_out).await?,
        false => app.batch(batch, query.leave_out).await?,
    }))
}
