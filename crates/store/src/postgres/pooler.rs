//! Tells a direct connection from one through a pooler.
//!
//! On connecting, a client is told a process id to cancel its queries by. PostgreSQL gives that of the
//! session's backend. A pooler that moves its clients between backends has to make one up.

use std::{
    convert::Infallible,
    future::{Ready, ready},
    io,
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::{
    Client,
    tls::{ChannelBinding, TlsConnect, TlsStream},
};

/// `process_id` is what `pg_backend_pid()` gave.
pub fn is_between(client: &Client, process_id: &str) -> bool {
    announced_process_id(client).now_or_never().flatten().is_none_or(|id| id.to_string() != process_id)
}

/// The driver keeps the id to itself, so this has it write a cancel request to memory. Nothing is sent.
async fn announced_process_id(client: &Client) -> Option<i32> {
    let mut written = Vec::new();
    client.cancel_token().cancel_query_raw(Recorder(&mut written), Unencrypted).await.ok()?;
    let [.., a, b, c, d, _, _, _, _] = written[..] else { return None };
    Some(i32::from_be_bytes([a, b, c, d]))
}

struct Recorder<'a>(&'a mut Vec<u8>);

struct Unencrypted;

impl<'a> TlsConnect<Recorder<'a>> for Unencrypted {
    type Stream = Recorder<'a>;
    type Error = Infallible;
    type Future = Ready<Result<Recorder<'a>, Infallible>>;

    fn connect(self, recorder: Recorder<'a>) -> Self::Future {
        ready(Ok(recorder))
    }
}

impl TlsStream for Recorder<'_> {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl AsyncRead for Recorder<'_> {
    /// Says yes when asked for TLS, and then ends.
    fn poll_read(self: Pin<&mut Self>, _: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        const TLS_REQUEST_BYTES: usize = 8;
        if self.0.len() == TLS_REQUEST_BYTES {
            into.put_slice(b"S");
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Recorder<'_> {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.extend(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
