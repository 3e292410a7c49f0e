//! Dumps stream both ways through a short queue, so they have no size limit and take little memory.

use bytes::Bytes;
use fanline_model::{Code, Result};
pub use fanline_store::dump::{Chunks, Contents, Reader};
use fanline_store::{dump, sql::Lock, write::Transaction};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;

use super::Engine;

/// Each holds a thread, a connection and a snapshot.
pub(super) const EXPORTS_AT_ONCE: usize = 4;
const QUEUED_CHUNKS: usize = 8;

impl Engine {
    /// Fails if the database cannot be reached. Later failures can only break the stream off.
    pub async fn export(&self) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let permit = self.exports.clone().try_acquire_owned();
        let permit = permit.map_err(|_| Code::Overloaded.because("too many exports are running"))?;
        let (sender, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
        let mut link = self.store.link();
        tokio::task::spawn_blocking(move || {
            let hung_up = |_| Code::RequestTimeout.because("the client hung up, or stopped reading");
            let mut send = |chunk| sender.blocking_send(Ok(chunk)).map_err(hung_up);
            if let Err(error) = link.snapshot(|db| dump::write(db, &mut send)) {
                tracing::warn!("an export failed: {error}");
                let _ = sender.blocking_send(Err(error));
            }
            drop(permit);
        });
        let first = chunks.recv().await.ok_or_else(|| Code::Internal.because("the export panicked"))??;
        Ok(stream::iter([Ok(first)]).chain(stream::poll_fn(move |context| chunks.poll_recv(context))))
    }

    /// Loads all of a dump into an empty server, or none of it.
    pub async fn load(&self, body: impl Stream<Item = Result<Bytes>>) -> Result<Contents> {
        // Asked before the log's lock is taken, so that a mistake does not hold up a server in use.
        self.store.read(dump::check_empty).await?;
        let (sender, chunks) = mpsc::channel(QUEUED_CHUNKS);
        let mut loading = std::pin::pin!(self.store.write_alone(Lock::Both, load_from(chunks)));
        let receive = async {
            let (sender, mut body) = (sender, std::pin::pin!(body));
            while let Some(chunk) = body.next().await {
                let _ = sender.send(chunk?).await;
            }
            Ok(())
        };
        let contents = tokio::select! {
            refused = &mut loading => refused,
            received = receive => loading.await.map_err(|error| received.err().unwrap_or(error)),
        }?;
        // A token is checked against the node as it stands, whose place in the log has just gone.
        let _ = self.node.catch_up().await;
        Ok(contents)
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
