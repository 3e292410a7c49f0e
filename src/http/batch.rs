use axum::{
    Json,
    extract::{Request, State},
};

use super::{
    App,
    extract::{Call, parse_body, read_body},
};
use crate::{
    model::{Batch, BatchReport, Code, Result, limits},
    store::{Size, write::Names},
};

/// Write many things, all or nothing
///
/// Up to 10,000 in all, with the key. What is already there or was deleted is skipped and counted.
#[utoipa::path(post, path = "/v1/batch", tag = "posts", request_body = Batch,
    responses((status = 200, description = "What was added and skipped", body = BatchReport)))]
pub async fn batch(
    State(app): State<App>,
    Call(caller, _): Call,
    request: Request,
) -> Result<Json<BatchReport>> {
    caller.must_be_key("/v1/batch")?;
    let (bytes, _held) = read_body(request, &app, limits::BATCH_BYTES).await?;
    let parse = move || parse_body::<Batch>(&bytes).and_then(|batch| batch.check().map(|()| batch));
    let batch = tokio::task::spawn_blocking(parse)
        .await
        .map_err(|_| Code::Internal.because("parsing panicked"))??;
    app.store
        .write(Size::Large, Names::default(), move |transaction| transaction.batch(&batch))
        .await
        .map(Json)
}
