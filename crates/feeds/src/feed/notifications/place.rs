//! Where a notification stood when a walk began.
//!
//! It stands at its latest act that the user sees, so it moves whenever an act is undone, hidden or brought back. A walk
//! judges the acts as they were at its head, and so meets nothing twice and misses nothing.

use fanline_model::{Position, Revision, Subject, Time, UserId};
use fanline_store::{read::sight::Extent, tables::ActRow};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::rules::{Open, Rules, shows_act};
use crate::{
    feed::viewer::Viewer,
    node::{Attempt, Dated, Past, try_all},
};

/// The moment at which a walk began.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Start {
    pub head: Position,
    /// Whether users who are not followed were left out.
    pub is_for_following: bool,
}

impl Start {
    /// `None` if the user saw none of its acts then, or sees none now.
    pub fn place<'v>(self, rules: &Rules<'_, 'v>, open: Open<'v>) -> Attempt<Option<Position>> {
        let (view, row) = (rules.viewer.view, open.row);
        let Some(latest) = rules.latest(open)? else { return Ok(None) };
        if view.head() == self.head {
            return Ok(Some(latest.row.position));
        }

        // The first revision of an act says what it was at the head.
        let mut revised = HashMap::default();
        for (_, was) in self.revisions(rules, Some(Subject::notification(row.number)))? {
            if let Revision::Act { position, actor, repost, stood } = *was {
                revised.entry(position).or_insert(stood.then_some((actor, repost)));
            }
        }
        let stood = revised.iter().filter(|(position, _)| **position <= self.head);
        let stood = stood.filter_map(|(position, was)| was.map(|(actor, repost)| (*position, actor, repost)));
        let shown = try_all(stood.map(|(position, actor, repost)| {
            Ok(self.showed(rules, open, actor, repost)?.then_some(position))
        }))?;

        let are_rules_the_same = self.is_for_following == rules.is_for_following()
            && self.revisions(rules, Some(Subject::reader(rules.user)))?.is_empty()
            && self.revisions(rules, row.post.map(Subject::post))?.is_empty();
        let was_shown = |act: &ActRow| {
            Ok(act.undone.is_none_or(|undone| undone > self.head)
                && !revised.contains_key(&act.position)
                && self.showed(rules, open, act.key().user(), act.repost)?)
        };
        let only_followed = are_rules_the_same && rules.sees_only_followed(open);
        let unrevised = rules.find(open, self.head, only_followed, was_shown)?;
        Ok(shown.into_iter().flatten().chain(unrevised.map(|act| act.row.position)).max())
    }

    /// Whether the user would have seen such an act then. It takes no notice of whether they saw the post.
    fn showed(
        self,
        rules: &Rules,
        open: Open,
        actor: Option<UserId>,
        repost: Option<Position>,
    ) -> Attempt<bool> {
        let Some(actor) = actor else { return Ok(true) };
        let names_actor = |(_, was): &&Dated| matches!(was, Revision::Edge { edge, .. } if [edge.owner, edge.other].contains(&actor.into()));
        let own = self.revisions(rules, Some(Subject::reader(rules.user)))?.iter().filter(names_actor);
        let subjects = [Some(Subject::settings(actor)), repost.or(open.row.post).map(Subject::post)];
        let others = try_all(subjects.into_iter().map(|subject| self.revisions(rules, subject)))?;

        // No history limit hides anything at that time, and none bears on an act.
        let (view, mut past) = (rules.viewer.view, Past::at(Time(i64::MIN)));
        for (_, was) in own.chain(others.into_iter().flatten()).rev() {
            past.undo(view, rules.user, was)?;
        }
        let view = view.as_of(&past);
        let viewer = Viewer::new(&view, rules.viewer.reader())?;
        let post = match open.row.post.map_or(Ok(None), |post| view.item(post))? {
            Some(item) if viewer.extent(item)? == Extent::Circle => Some((item, Extent::Circle)),
            item => item.map(|item| (item, Extent::Whole)),
        };
        // An erasure that was under way then may have ended long since.
        Ok(!view.author(actor)?.is_gone() && shows_act(&viewer, post, actor, repost, self.is_for_following)?)
    }

    /// Where they are too many, or no longer stored, today's rules must do.
    fn revisions<'v>(self, rules: &Rules<'_, 'v>, subject: Option<Subject>) -> Attempt<&'v [Dated]> {
        let Some(subject) = subject else { return Ok(&[]) };
        Ok(rules.viewer.view.revisions(subject, self.head)?.unwrap_or_default())
    }
}
