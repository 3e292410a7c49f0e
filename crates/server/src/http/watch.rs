//! Bounds what a slow client can cost: the time that it may stall for, and the memory of its unsent answers.
//!
//! hyper's own header timeout would also close idle connections, long before a load balancer expects it.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicUsize, Ordering},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::sleep,
};

/// Longer than common load balancers keep an idle connection.
const IDLE: Duration = Duration::from_secs(75);
/// While others hold more than this, a connection that cannot take its answer at once is dropped.
const MOST_UNSENT_BYTES: usize = 128 << 20;

static UNSENT_BYTES: AtomicUsize = AtomicUsize::new(0);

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

/// What a connection is doing, and since when.
pub struct Watch(Mutex<(Phase, Instant)>);

impl Watch {
    pub fn new() -> Watch {
        Watch(Mutex::new((Phase::Receiving, Instant::now())))
    }

    pub fn handler_began(&self) {
        self.enter(Phase::Handling, |_| true);
    }

    pub fn handler_answered(&self) {
        self.enter(Phase::Idle, |_| true);
    }

    /// Returns when the client has kept the server waiting too long.
    pub async fn stalled(&self, read_timeout: Duration) {
        loop {
            let (phase, since) = *self.0.lock();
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
        let mut state = self.0.lock();
        if from(state.0) {
            *state = (phase, Instant::now());
        }
    }
}

pub struct Watched<'a> {
    stream: &'a mut TcpStream,
    watch: &'a Watch,
    /// This connection's part of [`UNSENT_BYTES`]. An answer is freed only once all of it has gone.
    unsent: usize,
}

impl<'a> Watched<'a> {
    pub fn new(stream: &'a mut TcpStream, watch: &'a Watch) -> Watched<'a> {
        Watched { stream, watch, unsent: 0 }
    }

    fn release(&mut self) {
        if self.unsent > 0 {
            UNSENT_BYTES.fetch_sub(std::mem::take(&mut self.unsent), Ordering::Relaxed);
        }
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        self.release();
    }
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
        let outcome = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        match outcome {
            Poll::Ready(_) => {
                self.watch.enter(Phase::Idle, |phase| matches!(phase, Phase::Idle | Phase::Blocked))
            }
            Poll::Pending => self.watch.enter(Phase::Blocked, |phase| phase != Phase::Blocked),
        }
        let offered: usize = slices.iter().map(|slice| slice.len()).sum();
        if offered > self.unsent && !matches!(outcome, Poll::Ready(Ok(written)) if written == offered) {
            let more = offered - std::mem::replace(&mut self.unsent, offered);
            let others = UNSENT_BYTES.fetch_add(more, Ordering::Relaxed) + more - offered;
            if others > MOST_UNSENT_BYTES {
                return Poll::Ready(Err(io::Error::other("too many answers are waiting for slow clients")));
            }
        }
        outcome
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper flushes once it has written all that it holds.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.release();
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
