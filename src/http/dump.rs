//! Dumps stream both ways through a short queue, so they have no size limit and take little memory.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{
    sync::{Semaphore, mpsc},
    time::timeout,
};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, extract::Call};
use crate::{
    model::{Code, Result},
    store::{
        Size,
        dump::{self, Chunks, Contents, Reader},
        write::{Names, Transaction},
    },
};

/// Each holds a thread, a connection and a snapshot.
const EXPORTS_AT_ONCE: usize = 4;
const QUEUED_CHUNKS: usize = 8;

pub fn routes() -> OpenApiRouter<App> {
    let exports = Arc::new(Semaphore::new(EXPORTS_AT_ONCE));
    OpenApiRouter::new().routes(routes!(export_dump, load_dump)).route_layer(Extension(exports))
}

/// Export everything
///
/// JSON Lines from one snapshot, while the server goes on working. A dump without its last line, the `end`
/// record, is truncated. Needs the key.
#[utoipa::path(get, path = "/v1/dump", tag = "operations",
    responses((status = 200, description = "The dump", body = String, content_type = "application/x-ndjson")))]
async fn export_dump(
    State(app): State<App>,
    Call(caller, _): Call,
    Extension(exports): Extension<Arc<Semaphore>>,
) -> Result<Response> {
    caller.must_be_key("/v1/dump")?;
    let turn =
        exports.try_acquire_owned().map_err(|_| Code::Overloaded.because("too many exports are running"))?;
    let (sender, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
    let mut link = app.store.link();
    tokio::task::spawn_blocking(move || {
        let hung_up = |_| Code::RequestTimeout.because("the client hung up, or stopped reading");
        let written =
            link.snapshot(|db| dump::write(db, &mut |it| sender.blocking_send(Ok(it)).map_err(hung_up)));
        if let Err(error) = written {
            tracing::warn!("an export failed: {error}");
            let _ = sender.blocking_send(Err(error));
        }
        drop(turn);
    });
    // A database that cannot be reached is a 503. Later failures can only break the stream off.
    let first = chunks.recv().await.ok_or_else(|| Code::Internal.because("the export panicked"))??;
    let all = stream::iter([Ok(first)]).chain(stream::poll_fn(move |context| chunks.poll_recv(context)));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(all)).into_response())
}

/// Load a dump into an empty server
///
/// All or nothing; other writes wait meanwhile. Needs the key.
#[utoipa::path(post, path = "/v1/dump", tag = "operations",
    request_body(content = String, content_type = "application/x-ndjson"),
    responses((status = 200, description = "What was loaded", body = Contents)))]
async fn load_dump(State(app): State<App>, Call(caller, _): Call, body: Body) -> Result<Json<Contents>> {
    caller.must_be_key("/v1/dump")?;
    // Asked before the log's lock is taken, so that a mistake does not hold up a server in use.
    app.store.read(dump::check_empty).await?;
    let (sender, chunks) = mpsc::channel(QUEUED_CHUNKS);
    let mut loading = std::pin::pin!(app.store.write(Size::Large, Names::default(), load_from(chunks)));
    let receive = async {
        let (sender, mut body) = (sender, body.into_data_stream());
        loop {
            match timeout(app.config.tuning.read_timeout, body.next()).await {
                Err(_) => {
                    return Err(Code::RequestTimeout.because("body: it stalled, and nothing was loaded"));
                }
                Ok(Some(Ok(chunk))) => drop(sender.send(chunk).await),
                Ok(_) => return Ok(()),
            }
        }
    };
    tokio::select! {
        refused = &mut loading => refused.map(Json),
        received = receive => loading.await.map(Json).map_err(|error| received.err().unwrap_or(error)),
    }
}

/// A write may be run again after a failure, and a stream can be read only once.
fn load_from(chunks: mpsc::Receiver<Bytes>) -> impl FnMut(&mut Transaction) -> Result<Contents> {
    let mut unread = Ok(chunks);
    move |transaction| {
        let lost =
            Code::Unavailable.because("the connection to the database was lost, and nothing was loaded");
        let mut chunks = std::mem::replace(&mut unread, Err(lost))?;
        let input = Chunks::new(std::iter::from_fn(|| chunks.blocking_recv()));
        dump::load(transaction, &mut Reader::new(input)?).inspect_err(|error| unread = Err(error.clone()))
    }
}
