//! Fills a page from a window: each place goes to a part, then to that part's best entry, which is judged as it is now.

use std::collections::BTreeMap;

use fanline_model::{Position, Time, UserId, limits::SCAN_BUDGET};

use super::{
    blend::Part,
    diversity::{Rule, Selector, Trail},
    explain,
    features::Subject,
    sources::judge::{is_recommendable, wants_less_of},
    walk::RankedWalk,
    window::{Entry, Used, Window, write_ranked_item},
};
use crate::{
    feed::{filter::belongs, page::PageWriter, scan::Sink, sources::Scope, viewer::Viewer},
    node::{Attempt, Item},
};

/// With this many recommendations waiting, no more are sought to break one author's run.
const ENOUGH_WAITING: usize = 64;

#[derive(Clone, Default)]
pub struct Progress {
    pub used: Used,
    pub trail: Trail,
    /// The items shown in the whole walk.
    pub place: u32,
    /// Those shown on this page.
    pub shown: usize,
    /// Whether the walk's last window was stored, and not carried in its cursor.
    pub has_store: bool,
    /// In a walk that is explained, the entries that a rule has just let others pass.
    pub held: BTreeMap<usize, Rule>,
    pub efforts: [Effort; 2],
}

/// What one request has done for one part.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// Candidates that were looked at in vain.
    pub rejected: usize,
    /// An author whose run recall could not break.
    pub unavoidable: Option<UserId>,
}

pub enum Stop {
    /// The page is full, and the window has more to show.
    PageFull,
    /// Each part is at its end, or has spent this request's budget.
    NothingToShow,
    Empty(Part),
    /// The part has only a third item in a row by this author, and others may lie beyond the window.
    OnlyMoreOf(Part, UserId),
}

impl Progress {
    pub fn of(&mut self, part: Part) -> &mut Effort {
        &mut self.efforts[part as usize]
    }
}

impl Effort {
    pub fn is_spent(&self) -> bool {
        self.rejected >= SCAN_BUDGET
    }
}

impl RankedWalk<'_> {
    pub fn show(
        &self,
        viewer: &Viewer,
        scope: Scope,
        window: &Window,
        mut progress: Progress,
        page: &mut PageWriter,
    ) -> Attempt<(Progress, Stop)> {
        let (mut selectors, mut missing) = ([(); 2].map(|()| Selector::new(&self.ranking.settings)), None);
        let stop = loop {
            let is_full = progress.shown == self.request.limit || page.is_full();
            let index = match self.choose(window, &progress, &mut selectors, is_full) {
                Ok(index) => index,
                Err(stop) => break stop,
            };
            let (entry, part) = (&window.entries[index], window.entries[index].part());
            let item = self.judge(viewer, scope, window.head, entry);
            let must_wait = must_wait(window, &progress, entry, item.as_ref().ok().copied().flatten());
            let shows = item.and_then(|item| match item {
                Some(item) if !is_full && !must_wait => {
                    let out = page.next_item();
                    write_ranked_item(out, viewer, item, self.label(entry.reason), self.request.expand)?;
                    if self.explain {
                        let moved_by = note_passing(window, index, &selectors[part as usize], &mut progress);
                        self.write_explanation(out, viewer, item, entry, moved_by)?;
                    }
                    Ok(true)
                }
                item => Ok(item.is_some()),
            });
            // Going on as if it had passed finds the rest of what the same load should fetch.
            match shows.map_err(|lack| missing = Some(lack)) {
                Ok(false) => progress.of(part).rejected += 1,
                _ if is_full => break Stop::PageFull,
                _ if must_wait => break Stop::OnlyMoreOf(part, entry.author),
                _ => {
                    (progress.shown, progress.place) = (progress.shown + 1, progress.place.wrapping_add(1));
                    progress.trail.push(entry);
                }
            }
            progress.used.insert(index);
        };
        missing.map_or(Ok((progress, stop)), Err)
    }

    /// The index of the entry for the next place. For a page that is full, any that is left.
    fn choose(
        &self,
        window: &Window,
        progress: &Progress,
        selectors: &mut [Selector; 2],
        is_full: bool,
    ) -> Result<usize, Stop> {
        for part in self.blend.parts_for(progress.place) {
            let mut unused = window.unused(part, &progress.used);
            let pick = match window.scored && !is_full {
                true => selectors[part as usize].pick(&progress.trail, unused),
                false => unused.next(),
            };
            let is_spent = progress.efforts[part as usize].is_spent();
            match pick {
                // Recall has found nobody to break this author's run yet, so the other part goes on alone.
                Some((_, entry)) if is_spent && must_wait(window, progress, entry, None) => {}
                Some((index, _)) => return Ok(index),
                None if window.is_at_end(part) || is_spent => {}
                None => return Err(Stop::Empty(part)),
            }
        }
        Err(Stop::NothingToShow)
    }

    /// The post, if it belongs in the feed now, whatever held when it was ranked.
    fn judge<'v>(
        &self,
        viewer: &Viewer<'_, 'v>,
        scope: Scope,
        head: Position,
        entry: &Entry,
    ) -> Attempt<Option<&'v Item>> {
        let Some(item) = viewer.item(entry.position(head))? else { return Ok(None) };
        let is_wanted = match entry.part() {
            Part::Recommended => is_recommendable(viewer, item)?,
            Part::Followed if self.recommends() && wants_less_of(viewer, item)? => false,
            Part::Followed => belongs(viewer, &scope.sources(viewer)?, item, head)?,
        };
        Ok((is_wanted && self.request.filters.pass(viewer, item)?).then_some(item))
    }

    fn write_explanation(
        &self,
        out: &mut Vec<u8>,
        viewer: &Viewer,
        item: &Item,
        entry: &Entry,
        moved_by: Option<Rule>,
    ) -> Attempt<()> {
        let record = entry.record.expect("a cursor is bound to whether its walk is explained");
        let signals = self.signals.get().expect("they are gathered before an explained page");
        let reason = self.ranker.reason_names.of(entry.reason);
        let mut subject = Subject::new(viewer, item, reason, signals, Time::now())?;
        subject.offered_similarity = record.similarity;
        explain::write(out, self.ranking, &subject, record.score, moved_by.or(record.held_by))
    }
}

/// Whether the entry would be a third in a row, which further recall may avoid.
fn must_wait(window: &Window, progress: &Progress, entry: &Entry, item: Option<&Item>) -> bool {
    let (part, effort) = (entry.part(), progress.efforts[entry.part() as usize]);
    window.scored
        && progress.trail.barred() == Some(entry.author)
        && effort.unavoidable != Some(entry.author)
        && match part {
            // Recall can go past an author's own source, but not past their posts in a group.
            Part::Followed => {
                window.followed.may_have_others(entry.author)
                    && item.is_none_or(|item| item.group().is_none())
            }
            Part::Recommended => {
                !window.is_at_end(part)
                    && !effort.is_spent()
                    && window.unused(part, &progress.used).count() < ENOUGH_WAITING
            }
        }
}

/// Notes why each better entry is passed over for this one, and gives the rule that moves this one up or has held it back.
fn note_passing(window: &Window, index: usize, selector: &Selector, progress: &mut Progress) -> Option<Rule> {
    let better =
        window.unused(window.entries[index].part(), &progress.used).take_while(|(at, _)| *at < index);
    let passed: Vec<_> =
        better.filter_map(|(at, entry)| Some((at, selector.rule_against(&progress.trail, entry)?))).collect();
    progress.held.extend(passed.iter().copied());
    passed.first().map(|(_, rule)| *rule).or(progress.held.get(&index).copied())
}
