//! Ranks new candidates for one part, behind what is left of it in the window.

use fanline_model::{Position, Result, UserId, limits::SCAN_BUDGET};
use foldhash::HashSet;

use super::{
    RankedFeed,
    blend::Part,
    features::Feature,
    pool::{Candidate, Pool, Ranked},
    reason::Reason,
    settings::FEWEST_CANDIDATES,
    show::Progress,
    signals::Signals,
    sources::{Recall, discover::Order, search::Search},
    walk::{Found, RankedWalk},
    window::Window,
};
use crate::node::Reading;

/// How many recommendations a walk remembers, where its window is stored and where its cursor carries it. While that is
/// used up, it goes on by `recent` alone, which needs no memory.
const REMEMBERED_IN_A_STORE: usize = 2_000;
const REMEMBERED_IN_A_CURSOR: usize = 400;
/// Each asks every source, so a request ranks only so many windows of recommendations.
const WINDOWS_FOR_A_REQUEST: usize = 16;

impl RankedWalk<'_> {
    /// No new followed candidate is by `barred`, if that can be avoided.
    pub async fn refill(
        &self,
        reading: &mut Reading<'_>,
        found: Found<'_>,
        window: &mut Window,
        progress: &mut Progress,
        part: Part,
        barred: Option<UserId>,
    ) -> Result<()> {
        window.drop_used(&mut progress.used);
        let signals = self.signals(reading, found, window).await?;
        let recall = self.recall(found, window);
        let memory = if progress.has_store { REMEMBERED_IN_A_STORE } else { REMEMBERED_IN_A_CURSOR };
        let size = self.followed_size(window);
        let mut pool = Pool::new(self, signals, window, size + size / 4);
        let (rejected, is_whole) = match part {
            Part::Followed => (window.followed.recall(recall, reading, &mut pool, size, barred).await?, true),
            Part::Recommended => {
                let taken = recommended_so_far(window);
                let order = self.order(window, memory.saturating_sub(taken.len()));
                let search = Search { recall, signals, taken: &taken };
                let (discover, explored) = (&self.ranker.discover, &mut window.recommended);
                let (rejected, is_whole) =
                    discover.recall(search, order, explored, reading, &mut pool).await?;
                (rejected.max(SCAN_BUDGET / WINDOWS_FOR_A_REQUEST), is_whole)
            }
        };
        reading.release_posts();
        let Ranked { mut kept, scored, dropped } = pool.rank().await;
        let recalled = kept.len() + dropped.len();
        if window.overlap.is_some() {
            keep_parts_apart(window, part, &mut kept, found.fingerprint(reading).await?, memory);
        }
        if part == Part::Recommended {
            window.recommended.take(dropped);
        }
        window.entries.extend(kept.iter().map(|candidate| candidate.entry));
        (window.scored, window.degraded) = (scored, !(scored && is_whole && signals.is_whole));

        let effort = progress.of(part);
        effort.rejected += rejected + recalled - kept.len();
        let came_anyway = |barred: &UserId| kept.iter().any(|candidate| candidate.entry.author == *barred);
        effort.unavoidable = barred.filter(|barred| part == Part::Recommended || came_anyway(barred));
        Ok(())
    }

    pub async fn signals(
        &self,
        reading: &mut Reading<'_>,
        found: Found<'_>,
        window: &Window,
    ) -> Result<&Signals> {
        let gather = async || {
            if !(self.recommends() || self.explain || self.ranking.uses(Feature::is_learnt)) {
                return Ok(Signals::none());
            }
            reading.release_posts();
            let deadline = self.recommends().then_some(self.ranker.discover.deadline);
            Box::pin(Signals::gather(self.recall(found, window), &self.ranker.pulse, deadline)).await
        };
        self.signals.get_or_try_init(gather).await
    }

    fn recall<'r>(&'r self, Found { reader, scope }: Found<'r>, window: &Window) -> Recall<'r> {
        let (head, since) = (window.head, window.since);
        Recall {
            feeds: self.feeds,
            reader,
            scope,
            head,
            since,
            filters: &self.request.filters,
            sees_follows: self.request.sees_follows,
        }
    }

    fn followed_size(&self, window: &Window) -> usize {
        let size = (self.ranking.settings.candidates as f64 * self.blend.share(Part::Followed)) as usize;
        // What is left counts towards the size, so that the window still fits in a cursor.
        size.saturating_sub(window.posts(Part::Followed).count()).max(size / 4).max(FEWEST_CANDIDATES)
    }

    fn order(&self, window: &Window, room: usize) -> Order {
        let has_followed = self.blend.has(Part::Followed);
        let is_alone = window.is_at_end(Part::Followed) && window.posts(Part::Followed).next().is_none();
        let is_wanted = |reason: &Reason| match (*reason, self.ranked_feed) {
            // The reposts themselves are in the followed part.
            (Reason::REPOSTED_BY_FOLLOWING, RankedFeed::ForYou { .. }) if has_followed => false,
            _ => self.reasons.as_ref().is_none_or(|wanted| wanted.contains(reason)),
        };
        Order {
            reasons: self.ranker.discover.reasons().filter(is_wanted).collect(),
            scale: if is_alone { 1.0 } else { self.blend.share(Part::Recommended).max(0.25) },
            room,
        }
    }
}

/// Of the recommendations that recall could find again.
fn recommended_so_far(window: &Window) -> HashSet<Position> {
    window.recommended.taken().chain(window.posts(Part::Recommended)).collect()
}

/// Drops the new candidates that the other part may have had, and the recommendations that a followed repost shows.
fn keep_parts_apart(
    window: &mut Window,
    part: Part,
    new: &mut Vec<Candidate>,
    fingerprint: u64,
    memory: usize,
) {
    let (recommended, head) = (recommended_so_far(window), window.head);
    let Some(overlap) = &mut window.overlap else { return };
    overlap.note_sources(fingerprint);
    let overlapping = new.extract_if(.., |candidate| {
        let post = candidate.entry.position(head);
        let other_part_came_by = match part {
            Part::Followed => post >= window.recommended.below || recommended.contains(&post),
            Part::Recommended => window.followed.has_passed(candidate.sort_key),
        };
        other_part_came_by && overlap.may_repeat(part, post)
    });
    let overlapping: Vec<_> = overlapping.map(|candidate| candidate.entry.position(head)).collect();
    if part == Part::Recommended {
        // Or every window would find them again.
        window.recommended.take(overlapping);
    }
    new.iter().for_each(|candidate| overlap.note_post(part, candidate.entry.position(head)));

    let room = (memory / 2).saturating_sub(window.recommended.taken().count());
    let originals: Vec<_> = new.iter().filter_map(|candidate| candidate.reposted).take(room).collect();
    window
        .entries
        .retain(|entry| entry.part() == Part::Followed || !originals.contains(&entry.position(head)));
    window.recommended.take(originals);
}
