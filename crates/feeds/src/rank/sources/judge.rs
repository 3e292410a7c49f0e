//! Which posts may be recommended, and whose acts may lead to them.

use fanline_model::{Reach, UserId, Visibility};

use crate::{
    feed::{filter::is_muted, sources::Sources, viewer::Viewer},
    node::{Attempt, Item, Less, View, try_filter},
};

/// For a post that the reader may see. A repost is not recommended: its original may be.
pub fn is_recommendable(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    let home = Sources::home(viewer);
    Ok(is_in_the_open(viewer, item)?
        && !home.has_author(item.author)
        && item.reposted().is_none()
        && home.way(viewer, item)?.is_none()
        && !is_muted(viewer, item)?
        && !viewer.has_seen(item.key.position)?
        && !wants_less_of(viewer, item)?
        && !viewer.has_reacted(item)?)
}

/// Whether the reader has asked for less like this post, or like the one that it reposts.
pub fn wants_less_of(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    let Some(reader) = viewer.user() else { return Ok(false) };
    let less = viewer.view.get::<Less>(&reader)?;
    Ok(less.has(item.key.position) || item.reposted().is_some_and(|original| less.has(original)))
}

/// Whether anyone may see the post, and so who engaged with it.
pub fn is_public(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    Ok(is_in_the_open(viewer, item)? && item.audience().is_none_or(|audience| !audience.has_exceptions()))
}

fn is_in_the_open(viewer: &Viewer, item: &Item) -> Attempt<bool> {
    Ok(item.audience().is_none_or(|audience| audience.to == Reach::Public)
        && match item.group() {
            Some(group) => viewer.visibility(group)? == Some(Visibility::Public),
            None => !viewer.view.author(item.author)?.private,
        })
}

/// Whether what this user does may shape anyone's recommendations.
pub fn is_public_user(view: &View, user: UserId) -> Attempt<bool> {
    view.author(user).map(|row| !row.private && !row.is_gone())
}

/// Whether it may shape this reader's.
pub fn is_heeded(viewer: &Viewer, user: UserId) -> Attempt<bool> {
    Ok(is_public_user(viewer.view, user)? && viewer.heeds(user)?)
}

pub fn heeded(viewer: &Viewer, users: impl Iterator<Item = UserId>) -> Attempt<Vec<UserId>> {
    try_filter(users, |user| is_heeded(viewer, user))
}

/// Whether this author may have a post to recommend.
pub fn is_stranger_with_posts(viewer: &Viewer, author: UserId) -> Attempt<bool> {
    Ok(viewer.view.author(author)?.last_post.0 > 0
        && !Sources::home(viewer).has_author(author)
        && is_heeded(viewer, author)?)
}
