//! Posts that those whom the reader follows have reacted to.

use fanline_model::{Position, Result};
use fanline_store::read::signals;

use super::{Recall, search::most_voted};

const REACTIONS_OF_EACH: usize = 32;

pub async fn find(recall: Recall<'_>, quota: usize) -> Result<Vec<Position>> {
    let follows = recall.some_follows().await?;
    if follows.is_empty() {
        return Ok(Vec::new());
    }
    let read = recall.feeds.node.store.read(move |db| signals::reacted_to(db, &follows, REACTIONS_OF_EACH));
    let posts = most_voted(read.await?.into_iter().flatten(), |post| post);
    recall.first_fit(&posts, quota).await
}
