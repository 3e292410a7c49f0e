//! One post now, against the same post at every time since the head.
//!
//! A client read its pages at some such times, so it may hold any of those states. A post is sent if any of them
//! differs from now, and is named as removed only if the feed had it in one of them.

use fanline_model::{
    EdgeKind, Id, Key, Position, PostVersion, Revision, Subject, Tallies, Time, TopicId, UserId,
};
use fanline_store::read::sight::Extent;

use super::context::{Context, Halt, all};
use crate::{
    feed::{filter::is_muted, render::ORIGINALS_SHOWN, repeats::is_repeat, sources::Sources, viewer::Viewer},
    node::{Attempt, Dated, Item, Past, try_all},
};

/// Each costs a judgement of the post. docs/changes.md states it.
const MOST_REVISIONS: usize = 32;
/// With more users coming into or out of sight, counts are sent again without asking whether those users are in them.
const MOST_USERS_ASKED_ABOUT: usize = 4;

pub enum Difference<'v> {
    None,
    Send(&'v Item),
    Remove(Id),
}

/// How a feed shows a post, if it does: how much is seen of its conversation, and of each original's.
type Look = Option<[Option<Extent>; ORIGINALS_SHOWN + 1]>;

/// What has happened since the head to a post and the originals in it.
#[derive(Default)]
struct History<'v> {
    /// Those that bear on them.
    revisions: Vec<&'v Dated>,
    has_counts_changed: bool,
    has_history_limit: bool,
}

fn versions(revisions: &[Dated]) -> impl Iterator<Item = &PostVersion> {
    revisions.iter().filter_map(|(_, was)| {
        if let Revision::Post(version) | Revision::HiddenPost(version) = was {
            Some(&**version)
        } else {
            None
        }
    })
}

