//! The newest posts of the authors most followed by those whom the reader follows.

use fanline_model::{Position, Result};
use fanline_store::read::signals;

use super::{
    Recall,
    search::{most_voted, strangers_with_posts},
};

const FOLLOWS_OF_EACH: usize = 64;

pub async fn find(recall: Recall<'_>, quota: usize) -> Result<Vec<Position>> {
    let follows = recall.some_follows().await?;
    if follows.is_empty() {
        return Ok(Vec::new());
    }
    let node = &recall.feeds.node;
    let around = rand::random_range(0..=node.users());
    let theirs =
        node.store.read(move |db| signals::followed_by(db, &follows, around, FOLLOWS_OF_EACH)).await?;
    let authors = recall.look(|viewer| {
        let strangers = strangers_with_posts(viewer, theirs.iter().copied())?;
        Ok(most_voted(strangers, |author| viewer.view.author(author).newest))
    });
    recall.newest_by(&authors.await?, quota).await
}
