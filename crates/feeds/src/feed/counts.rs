//! The counts of reactions and comments that one viewer is shown.
//!
//! The cost follows the page, and neither the post's fame nor the viewer's lists. Where both are short, the post's
//! engagers are searched, and all viewers share them. Otherwise the database counts once, and its answer serves until
//! someone whom it concerns acts.

use fanline_model::{EdgeKind, Position, Tallies, UserId};
use fanline_store::read::sight::Extent;

use super::{user_filter::UserFilter, viewer::Viewer};
use crate::node::{Among, Attempt, CountsAmong, Engagement, Engagers, Friends, Item, Reacted, try_all};

/// The most lookups that one post is worth, each time that it is shown.
const MOST_LOOKUPS: usize = 128;

impl Viewer<'_, '_> {
    /// `None` if they are everyone's: [`Item::tallies`].
    pub fn counts(&self, item: &Item) -> Attempt<Option<Tallies>> {
        let Some(engagement) = item.engagement() else { return Ok(None) };
        let extent = self.extent(item)?;
        if extent == Extent::Own {
            return Ok(Some(self.own_counts(item, engagement, item.author)?.clone()));
        }
        let (in_circle, hidden) = (extent == Extent::Circle, self.hidden_users());
        if !in_circle && hidden == Some(0) {
            return Ok(None);
        }
        let total = engagement.tallies.total() as usize;
        let few_are_hidden = !in_circle && hidden.is_some_and(|hidden| hidden <= MOST_LOOKUPS);
        if hidden.is_some()
            && (total <= MOST_LOOKUPS || few_are_hidden && Engagers::would_be_few(&engagement.tallies))
        {
            let engagers = self.view.get::<Engagers>(&item.key.position)?;
            match engagers.count() {
                Some(count) if count == total && !in_circle && !self.hides_any(engagers, few_are_hidden) => {
                    return Ok(None);
                }
                Some(_) => return self.count_visible(item, extent, engagers).map(Some),
                None => {}
            }
        }
        match self.user().filter(|_| in_circle) {
            Some(viewer) => {
                Ok(Some(self.counts_among(item, engagement, Among::Circle(viewer))?.these.clone()))
            }
            None => self.count_less_hidden(item, engagement),
        }
    }

    pub fn has_reacted(&self, item: &Item) -> Attempt<bool> {
        let Some((engagement, user)) = item.engagement().zip(self.engager()) else { return Ok(false) };
        Ok(match self.view.get::<Reacted>(&user)?.to(item.key.position) {
            Some(mut kinds) => kinds.next().is_some(),
            None => !self.own_counts(item, engagement, user)?.reactions.is_empty(),
        })
    }

    /// What the viewer has left on a post.
    pub(super) fn own_counts<'i>(
        &'i self,
        item: &Item,
        engagement: &Engagement,
        user: UserId,
    ) -> Attempt<&'i Tallies> {
        Ok(&self.counts_among(item, engagement, Among::One(user))?.these)
    }

    /// How many users are hidden from the viewer and may have left something. `None` if that is not known.
    fn hidden_users(&self) -> Option<usize> {
        Some(self.blocked_users()? + self.view.leaving().len())
    }

    fn blocked_users(&self) -> Option<usize> {
        self.relations().map_or(Some(0), |relations| {
            Some(relations.of(EdgeKind::Block).len() + relations.blockers()?.len())
        })
    }

    /// Goes through whichever side is short. The viewer's blockers must be known.
    fn hides_any(&self, engagers: &Engagers, few_are_hidden: bool) -> bool {
        if !few_are_hidden {
            let blocked = self.blocked_filter.get_or_init(|| UserFilter::of(self.blocked()));
            let may_be_hidden = |user| blocked.may_have(user) || self.view.has_lately_left(user);
            return engagers
                .all()
                .any(|(user, _)| may_be_hidden(user) && !matches!(self.sees_actor(user), Ok(true)));
        }
        let leaving = self.view.leaving().iter().map(|(user, _)| *user);
        self.blocked().chain(leaving).any(|user| engagers.has(user))
    }

    /// Those across a block, as far as they are known.
    fn blocked(&self) -> impl Iterator<Item = UserId> {
        let lists = self
            .relations()
            .into_iter()
            .flat_map(|relations| [relations.of(EdgeKind::Block), relations.blockers().unwrap_or_default()]);
        lists.flatten().copied()
    }

    fn count_visible(&self, item: &Item, extent: Extent, engagers: &Engagers) -> Attempt<Tallies> {
        let mut counts: Vec<(&str, i64)> = Vec::new();
        for (user, kind) in engagers.all() {
            let is_visible = i64::from(self.sees_engagement(item, extent, user)?);
            match counts.iter_mut().find(|(counted, _)| *counted == kind) {
                Some((_, count)) => *count += is_visible,
                None => counts.push((kind, is_visible)),
            }
        }
        let mut tallies = Tallies::default();
        counts.into_iter().for_each(|(kind, count)| tallies.add(kind, count));
        Ok(tallies)
    }

    fn count_less_hidden(&self, item: &Item, engagement: &Engagement) -> Attempt<Option<Tallies>> {
        let blocked = self.user().filter(|_| self.blocked_users() != Some(0)).map(Among::Blocked);
        let erased = (!self.view.leaving().is_empty()).then_some(Among::Leaving);
        let parts = try_all(
            blocked
                .into_iter()
                .chain(erased)
                .map(|among| Ok((among, self.counts_among(item, engagement, among)?))),
        )?;
        // Each part must be taken from a whole that it is true of.
        let suits_item = |(among, part): &&(Among, &CountsAmong)| {
            part.everyone == engagement.tallies && !engagement.changed_after(part.read_at)
                || engagement.changed_after(part.read_at)
                    && self.is_untouched(item, engagement, *among, part.read_at)
        };
        let whole = parts.iter().find(|part| !suits_item(part)).map(|(_, part)| &part.everyone);
        if whole.is_none() && parts.iter().all(|(_, part)| part.these == Tallies::default()) {
            return Ok(None);
        }
        let mut counts = whole.unwrap_or(&engagement.tallies).clone();
        parts.iter().for_each(|(_, part)| counts.subtract(&part.these));
        Ok(Some(counts))
    }

    fn counts_among(&self, item: &Item, engagement: &Engagement, among: Among) -> Attempt<&CountsAmong> {
        let users_changed = match among {
            Among::Circle(viewer) => self.view.get::<Friends>(&viewer)?.read_at,
            Among::Blocked(_) => self.relations().map_or(Position(0), |relations| relations.changed),
            Among::One(_) | Among::Leaving => Position(0),
        };
        self.view.get_if(&(item.key.position, among), |counts: &CountsAmong| {
            counts.read_at >= users_changed && self.is_untouched(item, engagement, among, counts.read_at)
        })
    }

    /// Whether none of these users has acted on the post, or begun to leave, since a position.
    fn is_untouched(&self, item: &Item, engagement: &Engagement, among: Among, since: Position) -> bool {
        // Where it would take a load to know, it is as cheap to count again.
        let is_among = |user: UserId, may_be_leaving: bool| match among {
            Among::One(one) => user == one,
            Among::Circle(_) => self.is_in_circle(item, user).unwrap_or(true),
            Among::Blocked(_) => self.is_blocked(user).unwrap_or(true),
            Among::Leaving => may_be_leaving,
        };
        // One who is leaving adds nothing.
        engagement.after(since).is_some_and(|mut acts| !acts.any(|act| is_among(act.user, !act.added)))
            && !self.view.leaving().iter().any(|(user, left_at)| *left_at > since && is_among(*user, true))
    }
}
