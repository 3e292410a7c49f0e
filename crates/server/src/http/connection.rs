//! Accepts connections, drops those that stall, and drains the rest at shutdown.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::Router;
use futures_util::TryFutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use super::watch::{Watch, Watched};

const MOST_CONNECTIONS: usize = 32_768;
const MOST_HEADER_BYTES: usize = 72 << 10;
const DRAIN: Duration = Duration::from_secs(20);

pub async fn serve(
    listener: TcpListener,
    router: Router,
    read_timeout: Duration,
    stopping: CancellationToken,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            () = stopping.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                Ok((stream, _)) => _ = connections.spawn(converse(stream, router.clone(), read_timeout, stopping.child_token())),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(250)).await;
                }
            },
        }
    }
    drop(listener);
    let _ = timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
    connections.shutdown().await;
}

async fn converse(
    mut stream: TcpStream,
    router: Router,
    read_timeout: Duration,
    stopping: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let watch = Arc::new(Watch::new());
    let service = service_fn(|request| {
        watch.handler_began();
        let watch = watch.clone();
        router.clone().call(request).inspect_ok(move |response| watch.handler_answered(response))
    });
    let io = TokioIo::new(Watched::new(&mut stream, &watch));
    {
        let mut connection =
            pin!(http1::Builder::new().max_buf_size(MOST_HEADER_BYTES).serve_connection(io, service));
        let mut stalled = pin!(watch.stalled(read_timeout));
        tokio::select! {
            biased;
            _ = &mut connection => {}
            () = &mut stalled => return,
            () = stopping.cancelled() => {
                connection.as_mut().graceful_shutdown();
                tokio::select! { _ = connection => {}, () = stalled => {} }
                return;
            }
        }
    }
    // Closing on unread bytes would reset the connection, and a client that is still sending an oversized
    // body would never read the answer.
    let (mut rest, mut nowhere) = (stream.take(64 << 20), tokio::io::sink());
    let discard = timeout(read_timeout / 2, tokio::io::copy(&mut rest, &mut nowhere));
    stopping.run_until_cancelled(discard).await;
}
