//! The newest posts of those who posted last. It needs no follows and no engagement, so a new user on a new
//! network has a page.

use std::cmp::Reverse;

use fanline_model::{Position, Result, UserId};

use super::{Recall, pulse::Pulse, search::strangers_with_posts};

/// After an import the last posts committed may be old, or all by one author, so users from all over the
/// authors table are considered too.
const USERS_SAMPLED: usize = 2_048;

pub async fn find(recall: Recall<'_>, pulse: &Pulse, quota: usize) -> Result<Vec<Position>> {
    let users = recall.feeds.node.users();
    let stride = users.div_ceil(USERS_SAMPLED).max(1);
    let sample = (rand::random_range(1..=stride)..=users).step_by(stride).map(|user| UserId(user as u32));
    let authors = recall.look(|viewer| {
        let authors = pulse.authors.iter().copied().chain(sample.clone());
        let strangers = strangers_with_posts(viewer, authors)?.into_iter();
        Ok(strangers.map(|author| (Reverse(viewer.view.author(author).newest), author)).collect::<Vec<_>>())
    });
    let mut authors = authors.await?;
    authors.sort_unstable();
    authors.dedup();
    recall.newest_by(&authors.iter().map(|(_, author)| *author).collect::<Vec<_>>(), quota).await
}
