//! What a feed leaves out, beyond what its reader may not see.

use fanline_model::Position;

use super::{
    repeats::is_repeat,
    viewer::{Viewer, listed},
};
use crate::node::{Attempt, Item, Seen};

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

/// Why a home feed leaves out a post that its reader may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    Muted,
    RepostsMuted,
    OriginalAuthorMuted,
    Repeat,
}

/// Whether the reader has muted the post's author, its original's author, or this author's reposts.
pub fn is_muted(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    Ok(why_muted(viewer, item)?.is_some())
}

fn why_muted(viewer: &Viewer, item: &Item) -> Attempt<Option<LeftOut>> {
    let Some(relations) = viewer.relations() else { return Ok(None) };
    let is_muted = |item: &Item| listed(&relations.muted, item.author);
    Ok(match item.reposted() {
        _ if is_muted(item) => Some(LeftOut::Muted),
        Some(_) if listed(&relations.without_reposts, item.author) => Some(LeftOut::RepostsMuted),
        Some(original) if viewer.view.item(original)?.is_some_and(is_muted) => {
            Some(LeftOut::OriginalAuthorMuted)
        }
        _ => None,
    })
}

/// Whether a post that the reader may see, by one of their home feed's authors, belongs in a walk of it.
pub fn belongs_at_home(viewer: &Viewer, item: &Item, head: Position) -> Attempt<bool> {
    Ok(why_left_out(viewer, item, head)?.is_none())
}

pub fn why_left_out(viewer: &Viewer, item: &Item, head: Position) -> Attempt<Option<LeftOut>> {
    match why_muted(viewer, item)? {
        None => Ok(is_repeat(viewer, item, head)?.then_some(LeftOut::Repeat)),
        muted => Ok(muted),
    }
}
