use fanline_model::{Batch, BatchReport, Result};
use fanline_store::{Size, write::Names};

use super::Engine;

impl Engine {
    /// The batch must have passed [`Batch::check`].
    pub async fn batch(&self, batch: Batch) -> Result<BatchReport> {
        self.store.write(Size::Large, Names::default(), move |transaction| transaction.batch(&batch)).await
    }
}
