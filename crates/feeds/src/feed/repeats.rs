//! The rule against repeats. It looks only backwards in time and never at the page, so it gives the same
//! answer wherever a walk's pages happen to break.

use std::time::Duration;

use fanline_model::{Position, Ref, Time, UserId};
use fanline_store::read::posts::RepostWindow;

use super::{filter::is_muted, sources::Sources, viewer::Viewer};
use crate::node::{Attempt, Item, Reposts, RepostsWithin};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// The first of these nearly always settles the question.
const FIRST_LOAD: usize = 8;

/// Whether the day before this repost has its original, or another repost of it, that passes every other rule of the
/// feed. That one may be left out as a repeat too.
pub fn is_repeat(viewer: &Viewer, sources: &Sources, repost: &Item, head: Position) -> Attempt<bool> {
    let Some(original) = repost.reposted() else { return Ok(false) };
    let (view, time) = (viewer.view, repost.key.created_at);
    let is_earlier = |post: &Ref| post.key < repost.key && post.key.created_at >= time.minus(DAY);
    let is_in_walk = |post: &Ref| post.key.position <= head && sources.has_author(post.author);

    if let Some(item) = view.item(original)?
        && Some(Ref { key: item.key, author: item.author })
            .is_some_and(|post| is_earlier(&post) && post.key.position <= head)
        && shows(viewer, sources, item)?
    {
        return Ok(true);
    }
    let all = view.get::<Reposts>(&original)?;
    if let Some(few) = &all.few {
        return any_repost_shows(
            viewer,
            sources,
            few.iter().filter(|post| is_earlier(post) && is_in_walk(post)),
        );
    }
    // Of very many, only the first that shows on this date and the last on the date before can matter. Every
    // repost of the date asks the same two questions, so they share their loads.
    let midnight = Time(time.0 - time.0.rem_euclid(DAY.as_micros() as i64));
    let changed = viewer
        .relations()
        .map_or(all.read_at, |relations| relations.changed.max(all.read_at))
        .max(sources.changed);
    for (from, latest_first) in [(midnight, false), (midnight.minus(DAY), true)] {
        let mut window = RepostWindow {
            original,
            reader: viewer.user().unwrap_or(UserId::STRANGER),
            list: sources.list,
            from,
            until: from.plus(DAY),
            latest_first,
            limit: FIRST_LOAD,
        };
        loop {
            let reposts = &view.get_if(&window, |found: &RepostsWithin| found.read_at >= changed)?.reposts;
            let earlier = reposts.iter().take_while(|post| is_earlier(post));
            if any_repost_shows(viewer, sources, earlier.filter(|post| is_in_walk(post)))? {
                return Ok(true);
            }
            if reposts.len() < window.limit || !reposts.last().is_some_and(is_earlier) {
                break;
            }
            window.limit *= 4;
        }
    }
    Ok(false)
}

fn shows(viewer: &Viewer, sources: &Sources, item: &Item) -> Attempt<bool> {
    Ok(viewer.sees(item)? && sources.hold(viewer, item)? && !is_muted(viewer, item)?)
}

fn any_repost_shows<'a>(
    viewer: &Viewer,
    sources: &Sources,
    posts: impl Iterator<Item = &'a Ref>,
) -> Attempt<bool> {
    let (mut missing, mut judged) = (Vec::new(), 0);
    for post in posts {
        let is_shown = viewer.view.item(post.key.position).and_then(|item| match item {
            Some(item) if item.reposted().is_some() => shows(viewer, sources, item),
            _ => Ok(false),
        });
        match is_shown {
            Ok(true) => return Ok(true),
            Ok(false) => judged += 1,
            // The more that have failed to settle it, the more are loaded at once.
            Err(lack) if missing.len() >= FIRST_LOAD.max(judged) => return Err(lack),
            Err(lack) => missing.push(lack),
        }
    }
    missing.pop().map_or(Ok(false), Err)
}
