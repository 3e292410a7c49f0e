//! The source that needs no follows and no engagement, so that a new user on a new network has a page, and a walk
//! reaches every post that it may recommend.

use fanline_model::{Position, Result, limits::SCAN_BUDGET};
use fanline_store::read::signals;

use super::{
    explored::Explored,
    search::{Basket, Search},
};
use crate::feed::{sources::Sources, viewer::Viewer};

const POSTS_IN_A_READ: usize = 256;

/// For a first window: the newest posts of those who posted last.
pub async fn find(search: Search<'_>, quota: usize) -> Result<Vec<Position>> {
    let authors = search.signals.pulse.as_ref().map_or(&[][..], |pulse| &pulse.authors);
    search
        .gather(|basket| {
            basket.take_newest_by(authors.iter().copied(), authors.len(), quota);
            Ok(())
        })
        .await
}

/// What a sweep has done so far. It holds even if the sweep is cut off.
#[derive(Default)]
pub struct Swept {
    pub posts: Vec<Position>,
    pub rejected: usize,
}

/// For later windows: goes on down all posts, in order of commit.
pub async fn sweep(
    search: Search<'_>,
    explored: &mut Explored,
    quota: usize,
    swept: &mut Swept,
) -> Result<()> {
    let (store, floor) = (&search.recall.feeds.node.store, search.recall.since.unwrap_or(Position(0)));
    while swept.posts.len() < quota && swept.rejected < SCAN_BUDGET && !explored.is_at_end {
        let below = explored.below;
        let rows = store.read(move |db| signals::posts_between(db, floor, below, POSTS_IN_A_READ)).await?;
        let attempt = |viewer: &Viewer| {
            let (home, mut basket, mut passed) = (Sources::home(viewer), Basket::new(&search, viewer), 0);
            let rows = rows.iter().inspect(|_| passed += 1);
            let posts = rows.filter(|(_, author)| !home.has_author(*author)).map(|(post, _)| *post);
            basket.take(posts, quota - swept.posts.len());
            Ok((basket.into_posts()?, passed))
        };
        let (posts, passed) = search.recall.look(attempt).await?;
        explored.is_at_end = passed == rows.len() && rows.len() < POSTS_IN_A_READ;
        explored.swept_to(if explored.is_at_end { floor } else { rows[passed - 1].0 });
        swept.rejected += passed - posts.len();
        swept.posts.extend(posts);
    }
    Ok(())
}