impl<'v> Context<'_, 'v> {
    pub fn compare(&self, post: Position) -> Result<Difference<'v>, Halt> {
        let (view, since) = (self.viewer.view, self.sync.since);
        let mut history = self.history(post)?;
        let is_new = post > since && !self.sync.is_for_stream;
        let repost = view.item(post)?.filter(|item| item.reposted().is_some());
        let may_repeat_otherwise =
            repost.map_or(Ok(false), |repost| self.may_repeat_otherwise(repost, &history))?;
        let is_sight_changed = !(self.edges.is_empty() && view.leaving().is_empty());
        let has_past = !history.revisions.is_empty() || history.has_history_limit;
        if !(is_new || has_past || history.has_counts_changed || may_repeat_otherwise || is_sight_changed) {
            return Ok(Difference::None);
        }

        let now = self.look(self.viewer, post)?;
        let looks = if has_past { self.past_looks(post, &mut history)? } else { Vec::new() };
        let differs = looks.iter().any(|look| *look != now) || now.is_some() && may_repeat_otherwise;
        Ok(match view.item(post)?.filter(|_| now.is_some()) {
            Some(item) if !self.is_repeat(self.viewer, item)? => {
                match is_new || differs || self.is_changed(item)? {
                    true => Difference::Send(item),
                    false => Difference::None,
                }
            }
            _ if differs => Difference::Remove(self.id_of(post)?),
            _ => Difference::None,
        })
    }

    pub fn is_in_feed(&self, post: Position) -> Attempt<bool> {
        let item = self.viewer.view.item(post)?;
        Ok(self.look(self.viewer, post)?.is_some()
            && !item.map_or(Ok(false), |item| self.is_repeat(self.viewer, item))?)
    }

    /// The key of the client's oldest post. One that is hidden is answered as one that never was.
    pub fn place_of(&self, id: &Id, departed: &[Position]) -> Result<Key, Halt> {
        let key = match self.viewer.view.item_named(id)? {
            Some(item) => item.key,
            None => {
                let revisions = all(departed.iter().map(|post| self.revisions(Subject::post(*post))))?;
                revisions
                    .into_iter()
                    .flat_map(versions)
                    .find(|version| version.id == *id)
                    .ok_or(Halt::Reset)?
                    .key
            }
        };
        let post = key.position;
        let has_moved = versions(self.revisions(Subject::post(post))?).any(|version| version.key != key);
        let was_seen = self.viewer.item(post)?.is_some()
            || self.past_looks(post, &mut self.history(post)?)?.iter().any(Option::is_some);
        if was_seen && !has_moved { Ok(key) } else { Err(Halt::Reset) }
    }

    fn history(&self, post: Position) -> Result<History<'v>, Halt> {
        let (view, mut history) = (self.viewer.view, History::default());
        // The authors, groups and topics of these posts, which only matter if the reader's edges have changed.
        let (mut ends, mut next) = (Vec::new(), Some(post));
        for _ in 0..=ORIGINALS_SHOWN {
            let Some(position) = next else { break };
            let (item, revisions) = (view.item(position), self.revisions(Subject::post(position)));
            let (item, revisions) = (item?, revisions?);
            let (author, group, original) = match (item, versions(revisions).next()) {
                (Some(item), _) => (item.author, item.group(), item.original()),
                (None, Some(version)) => (version.author, version.group, version.repost_of),
                (None, None) => break,
            };
            let settings = self.revisions(Subject::settings(author));
            let visibility = group.map_or(Ok(&[][..]), |group| self.revisions(Subject::visibility(group)));
            history.revisions.extend([revisions, settings?, visibility?].into_iter().flatten());
            history.has_counts_changed |=
                item.is_some_and(|item| item.counts_changed().any > self.sync.since);
            history.has_history_limit |= view.author(author)?.history_days > 0;
            if !self.edges.is_empty() {
                let earlier_topics = versions(revisions).flat_map(|version| &version.topics).map(TopicId::of);
                let topics = item.into_iter().flat_map(Item::topics).copied().chain(earlier_topics);
                ends.extend(topics.map(i64::from).chain(group.map(i64::from)).chain([author.into()]));
            }
            next = original;
        }
        let edges = self
            .edges
            .iter()
            .filter(|change| change.edge.kind == EdgeKind::List || ends.contains(&change.far_end));
        history.revisions.extend(edges.map(|change| change.revision));
        Ok(history)
    }

    /// One for each stretch of time between two revisions in which the post existed.
    fn past_looks(&self, post: Position, history: &mut History) -> Result<Vec<Look>, Halt> {
        let (view, revisions) = (self.viewer.view, &mut history.revisions);
        revisions.retain(|(position, was)| *position > post && *was != Revision::Content);
        revisions.sort_unstable_by_key(|(position, _)| *position);
        revisions.dedup();
        if revisions.len() > MOST_REVISIONS {
            return Err(Halt::Reset);
        }
        let (mut past, mut looks) = (Past::at(Time::now()), Vec::new());
        loop {
            // A history limit only ever hides more, so each stretch is judged at its start.
            let start = revisions.last().map_or(self.sync.since.max(post), |(position, _)| *position);
            past.now = past.now.min(start.time());
            looks.push(self.look(&Viewer::new(&view.as_of(&past), self.viewer.reader())?, post)?);
            let Some((_, was)) = revisions.pop() else { return Ok(looks) };
            past.undo(view, self.reader, was)?;
        }
    }

    /// It leaves out the rule against repeats, which turns on other posts.
    fn look(&self, viewer: &Viewer, post: Position) -> Attempt<Look> {
        let Some(item) = viewer.item(post)?.filter(|item| item.key >= self.floor) else { return Ok(None) };
        if !Sources::home(viewer).hold(viewer, item)?
            || !self.sync.filters.pass(viewer, item)?
            || is_muted(viewer, item)?
        {
            return Ok(None);
        }
        let mut extents = [None; _];
        for (extent, item) in extents.iter_mut().zip(shown(viewer, item)?) {
            *extent = Some(viewer.extent(item)?);
        }
        Ok(Some(extents))
    }

    fn is_repeat(&self, viewer: &Viewer, item: &Item) -> Attempt<bool> {
        is_repeat(viewer, &Sources::home(viewer), item, self.sync.head)
    }

    fn may_repeat_otherwise(&self, repost: &Item, history: &History) -> Result<bool, Halt> {
        let (view, authors) = (self.viewer.view, self.authors()?);
        let original = repost.reposted().map_or(Ok(None), |original| view.item(original))?;
        if !(self.edges.is_empty() && history.revisions.is_empty())
            || authors.changed_settings
            || original.is_some_and(|original| original.counts_changed().reposts > self.sync.since)
        {
            return Ok(true);
        }
        if !authors.limit_history {
            return Ok(false);
        }
        let past = Past::at(self.sync.since.time());
        let was_repeat = self.is_repeat(&Viewer::new(&view.as_of(&past), self.viewer.reader())?, repost)?;
        Ok(was_repeat != self.is_repeat(self.viewer, repost)?)
    }

    /// Whether the bytes of an item that the feed has shown all along may have changed.
    fn is_changed(&self, item: &'v Item) -> Result<bool, Halt> {
        for item in shown(self.viewer, item)? {
            if item.counts_changed().any > self.sync.since
                || !self.revisions(Subject::post(item.key.position))?.is_empty()
                || self.counts_other_users(item)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a user who has come into or out of sight has left something on the post.
    fn counts_other_users(&self, item: &Item) -> Attempt<bool> {
        let Some(engagement) = item.engagement() else { return Ok(false) };
        let is_for_circle = self.viewer.extent(item)? == Extent::Circle;
        let edges = self.edges.iter().filter(|change| match change.edge.kind {
            EdgeKind::Block => true,
            // The latest reactions begin with those of users who are followed.
            EdgeKind::Follow => change.is_mutual && is_for_circle || self.sync.expand.reactions,
            _ => false,
        });
        let erased = self.viewer.view.leaving().iter().filter(|(_, at)| *at > self.sync.since);
        let users: Vec<_> =
            edges.map(|change| UserId(change.far_end as u32)).chain(erased.map(|(user, _)| *user)).collect();
        if users.len() > MOST_USERS_ASKED_ABOUT {
            return Ok(engagement.tallies.total() > 0);
        }
        let counts = try_all(users.into_iter().map(|user| self.viewer.own_counts(item, engagement, user)))?;
        Ok(counts.into_iter().any(|counts| *counts != Tallies::default()))
    }

    pub fn id_of(&self, post: Position) -> Result<Id, Halt> {
        let view = self.viewer.view;
        match (versions(self.revisions(Subject::post(post))?).next(), view.item(post)?) {
            (Some(version), _) => Ok(version.id.clone()),
            (None, Some(item)) => Ok(view.require_text(item).map(|()| item.fields().id)?),
            // It was deleted since its revisions were read.
            (None, None) => Err(Halt::Reset),
        }
    }
}

/// An item, and the originals that the viewer sees in it.
fn shown<'v>(viewer: &Viewer<'_, 'v>, item: &'v Item) -> Attempt<Vec<&'v Item>> {
    let mut items = vec![item];
    while let Some(original) = items[items.len() - 1].original().filter(|_| items.len() <= ORIGINALS_SHOWN)
        && let Some(original) = viewer.item(original)?
    {
        items.push(original);
    }
    Ok(items)
}
