//! Posts that those whom the reader follows have reposted.

use std::cmp::Reverse;

use fanline_model::{Position, Result};
use fanline_store::read::signals;

use super::{Recall, search::most_voted};
use crate::{
    feed::{filter::is_muted, viewer::Viewer},
    node::{Attempt, try_all},
};

const POSTS_OF_EACH: usize = 32;
const REPOSTS_LOOKED_AT: usize = 256;

pub async fn find(recall: Recall<'_>, quota: usize) -> Result<Vec<Position>> {
    let follows = recall.some_follows().await?;
    if follows.is_empty() {
        return Ok(Vec::new());
    }
    let read = recall.feeds.node.store.read(move |db| signals::reposts_by(db, &follows, POSTS_OF_EACH));
    let mut reposts = read.await?;
    reposts.retain(|repost| *repost <= recall.head);
    reposts.sort_unstable_by_key(|repost| Reverse(*repost));
    reposts.truncate(REPOSTS_LOOKED_AT);
    let originals = recall.look(|viewer| try_all(reposts.iter().map(|repost| original(viewer, *repost))));
    let originals = most_voted(originals.await?.into_iter().flatten(), |post| post);
    recall.first_fit(&originals, quota).await
}

/// A repost that the reader may not see, or does not want to, recommends nothing.
fn original(viewer: &Viewer, repost: Position) -> Attempt<Option<Position>> {
    let Some(repost) = viewer.item(repost)? else { return Ok(None) };
    Ok(if is_muted(viewer, repost)? { None } else { repost.reposted() })
}
