//! Accepts connections, drops those that stall, and drains the rest at shutdown.
//!
//! hyper's own header timeout would also close idle connections, long before a load balancer expects it.

use std::{
    convert::Infallible,
    io,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use axum::Router;
use futures_util::FutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

const MOST_CONNECTIONS: usize = 32_768;
const MOST_HEADER_BYTES: usize = 72 << 10;
/// Longer than common load balancers keep an idle connection.
const IDLE: Duration = Duration::from_secs(75);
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
    let watch = Arc::new(Watch(Mutex::new((Phase::Receiving, Instant::now()))));
    let service = service_fn(|request| {
        watch.enter(Phase::Handling, |_| true);
        let watch = watch.clone();
        router.clone().call(request).map(move |response: Result<_, Infallible>| {
            watch.enter(Phase::Idle, |_| true);
            response
        })
    });
    let io = TokioIo::new(Watched { stream: &mut stream, watch: &watch });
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Idle,
    /// The head of a request has begun to arrive.
    Receiving,
    /// A handler has the request, and times its body itself.
    Handling,
    /// The client is not taking what is written.
    Blocked,
}

struct Watch(Mutex<(Phase, Instant)>);

impl Watch {
    fn enter(&self, phase: Phase, from: impl Fn(Phase) -> bool) {
        let mut state = self.0.lock();
        if from(state.0) {
            *state = (phase, Instant::now());
        }
    }

    async fn stalled(&self, read_timeout: Duration) {
        loop {
            sleep(read_timeout / 8).await;
            let (phase, since) = *self.0.lock();
            let limit = match phase {
                Phase::Idle => IDLE,
                Phase::Receiving => read_timeout,
                Phase::Handling => Duration::MAX,
                Phase::Blocked => 3 * read_timeout,
            };
            if since.elapsed() > limit {
                return;
            }
        }
    }

    fn wrote<T>(&self, outcome: Poll<T>) -> Poll<T> {
        match outcome {
            Poll::Ready(_) => self.enter(Phase::Idle, |phase| matches!(phase, Phase::Idle | Phase::Blocked)),
            Poll::Pending => self.enter(Phase::Blocked, |phase| phase != Phase::Blocked),
        }
        outcome
    }
}

struct Watched<'a> {
    stream: &'a mut TcpStream,
    watch: &'a Watch,
}

impl AsyncRead for Watched<'_> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let outcome = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if outcome.is_ready() {
            self.watch.enter(Phase::Receiving, |phase| phase == Phase::Idle);
        }
        outcome
    }
}

impl AsyncWrite for Watched<'_> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.watch.wrote(Pin::new(&mut self.stream).poll_write(cx, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.watch.wrote(Pin::new(&mut self.stream).poll_write_vectored(cx, slices))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
