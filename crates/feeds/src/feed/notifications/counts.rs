//! The badge: the list's own rules, stopped at 100.

use std::sync::Arc;

use fanline_model::{Id, Position, Result, Subject, UserId};
use fanline_store::tables::NotificationRow;
use quick_cache::{Weighter, sync::Cache};
use serde::Serialize;
use utoipa::ToSchema;

use super::rules::Rules;
use crate::{
    feed::{Feeds, viewer::Viewer},
    node::{Attempt, Reading, Stretch, Trace, View, try_all},
    options::CACHE_SHARE,
};

const MOST_COUNTED: usize = 100;
/// Their part of the caches' budget, in thousandths.
const BADGE_SHARE: u64 = 15;

/// Each is up to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = NotificationCounts)]
pub struct Counts {
    unseen: usize,
    unread: usize,
}

/// Counts, with all that they were made from.
pub struct Badge {
    pub counts: Counts,
    /// While none of these is revised, and the user is not notified, the counts hold.
    pub subjects: Vec<Subject>,
    has_clock: bool,
    /// The lowest place that was looked at. They hold only until that expires.
    lowest: Position,
    /// The node's generation and head when the counting began.
    as_of: Option<(u64, Position)>,
}

/// The latest badge of each user.
pub struct Badges(Cache<UserId, Arc<Badge>, ByBytes>);

#[derive(Clone)]
struct ByBytes;

impl Weighter<UserId, Arc<Badge>> for ByBytes {
    fn weight(&self, _: &UserId, badge: &Arc<Badge>) -> u64 {
        (192 + size_of_val(&*badge.subjects)) as u64
    }
}

impl Badges {
    pub fn new(memory: u64) -> Badges {
        let bytes = memory / 100 * CACHE_SHARE / 1000 * BADGE_SHARE;
        Badges(Cache::with_weighter(bytes as usize / 1024, bytes, ByBytes))
    }
}

impl Badge {
    fn holds(&self, rules: &Rules) -> bool {
        let view = rules.viewer.view;
        self.as_of.is_some_and(|(generation, head)| {
            generation == view.generation()
                && rules.recipient.read_at <= head
                && !self.has_clock
                && self.lowest > rules.expired_to
                && view.leaving().iter().all(|(_, at)| *at <= head)
                && !self.subjects.iter().any(|subject| view.was_revised(*subject, head))
        })
    }
}

enum Step {
    Known(Arc<Badge>),
    /// With the user, and the stretch to count next.
    Counted(UserId, Option<Stretch>),
}

impl Feeds {
    pub async fn badge(
        &self,
        reading: &mut Reading<'_>,
        name: &Id,
        kinds: Option<&[String]>,
    ) -> Result<Arc<Badge>> {
        let mut badge = Badge {
            counts: Counts::default(),
            subjects: Vec::new(),
            has_clock: false,
            lowest: Position::MAX,
            as_of: None,
        };
        let mut next = None;
        // One stretch at a time, so that passing over many that are hidden does not hold the node's lock.
        let user = loop {
            let count = |view: &View| {
                badge.as_of.get_or_insert((view.generation(), view.head()));
                let viewer = Viewer::named(view, Some(name))?;
                let stretch = next.unwrap_or(Stretch::first(viewer.user().expect("it is named"), None));
                let rules = self.rules(&viewer, kinds, Some(stretch))?;
                if next.is_none()
                    && kinds.is_none()
                    && let Some(known) = self.badges.0.get(&rules.user).filter(|known| known.holds(&rules))
                {
                    return Ok(Step::Known(known));
                }
                let trace = Trace::default();
                let view = view.tracing(&trace);
                let viewer = Viewer::new(&view, viewer.reader())?;
                let next = count_stretch(&self.rules(&viewer, kinds, None)?, stretch, &mut badge)?;
                badge.subjects.extend(trace.subjects.take());
                badge.has_clock |= trace.has_clock.get();
                Ok(Step::Counted(rules.user, next))
            };
            match reading.resolve(count).await? {
                Step::Known(known) => return Ok(known),
                Step::Counted(user, None) => break user,
                Step::Counted(_, stretch) => next = stretch,
            }
            reading.drop_posts();
        };
        badge.subjects.push(Subject::reader(user));
        badge.subjects.sort_unstable();
        badge.subjects.dedup();
        badge.subjects.shrink_to_fit();
        let badge = Arc::new(badge);
        if kinds.is_none() {
            self.badges.0.insert(user, badge.clone());
        }
        Ok(badge)
    }
}

/// Gives the next stretch, if that could add to the counts. A failure leaves them as they were.
fn count_stretch(rules: &Rules, stretch: Stretch, badge: &mut Badge) -> Attempt<Option<Stretch>> {
    let (found, mut counts) = (rules.notifications(stretch)?, badge.counts);
    let mut rows = &found.rows[..];
    while rows.first().is_some_and(|row| counts.can_grow(rules, row.place)) {
        let (now, later) = rows.split_at(rows.len().min(MOST_COUNTED));
        let due = now
            .iter()
            .filter(|row| row.place > rules.expired_to && counts.could_count(rules.marks(row, row.place)));
        badge.lowest = due.clone().map(|row| row.place).fold(badge.lowest, Position::min);
        try_all(due.map(|row| marks(rules, row)))?.into_iter().flatten().for_each(|marks| counts.add(marks));
        rows = later;
    }
    badge.counts = counts;
    Ok(stretch.after(found).filter(|next| counts.can_grow(rules, next.below)))
}

impl Counts {
    /// Whether any notification from this place down could add to them.
    fn can_grow(self, rules: &Rules, place: Position) -> bool {
        place > rules.expired_to
            && self.could_count((place <= rules.recipient.seen_to, place <= rules.recipient.read_to))
    }

    fn could_count(self, (is_seen, is_read): (bool, bool)) -> bool {
        !is_seen && self.unseen < MOST_COUNTED || !is_read && self.unread < MOST_COUNTED
    }

    pub(crate) fn add(&mut self, (is_seen, is_read): (bool, bool)) {
        self.unseen = MOST_COUNTED.min(self.unseen + usize::from(!is_seen));
        self.unread = MOST_COUNTED.min(self.unread + usize::from(!is_read));
    }
}

/// `None` if the list leaves it out.
fn marks<'v>(rules: &Rules<'_, 'v>, row: &'v NotificationRow) -> Attempt<Option<(bool, bool)>> {
    let latest = rules.open(row)?.map_or(Ok(None), |open| rules.latest(open))?;
    Ok(latest.map(|act| rules.marks(row, act.row.position)))
}
