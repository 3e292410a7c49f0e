//! Hydration: an item's bytes, with the parts that depend on who is looking.

use fanline_model::{Id, Reach};
use fanline_store::tables::json;

use super::{expand::Expand, viewer::Viewer};
use crate::node::{Attempt, Audience, Item, Reacted, Reposted};

/// A repost of a quote shows the quote and what it quotes. A chain of quotes is cut there.
pub(super) const ORIGINALS_SHOWN: usize = 2;

/// Writes an item that the viewer sees. After a failure, `out` ends with a part of it.
pub fn write_item(out: &mut Vec<u8>, viewer: &Viewer, item: &Item, expand: Expand) -> Attempt<()> {
    write_nested(out, viewer, item, expand, ORIGINALS_SHOWN)
}

pub fn item_json(viewer: &Viewer, item: &Item, expand: Expand) -> Attempt<Vec<u8>> {
    let mut out = Vec::new();
    write_item(&mut out, viewer, item, expand).map(|()| out)
}

/// Tells the key whether an item is hidden, and its author that it is.
pub fn with_hidden(mut json: Vec<u8>, hidden: bool, is_for_key: bool) -> Vec<u8> {
    if hidden || is_for_key {
        json.pop();
        json.extend_from_slice(format!(r#","hidden":{hidden}}}"#).as_bytes());
    }
    json
}

/// A post that has just been made, as its author sees it, without asking the node for anything.
pub fn new_item_json(item: &Item, original: Option<&[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    item.write_start(&mut out, None);
    out.extend_from_slice(br#","own_reactions":[],"own_repost":null"#);
    write_audience(&mut out, item.audience(), true);
    out.extend_from_slice(original.unwrap_or(b"null"));
    out.push(b'}');
    out
}

/// The original of a quote that is about to be made, for [`new_item_json`].
pub fn original_json(viewer: &Viewer, original: &Item) -> Attempt<Vec<u8>> {
    let mut out = Vec::new();
    write_nested(&mut out, viewer, original, Expand::default(), ORIGINALS_SHOWN - 1).map(|()| out)
}

fn write_nested(
    out: &mut Vec<u8>,
    viewer: &Viewer,
    item: &Item,
    expand: Expand,
    originals: usize,
) -> Attempt<()> {
    // All are asked before any failure is passed on, so that one load fetches what they lack.
    let (text, counts, own_repost) =
        (viewer.view.require_text(item), viewer.counts(item), own_repost(viewer, item));
    let original =
        item.original().filter(|_| originals > 0).map_or(Ok(None), |original| viewer.item(original));
    text?;
    item.write_start(out, counts.as_ref().ok().and_then(Option::as_ref));
    let expanded = expand.write(out, viewer, item);
    out.extend_from_slice(br#","own_reactions":["#);
    let own_reactions = write_own_reactions(out, viewer, item);
    match own_repost? {
        None => out.extend_from_slice(br#"],"own_repost":null"#),
        Some(id) => out.extend_from_slice(format!(r#"],"own_repost":{}"#, json(id)).as_bytes()),
    }
    write_audience(out, item.audience(), viewer.user().is_none_or(|user| user == item.author));
    let of_original = if item.reposted().is_some() {
        expand
    } else {
        Expand { author: expand.author, ..Expand::default() }
    };
    match original? {
        Some(original) => write_nested(out, viewer, original, of_original, originals - 1)?,
        None => out.extend_from_slice(b"null"),
    }
    out.push(b'}');
    counts.and(expanded).and(own_reactions)
}

fn own_repost<'v>(viewer: &Viewer<'_, 'v>, item: &Item) -> Attempt<Option<&'v Id>> {
    let (Some((user, _)), post) =
        (viewer.living().filter(|_| !viewer.has_no_reposts.get()), item.key.position)
    else {
        return Ok(None);
    };
    let latest = viewer.view.get::<Reposted>(&(user, None))?;
    viewer.has_no_reposts.set(latest.is_empty());
    match post > latest.floor {
        true => Ok(latest.of(post)),
        false => Ok(viewer
            .view
            .get_if(&(user, Some(post)), |one: &Reposted| one.read_at >= latest.read_at)?
            .of(post)),
    }
}

fn write_own_reactions(out: &mut Vec<u8>, viewer: &Viewer, item: &Item) -> Attempt<()> {
    let Some((engagement, user)) = item.engagement().zip(viewer.engager()) else { return Ok(()) };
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

/// Stops where the value of `repost_of` goes.
fn write_audience(out: &mut Vec<u8>, audience: Option<&Audience>, with_lists: bool) {
    let Some(audience) = audience else {
        return out.extend_from_slice(br#","audience":{"to":"public"},"repost_of":"#);
    };
    out.extend_from_slice(br#","audience":"#);
    match audience.to {
        _ if with_lists => out.extend_from_slice(audience.json.as_bytes()),
        Reach::Public => out.extend_from_slice(br#"{"to":"public"}"#),
        Reach::Followers => out.extend_from_slice(br#"{"to":"followers"}"#),
        Reach::Friends => out.extend_from_slice(br#"{"to":"friends"}"#),
        Reach::Only => out.extend_from_slice(br#"{"to":"only"}"#),
    }
    out.extend_from_slice(br#","repost_of":"#);
}
