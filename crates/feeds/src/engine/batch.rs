//! Batches, which are all or nothing, and imports, which are stored in short turns.

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::{Batch, BatchReport, Code, Error, LeaveOut, Result};
use fanline_store::{sql::Lock, write::Transaction};

use super::Engine;

/// How long a turn of an import should keep other writes waiting. Each is sized by how long the last one took.
const TURN: Duration = Duration::from_millis(100);
/// Turns make an import several times slower, since each rewrites index pages. A server this idle does without them.
const QUIET: Duration = Duration::from_secs(60);
const FIRST_TURN_ITEMS: usize = 1_000;
const FEWEST_TURN_ITEMS: usize = 50;
/// A turn takes no further item once it has this much text.
const TURN_BYTES: usize = 2 << 20;

impl Engine {
    /// The batch must have passed [`Batch::check`].
    pub async fn batch(&self, batch: Batch, leave_out: Option<LeaveOut>) -> Result<BatchReport> {
        let all = 0..batch.size();
        Ok(self.write_stretch(Arc::new(batch), all, leave_out, BatchReport::default()).await?.0)
    }

    /// The same for a large batch. Nothing is stored unless all of it would be accepted as things stand.
    pub async fn import(&self, batch: Batch, leave_out: Option<LeaveOut>) -> Result<BatchReport> {
        if self.store.has_been_quiet_for(QUIET) && self.node.others_have_been_quiet_for(QUIET).await? {
            return self.batch(batch, leave_out).await;
        }
        let (batch, mut report) = (Arc::new(batch), BatchReport::default());
        let (size, mut stored, mut items) = (batch.size(), 0, FIRST_TURN_ITEMS);
        let mut left_out = Vec::new();
        if end_of_turn(&batch, 0, items) < size && leave_out != Some(LeaveOut::Refused) {
            let batch = batch.clone();
            self.store
                .rehearse(move |transaction| {
                    transaction.batch(&batch, 0..size, leave_out, &BatchReport::default())
                })
                .await?;
        }
        while stored < size {
            let (end, took);
            end = end_of_turn(&batch, stored, items);
            (report, took) = self
                .write_stretch(batch.clone(), stored..end, leave_out, report)
                .await
                .map_err(|error| interrupted(error, stored))?;
            items = (((end - stored) as f64 * TURN.div_duration_f64(took).min(2.0)) as usize)
                .max(FEWEST_TURN_ITEMS);
            stored = end;
            left_out.append(&mut report.left_out);
        }
        Ok(BatchReport { left_out, ..report })
    }

    /// Also gives how long it held the log's lock.
    async fn write_stretch(
        &self,
        batch: Arc<Batch>,
        stretch: Range<usize>,
        leave_out: Option<LeaveOut>,
        report: BatchReport,
    ) -> Result<(BatchReport, Duration)> {
        let makes_private =
            batch.users.iter().take(stretch.end).skip(stretch.start).any(|user| user.private == Some(true));
        let write = move |transaction: &mut Transaction| {
            let began = Instant::now();
            Ok((
                transaction
                    .decide(|transaction| transaction.batch(&batch, stretch.clone(), leave_out, &report))?,
                began,
            ))
        };
        let (report, began) = self.store.write_alone(Lock::Log, write).await?;
        let took = began.elapsed();
        // A private user's reposts are not counted. The batch is stored, so after a failure housekeeping does the rest.
        let recount = |transaction: &mut Transaction| transaction.recount_reposts(None);
        while makes_private && self.store.write_alone(Lock::Log, recount).await.unwrap_or(false) {}
        Ok((report, took))
    }
}

fn end_of_turn(batch: &Batch, start: usize, items: usize) -> usize {
    let (end, mut bytes) = (batch.size().min(start + items), 0);
    let is_too_much = |item: &usize| {
        bytes += batch.content_bytes(*item);
        bytes >= TURN_BYTES
    };
    (start..end).find(is_too_much).map_or(end, |last| last + 1)
}

/// A 503 with any other code would promise that nothing was stored.
fn interrupted(error: Error, stored: usize) -> Error {
    let code = if error.is_refusal() { error.code } else { Code::OutcomeUnknown };
    match stored {
        0 => error,
        _ => code.because(format!(
            "{error}; the first {stored} items were stored, and those with ids can be sent again"
        )),
    }
}
