//! `expand`: what a screen needs besides the items themselves.

use fanline_model::Position;
use fanline_store::read::sight::{Extent, Sight};
use serde::Deserialize;

use super::viewer::{Viewer, listed};
use crate::node::{
    Attempt, Engagement, Entry, Friends, Item, Latest, LatestComments, LatestReactions, Listed,
    REACTIONS_SHARED,
};

const COMMENTS_SHOWN: usize = 2;
const REACTIONS_SHOWN: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Expand {
    pub author: bool,
    pub comments: bool,
    pub reactions: bool,
}

impl TryFrom<String> for Expand {
    type Error = String;

    fn try_from(list: String) -> Result<Expand, String> {
        list.split(',').try_fold(Expand::default(), |expand, part| match part {
            "author" => Ok(Expand { author: true, ..expand }),
            "comments" => Ok(Expand { comments: true, ..expand }),
            "reactions" => Ok(Expand { reactions: true, ..expand }),
            _ => Err(format!("{part:.64?} is not one of author, comments and reactions")),
        })
    }
}

impl Expand {
    /// Adds fields to an item's object.
    pub(super) fn write(self, out: &mut Vec<u8>, viewer: &Viewer, item: &Item) -> Attempt<()> {
        let mut outcome = Ok(());
        if self.author {
            out.extend_from_slice(br#","author_profile":"#);
            outcome = viewer.write_profile(out, item.author);
        }
        if self.comments {
            out.extend_from_slice(br#","latest_comments":["#);
            outcome = latest_comments(viewer, item)
                .and_then(|comments| write_entries(out, viewer, &comments))
                .and(outcome);
        }
        if self.reactions {
            out.extend_from_slice(br#","latest_reactions":["#);
            outcome = latest_reactions(viewer, item)
                .and_then(|reactions| write_entries(out, viewer, &reactions))
                .and(outcome);
        }
        outcome
    }
}

/// Also closes the list.
fn write_entries(out: &mut Vec<u8>, viewer: &Viewer, entries: &[&Entry]) -> Attempt<()> {
    let mut outcome = Ok(());
    for (index, entry) in entries.iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        out.extend_from_slice(entry.json.as_bytes());
        out.extend_from_slice(br#","author_profile":"#);
        outcome = viewer.write_profile(out, entry.user).and(outcome);
        out.push(b'}');
    }
    out.push(b']');
    outcome
}

fn latest_comments<'v>(viewer: &Viewer<'_, 'v>, item: &Item) -> Attempt<Vec<&'v Entry>> {
    let Some(engagement) = item.engagement().filter(|engagement| engagement.tallies.comments > 0) else {
        return Ok(Vec::new());
    };
    let sight = viewer.sight(item)?;
    let entries = |sight| latest(viewer, item, engagement, sight, |comments: &LatestComments| &comments.0);
    let shared = entries(None)?;
    let seen = first_seen(viewer, item, sight, shared.iter(), COMMENTS_SHOWN)?;
    match seen.len() == COMMENTS_SHOWN || shared.len() as i64 >= engagement.tallies.comments {
        true => Ok(seen),
        false => first_seen(viewer, item, sight, entries(Some(sight))?.iter(), COMMENTS_SHOWN),
    }
}

fn latest_reactions<'v>(viewer: &Viewer<'_, 'v>, item: &Item) -> Attempt<Vec<&'v Entry>> {
    let Some(engagement) = item.engagement().filter(|engagement| !engagement.tallies.reactions.is_empty())
    else {
        return Ok(Vec::new());
    };
    let (sight, are_many) =
        (viewer.sight(item)?, engagement.tallies.reaction_total() > REACTIONS_SHARED as i64);
    let entries =
        latest(viewer, item, engagement, are_many.then_some(sight), |reactions: &LatestReactions| {
            &reactions.0
        })?;
    let following = viewer.following();
    let by = |followed: bool| entries.iter().filter(move |entry| listed(following, entry.user) == followed);
    first_seen(viewer, item, sight, by(true).chain(by(false)), REACTIONS_SHOWN)
}

fn first_seen<'v>(
    viewer: &Viewer,
    item: &Item,
    sight: Sight,
    entries: impl Iterator<Item = &'v Entry>,
    count: usize,
) -> Attempt<Vec<&'v Entry>> {
    let if_seen = |entry: &'v Entry| {
        viewer.sees_engagement(item, sight.extent, entry.user).map(|sees| sees.then_some(entry))
    };
    entries.filter_map(|entry| if_seen(entry).transpose()).take(count).collect()
}

/// Everyone's, or with a sight the viewer's own choice.
fn latest<'v, F: Listed<Key = (Position, Option<Sight>)>>(
    viewer: &Viewer<'_, 'v>,
    item: &Item,
    engagement: &Engagement,
    sight: Option<Sight>,
    latest: fn(&F) -> &Latest,
) -> Attempt<&'v [Entry]> {
    let (view, mut viewer_changed) = (viewer.view, Position(0));
    if let Some(sight) = sight {
        let friends = if sight.extent == Extent::Circle {
            Some(view.get::<Friends>(&sight.viewer)?.read_at)
        } else {
            None
        };
        let erasures = view.leaving().iter().map(|(_, at)| *at);
        let changes = erasures.chain(friends).chain(viewer.relations().map(|relations| relations.changed));
        viewer_changed = changes.max().unwrap_or_default();
    }
    let is_current =
        |fact: &F| latest(fact).read_at >= viewer_changed && !engagement.changed_after(latest(fact).read_at);
    Ok(&latest(view.get_if(&(item.key.position, sight), is_current)?).entries)
}
