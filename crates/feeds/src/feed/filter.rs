//! What a feed leaves out, beyond what its reader may not see.

use fanline_model::{EdgeKind, Flags, Position, Time};

use super::{render::ORIGINALS_SHOWN, repeats::is_repeat, sources::Sources, viewer::Viewer};
use crate::node::{Attempt, Item, MutedWords, SearchableText};

/// What one request asks to leave out.
#[derive(Clone, Debug, Default)]
pub struct Filters {
    pub kinds: Option<Vec<String>>,
    pub exclude_kinds: Vec<String>,
    pub unseen: bool,
    pub after: Option<Time>,
    pub before: Option<Time>,
}

impl Filters {
    pub fn pass(&self, viewer: &Viewer, item: &Item) -> Attempt<bool> {
        let time = item.key.created_at;
        if self.after.is_some_and(|after| time <= after) || self.before.is_some_and(|before| time >= before) {
            return Ok(false);
        }
        if self.kinds.is_some() || !self.exclude_kinds.is_empty() {
            let shown =
                item.reposted().map_or(Ok(None), |original| viewer.view.item(original))?.unwrap_or(item);
            let is_among = |kinds: &Vec<String>| kinds.iter().any(|kind| kind == shown.kind());
            if !self.kinds.as_ref().is_none_or(is_among) || is_among(&self.exclude_kinds) {
                return Ok(false);
            }
        }
        Ok(!(self.unseen && viewer.has_seen(item.key.position)?))
    }
}

/// Why a feed leaves out a post that its reader may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    Muted,
    RepostsMuted,
    OriginalAuthorMuted,
    MutedWord,
    Repeat,
}

/// Whether the reader has muted the post's author, this author's reposts, the author of an original that it shows, or a
/// word in any of them.
pub fn is_muted(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    Ok(why_muted(viewer, item)?.is_some())
}

fn why_muted(viewer: &Viewer, item: &Item) -> Attempt<Option<LeftOut>> {
    let Some(relations) = viewer.relations() else { return Ok(None) };
    if relations.has(EdgeKind::Mute, item.author) {
        return Ok(Some(LeftOut::Muted));
    }
    if item.reposted().is_some() && relations.flags(EdgeKind::Follow, item.author).has(Flags::WITHOUT_REPOSTS)
    {
        return Ok(Some(LeftOut::RepostsMuted));
    }
    let words = muted_words(viewer)?;
    let mut has_word = words.map_or(Ok(false), |words| has_muted_word(viewer, words, item));
    let mut shown = item;
    for _ in 0..ORIGINALS_SHOWN {
        let Some(position) =
            shown.original().filter(|_| words.is_some() || !relations.of(EdgeKind::Mute).is_empty())
        else {
            break;
        };
        let Some(original) = viewer.item(position)? else { break };
        if relations.has(EdgeKind::Mute, original.author) {
            return Ok(Some(LeftOut::OriginalAuthorMuted));
        }
        if let Some(words) = words {
            let is_in_original = has_muted_word(viewer, words, original);
            has_word = has_word.and_then(|has_word| Ok(has_word || is_in_original?));
        }
        shown = original;
    }
    Ok(has_word?.then_some(LeftOut::MutedWord))
}

/// `None` if the viewer has none. Earlier texts are not kept, so in the past a post may have been without them.
pub(super) fn muted_words<'v>(viewer: &Viewer<'_, 'v>) -> Attempt<Option<&'v MutedWords>> {
    let has_any =
        viewer.relations().is_some_and(|relations| !relations.links(EdgeKind::MutedWord).is_empty());
    let (view, Some(reader)) = (viewer.view, viewer.user().filter(|_| has_any && !viewer.view.is_past()))
    else {
        return Ok(None);
    };
    view.get_if(&reader, |words: &MutedWords| words.until.is_none_or(|until| view.now() < until)).map(Some)
}

/// The viewer's own posts are never muted.
pub(super) fn has_muted_word(viewer: &Viewer, words: &MutedWords, item: &Item) -> Attempt<bool> {
    if viewer.user() == Some(item.author) || item.reposted().is_some() {
        return Ok(false);
    }
    Ok(item.topics().iter().any(|topic| words.has_topic(*topic))
        || words.are_in(viewer.view.get::<SearchableText>(&item.key.position)?))
}

/// Whether a post that the reader may see belongs in a walk of a feed that mixes these sources.
pub fn belongs(viewer: &Viewer, sources: &Sources, item: &Item, head: Position) -> Attempt<bool> {
    Ok(sources.hold(viewer, item)? && why_left_out(viewer, sources, item, head)?.is_none())
}

pub fn why_left_out(
    viewer: &Viewer,
    sources: &Sources,
    item: &Item,
    head: Position,
) -> Attempt<Option<LeftOut>> {
    match why_muted(viewer, item)? {
        None => Ok(is_repeat(viewer, sources, item, head)?.then_some(LeftOut::Repeat)),
        muted => Ok(muted),
    }
}
