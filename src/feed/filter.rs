//! What a feed leaves out, beyond what its reader may not see.

use super::{
    repeats::is_repeat,
    viewer::{Viewer, listed},
};
use crate::{
    model::Position,
    node::{Attempt, Item, Seen},
};

/// What one request asks to leave out.
#[derive(Clone, Debug, Default)]
pub struct Filters {
    pub kinds: Option<Vec<String>>,
    pub exclude_kinds: Vec<String>,
    pub unseen: bool,
}

impl Filters {
    pub fn pass(&self, viewer: &Viewer, item: &Item) -> Attempt<bool> {
        let is_among = |kinds: &Vec<String>| kinds.iter().any(|kind| kind == item.kind());
        if !self.kinds.as_ref().is_none_or(is_among) || is_among(&self.exclude_kinds) {
            return Ok(false);
        }
        match viewer.user().filter(|_| self.unseen) {
            Some(reader) => {
                Ok(viewer.view.get::<Seen>(&reader)?.0.binary_search(&item.key.position).is_err())
            }
            None => Ok(true),
        }
    }
}

/// Whether the reader has muted the post's author, its original's author, or this author's reposts.
pub fn is_muted(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    let Some(relations) = viewer.relations() else { return Ok(false) };
    let Some(original) = item.reposted() else { return Ok(listed(&relations.muted, item.author)) };
    Ok(listed(&relations.muted, item.author)
        || listed(&relations.without_reposts, item.author)
        || viewer.view.item(original)?.is_some_and(|original| listed(&relations.muted, original.author)))
}

/// Whether a post that the reader may see, by one of their home feed's authors, belongs in a walk of it.
pub fn belongs_at_home(viewer: &Viewer, item: &Item, head: Position) -> Attempt<bool> {
    Ok(!is_muted(viewer, item)? && !is_repeat(viewer, item, head)?)
}
