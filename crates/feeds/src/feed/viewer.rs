//! Who may see what. Every way to reach a post, a reaction, a comment or a count comes through here.

use std::{cell::OnceCell, time::Duration};

use fanline_model::{Id, Position, Reach, Tallies, Time, UserId};
use fanline_store::read::{Among, relations::Relations};

use super::merge::Authors;
use crate::node::{Attempt, Engagers, Friends, Item, Reacted, TalliesAmong, View};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A user looking at the node, or the key, which sees all that exists.
pub struct Viewer<'a, 'v> {
    pub view: &'a View<'v>,
    user: Option<(UserId, &'v Relations)>,
    now: OnceCell<Time>,
    hidden: OnceCell<Among>,
    pub(super) reposters: OnceCell<Among>,
}

/// Why a viewer may not see a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    AuthorErased,
    Blocked,
    HistoryLimit,
    Excepted,
    NotFriends,
    NotListed,
    /// It reposts one that is hidden or deleted.
    Original,
}

impl<'a, 'v> Viewer<'a, 'v> {
    pub fn named(view: &'a View<'v>, name: Option<&Id>) -> Attempt<Self> {
        Viewer::new(view, name.map(|name| view.user(name)).transpose()?)
    }

    pub fn new(view: &'a View<'v>, user: Option<UserId>) -> Attempt<Self> {
        // A viewer who must be loaded will soon be shown a post with reactions, so theirs come in the same load.
        let relations = |user| view.get::<Relations>(&user).inspect_err(|_| _ = view.get::<Reacted>(&user));
        let user = user.map(|user| Ok((user, relations(user)?))).transpose()?;
        Ok(Viewer { view, user, now: OnceCell::new(), hidden: OnceCell::new(), reposters: OnceCell::new() })
    }

    /// `None` for the key.
    pub fn user(&self) -> Option<UserId> {
        self.user.map(|(user, _)| user)
    }

    pub fn relations(&self) -> Option<&'v Relations> {
        self.user.map(|(_, relations)| relations)
    }

    /// The authors of the viewer's home feed. An erased user's follows are hidden before they are removed.
    pub fn home_authors(&self) -> Authors<'v> {
        match self.user {
            Some((own, relations)) if !self.view.author(own).erased => {
                Authors { own, followed: &relations.follows }
            }
            _ => Authors { own: UserId::STRANGER, followed: &[] },
        }
    }

    /// Whether another user exists for this viewer: not erased, and with no block either way.
    pub fn sees_user(&self, other: UserId) -> bool {
        !self.view.author(other).erased && !self.is_blocked(other)
    }

    pub fn is_blocked(&self, other: UserId) -> bool {
        self.relations().is_some_and(|it| listed(&it.blocked, other))
    }

    pub fn sees(&self, item: &Item) -> Attempt<bool> {
        Ok(self.why_hidden(item)?.is_none())
    }

    pub fn why_hidden(&self, item: &Item) -> Attempt<Option<Hidden>> {
        if !self.sees_user(item.author) {
            let is_erased = self.view.author(item.author).erased;
            return Ok(Some(if is_erased { Hidden::AuthorErased } else { Hidden::Blocked }));
        }
        match (self.why_outside_audience(item)?, item.reposted()) {
            // An original is never itself a repost, so this goes one deep.
            (None, Some(original)) => Ok(self.item(original)?.is_none().then_some(Hidden::Original)),
            (hidden, _) => Ok(hidden),
        }
    }

    /// The post, if it exists and the viewer may see it.
    pub fn item(&self, position: Position) -> Attempt<Option<&'v Item>> {
        self.if_seen(self.view.item(position)?)
    }

    pub fn item_named(&self, id: &Id) -> Attempt<Option<&'v Item>> {
        self.if_seen(self.view.item_named(id)?)
    }

    fn if_seen(&self, item: Option<&'v Item>) -> Attempt<Option<&'v Item>> {
        item.map_or(Ok(None), |item| Ok(self.sees(item)?.then_some(item)))
    }

    fn why_outside_audience(&self, item: &Item) -> Attempt<Option<Hidden>> {
        let Some(user) = self.user().filter(|user| *user != item.author) else { return Ok(None) };
        let days = self.view.author(item.author).history_days;
        if days > 0 && self.now.get_or_init(Time::now).since(item.key.created_at) > DAY * days {
            return Ok(Some(Hidden::HistoryLimit));
        }
        Ok(match item.audience() {
            None => None,
            Some(audience) if listed(&audience.except, user) => Some(Hidden::Excepted),
            Some(audience) => match audience.spec.to {
                Reach::Friends if !listed(self.friends()?, item.author) => Some(Hidden::NotFriends),
                Reach::Only if !listed(&audience.only, user) => Some(Hidden::NotListed),
                Reach::Public | Reach::Friends | Reach::Only => None,
            },
        })
    }

    /// Sorted.
    pub fn friends(&self) -> Attempt<&'v [UserId]> {
        match self.home_authors() {
            Authors { followed: [], .. } => Ok(&[]),
            Authors { own, .. } => Ok(&self.view.get::<Friends>(&own)?.0),
        }
    }

    /// Whether the viewer sees this user's reactions and comments on a post that they see.
    pub fn sees_engagement(&self, item: &Item, by: UserId) -> Attempt<bool> {
        Ok(self.sees_user(by)
            && (!self.is_guest_in_circle(item)
                || by == item.author
                || Some(by) == self.user()
                || listed(self.friends()?, by)))
    }

    fn is_guest_in_circle(&self, item: &Item) -> bool {
        let is_public = item.audience().is_none_or(|audience| audience.spec.to == Reach::Public);
        !is_public && self.user().is_some_and(|user| user != item.author)
    }

    /// The counts that this viewer is shown, or `None` if they are everyone's: [`Item::tallies`].
    pub fn counts(&self, item: &Item) -> Attempt<Option<Tallies>> {
        let Some(everyone) = item.tallies() else { return Ok(None) };
        let hidden = [self.relations().map_or(&[][..], |it| &it.blocked), self.view.being_erased()];
        let in_circle = self.is_guest_in_circle(item);
        if !in_circle && hidden.iter().all(|users| users.is_empty()) {
            return Ok(None);
        }
        let post = item.key.position;
        if Engagers::are_few(everyone)
            && let Some(all) = &self.view.get::<Engagers>(&post)?.0
        {
            let mut counts = Tallies::default();
            for engagement in all {
                counts.add(&engagement.kind, self.sees_engagement(item, engagement.user)?.into());
            }
            return Ok(Some(counts));
        }
        // On a famous post, look up the few users who matter and not the many who reacted.
        if in_circle {
            let circle = self.friends()?.iter().copied().chain(self.user()).chain([item.author]);
            let circle = circle.filter(|user| self.sees_user(*user)).collect();
            return Ok(Some(self.view.get::<TalliesAmong>(&(post, circle))?.these.clone()));
        }
        let hidden = self.hidden.get_or_init(|| Among(hidden.concat().into())).clone();
        let TalliesAmong { these, everyone } = self.view.get(&(post, hidden))?;
        let mut counts = everyone.clone();
        counts.comments -= these.comments;
        these.reactions.iter().for_each(|(kind, count)| counts.add(kind, -count));
        Ok(Some(counts))
    }
}

pub fn listed(sorted: &[UserId], user: UserId) -> bool {
    sorted.binary_search(&user).is_ok()
}
