//! Hydration: an item's bytes, with the parts that depend on who is looking.

use fanline_model::Reach;

use super::viewer::Viewer;
use crate::node::{Attempt, Audience, Item, Reacted};

/// A repost of a quote shows the quote and what it quotes. A chain of quotes is cut there.
pub(super) const ORIGINALS_SHOWN: usize = 2;

/// Writes an item that the viewer sees. After a failure, `out` ends with a part of it.
pub fn write_item(out: &mut Vec<u8>, viewer: &Viewer, item: &Item) -> Attempt<()> {
    write_nested(out, viewer, item, ORIGINALS_SHOWN)
}

pub fn item_json(viewer: &Viewer, item: &Item) -> Attempt<Vec<u8>> {
    let mut out = Vec::new();
    write_item(&mut out, viewer, item).map(|()| out)
}

/// A post that has just been made, as its author sees it, without asking the node for anything.
pub fn new_item_json(item: &Item, original: Option<&[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    item.write_start(&mut out, None);
    out.extend_from_slice(br#","own_reactions":["#);
    write_audience(&mut out, item.audience(), true);
    out.extend_from_slice(original.unwrap_or(b"null"));
    out.push(b'}');
    out
}

/// The original of a post that is about to be made, for [`new_item_json`].
pub fn original_json(viewer: &Viewer, original: &Item) -> Attempt<Vec<u8>> {
    let mut out = Vec::new();
    write_nested(&mut out, viewer, original, ORIGINALS_SHOWN - 1).map(|()| out)
}

fn write_nested(out: &mut Vec<u8>, viewer: &Viewer, item: &Item, originals: usize) -> Attempt<()> {
    // All are asked before any failure is passed on, so that one load fetches what they lack.
    let (text, counts) = (viewer.view.require_text(item), viewer.counts(item));
    let original =
        item.original().filter(|_| originals > 0).map_or(Ok(None), |original| viewer.item(original));
    text?;
    item.write_start(out, counts.as_ref().ok().and_then(Option::as_ref));
    out.extend_from_slice(br#","own_reactions":["#);
    write_own_reactions(out, viewer, item)?;
    counts?;
    write_audience(out, item.audience(), viewer.user().is_none_or(|user| user == item.author));
    match original? {
        Some(original) => write_nested(out, viewer, original, originals - 1)?,
        None => out.extend_from_slice(b"null"),
    }
    out.push(b'}');
    Ok(())
}

fn write_own_reactions(out: &mut Vec<u8>, viewer: &Viewer, item: &Item) -> Attempt<()> {
    let user = viewer.user().filter(|user| !viewer.view.author(*user).erased);
    let Some((engagement, user)) = item.engagement().zip(user) else { return Ok(()) };
    let write = |(index, kind): (usize, &str)| {
        out.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut *out, kind).expect("a kind is JSON");
    };
    let post = item.key.position;
    match viewer.view.get::<Reacted>(&user)?.to(post) {
        Some(kinds) => kinds.enumerate().for_each(write),
        None => viewer
            .own_counts(item, engagement, user)?
            .reactions
            .keys()
            .map(String::as_str)
            .enumerate()
            .for_each(write),
    }
    Ok(())
}

/// Closes `own_reactions`, and stops where the value of `repost_of` goes.
fn write_audience(out: &mut Vec<u8>, audience: Option<&Audience>, with_lists: bool) {
    let Some(audience) = audience else {
        return out.extend_from_slice(br#"],"audience":{"to":"public"},"repost_of":"#);
    };
    out.extend_from_slice(br#"],"audience":"#);
    match audience.to {
        _ if with_lists => out.extend_from_slice(audience.json.as_bytes()),
        Reach::Public => out.extend_from_slice(br#"{"to":"public"}"#),
        Reach::Friends => out.extend_from_slice(br#"{"to":"friends"}"#),
        Reach::Only => out.extend_from_slice(br#"{"to":"only"}"#),
    }
    out.extend_from_slice(br#","repost_of":"#);
}
