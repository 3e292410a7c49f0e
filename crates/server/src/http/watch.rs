//! Bounds what a slow client can cost: the time that it may stall for, and the kernel's memory for what it has not read.
//!
//! hyper's own header timeout would also close idle connections, long before a load balancer expects it.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicBool, Ordering},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use axum::response::Response;
use parking_lot::Mutex;
use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::sleep,
};

/// Longer than common load balancers keep an idle connection.
const IDLE: Duration = Duration::from_secs(75);
const SMALL_SEND_BUFFER: u32 = 16 << 10;

/// On a response: the kernel is to hold little of it. By itself it holds megabytes for a client that reads nothing.
#[derive(Clone)]
pub struct SmallSendBuffer;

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

pub struct Watch {
    /// What the connection is doing, and since when.
    phase: Mutex<(Phase, Instant)>,
    wants_small_buffer: AtomicBool,
}

impl Watch {
    pub fn new() -> Watch {
        Watch { phase: Mutex::new((Phase::Receiving, Instant::now())), wants_small_buffer: false.into() }
    }

    pub fn handler_began(&self) {
        self.enter(Phase::Handling, |_| true);
    }

    pub fn handler_answered(&self, response: &Response) {
        if response.extensions().get::<SmallSendBuffer>().is_some() {
            self.wants_small_buffer.store(true, Ordering::Relaxed);
        }
        self.enter(Phase::Idle, |_| true);
    }

    /// Returns when the client has kept the server waiting too long.
    pub async fn stalled(&self, read_timeout: Duration) {
        loop {
            let (phase, since) = *self.phase.lock();
            let limit = match phase {
                Phase::Idle => IDLE,
                Phase::Receiving => read_timeout,
                Phase::Handling => Duration::MAX,
                Phase::Blocked => 3 * read_timeout,
            };
            // No phase that begins meanwhile can run out sooner, and idle streams should seldom wake.
            match limit.checked_sub(since.elapsed()) {
                Some(left) => sleep(left.min(read_timeout)).await,
                None => return,
            }
        }
    }

    fn enter(&self, phase: Phase, from: impl Fn(Phase) -> bool) {
        let mut state = self.phase.lock();
        if from(state.0) {
            *state = (phase, Instant::now());
        }
    }
}

pub struct Watched<'a> {
    stream: &'a mut TcpStream,
    watch: &'a Watch,
    has_small_buffer: bool,
}

impl<'a> Watched<'a> {
    pub fn new(stream: &'a mut TcpStream, watch: &'a Watch) -> Watched<'a> {
        Watched { stream, watch, has_small_buffer: false }
    }
}

/// Limits only the bytes that are not yet on their way, so that a distant client is served as fast as before.
#[cfg(target_os = "linux")]
fn shrink_send_buffer(socket: SockRef) -> io::Result<()> {
    socket.set_tcp_notsent_lowat(SMALL_SEND_BUFFER)
}

#[cfg(not(target_os = "linux"))]
fn shrink_send_buffer(socket: SockRef) -> io::Result<()> {
    socket.set_send_buffer_size(4 * SMALL_SEND_BUFFER as usize)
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
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        if !self.has_small_buffer && self.watch.wants_small_buffer.load(Ordering::Relaxed) {
            let _ = shrink_send_buffer(SockRef::from(&*self.stream));
            self.has_small_buffer = true;
        }
        let outcome = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        match outcome {
            Poll::Ready(_) => {
                self.watch.enter(Phase::Idle, |phase| matches!(phase, Phase::Idle | Phase::Blocked))
            }
            Poll::Pending => self.watch.enter(Phase::Blocked, |phase| phase != Phase::Blocked),
        }
        outcome
    }

    /// hyper then keeps an answer's own bytes until they are written, and so their charge.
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
