//! The rule against repeats. It looks only backwards in time and never at the page, so it gives the same
//! answer wherever a walk's pages happen to break.

use std::time::Duration;

use super::{filter::is_muted, viewer::Viewer};
use crate::{
    model::{Position, Ref},
    node::{Attempt, Item, Reposts, RepostsAmong, Window},
};

const WINDOW: Duration = Duration::from_secs(24 * 60 * 60);
/// Earlier reposts that are loaded together. The first nearly always settles the question.
const LOADED_AT_ONCE: usize = 16;

/// Whether the reader's home feed has this repost's original, or another repost of it, in the day before.
pub fn is_repeat(viewer: &Viewer, repost: &Item, head: Position) -> Attempt<bool> {
    let Some(original) = repost.reposted() else { return Ok(false) };
    let (view, authors) = (viewer.view, viewer.home_authors());
    let from = repost.key.created_at.minus(WINDOW);
    let is_earlier = |post: &Ref| {
        post.key < repost.key
            && post.key.created_at >= from
            && post.key.position <= head
            && authors.contains(post.author)
    };
    let shows = |item: &Item| Ok(viewer.sees(item)? && !is_muted(viewer, item)?);

    if let Some(item) = view.item(original)?
        && is_earlier(&Ref { key: item.key, author: item.author })
        && shows(item)?
    {
        return Ok(true);
    }
    let reposts = match &view.get::<Reposts>(&original)?.0 {
        Some(few) => few,
        None => {
            let authors = authors.followed.iter().copied().chain([authors.own]).collect();
            &view.get::<RepostsAmong>(&Window { original, authors, from, below: repost.key })?.0
        }
    };
    let mut missing = Vec::new();
    for earlier in reposts.iter().filter(|post| is_earlier(post)) {
        let counts = view.item(earlier.key.position).and_then(|item| match item {
            Some(item) if item.reposted().is_some() => shows(item),
            _ => Ok(false),
        });
        match counts {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(lack) if missing.len() == LOADED_AT_ONCE => return Err(lack),
            Err(lack) => missing.push(lack),
        }
    }
    missing.pop().map_or(Ok(false), Err)
}
