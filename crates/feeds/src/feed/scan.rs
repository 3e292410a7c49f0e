//! One stretch of a walk: merge, filter, and refill until the page is full or the budget is spent.

use fanline_model::{
    EdgeKind, Key, Position, PushBudget, Result, Source, Strategy, Time, UserId, limits::SCAN_BUDGET,
};
use serde::{Deserialize, Serialize};

use super::{
    Feeds,
    coverage::Coverage,
    filter::{Filters, LeftOut, why_left_out},
    merge::{Range, merge},
    sources::{Outboxes, Scope, Sources},
    viewer::{Reader, Viewer, listed, prefetch_own_acts},
};
use crate::node::{Attempt, Item, Reading, View};

/// The most candidates taken in one attempt, which bounds both the lock's hold and the posts in memory.
const MOST_AT_ONCE: usize = 256;
/// A repeat has no text and is quick to judge, so this many count as one candidate. A page then gets past a post that
/// everyone whom the reader follows has reposted.
const REPEATS_LIKE_ONE: usize = 6;

/// Where a walk stands: all that a cursor holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Walk {
    /// No later post is part of the walk.
    pub head: Position,
    pub since: Option<Position>,
    pub below: Key,
    /// Candidates passed so far, which says how much of the inbox to read.
    #[serde(with = "postcard::fixint::le")]
    pub depth: u32,
}

impl Walk {
    pub fn begin(head: Position, since: Option<Position>) -> Walk {
        Walk { head, since, below: Key::MAX, depth: 0 }
    }
}

pub struct Scan<'a> {
    /// `None` for the key.
    pub viewer: Option<Reader<'a>>,
    pub scope: Scope,
    /// Authors whose posts outside groups are passed over. Sorted.
    pub without: &'a [UserId],
    /// The scan ends below this key, as if the feed did.
    pub floor: Key,
    pub filters: &'a Filters,
    pub walk: Walk,
    pub limit: usize,
}

pub struct Scanned {
    /// `None` only at the true end.
    pub next: Option<Walk>,
    /// The candidates that filters left out.
    pub rejected: usize,
}

/// Takes the items of a scan, in order. An attempt that lacked something is rewound and made again.
pub trait Sink: Send {
    fn push(&mut self, viewer: &Viewer, item: &Item) -> Attempt<()>;
    fn checkpoint(&self) -> usize;
    fn rewind(&mut self, checkpoint: usize);

    /// Ends the page before it has its number of items.
    fn is_full(&self) -> bool {
        false
    }

    /// Reads the parts of an item that `push` will, for [`View::warm`].
    fn touch(&self, item: &Item) -> u8 {
        item.touch_json()
    }
}

#[derive(Clone, Copy)]
struct Progress {
    walk: Walk,
    taken: usize,
    rejected: usize,
    repeats: usize,
    inbox_counts: bool,
    inbox_served: bool,
    end: Option<End>,
}

impl Progress {
    fn budget_spent(&self) -> usize {
        self.rejected + self.repeats / REPEATS_LIKE_ONE
    }
}

pub(super) enum Verdict<'v> {
    Passes(&'v Item),
    Repeat,
    Rejected,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    OfPage,
    OfFeed,
}

impl Feeds {
    pub async fn scan(
        &self,
        reading: &mut Reading<'_>,
        scan: Scan<'_>,
        sink: &mut impl Sink,
    ) -> Result<Scanned> {
        let reader = scan
            .viewer
            .map(|reader| reader.user)
            .filter(|reader| scan.is_whole_home() && *reader != UserId::STRANGER);
        let mut progress = Progress {
            walk: scan.walk,
            taken: 0,
            rejected: 0,
            repeats: 0,
            inbox_counts: false,
            inbox_served: false,
            end: None,
        };
        let is_within_inbox = scan.walk.since.is_none() && (scan.walk.depth as usize) < self.inbox_size;
        let inbox = match reader.filter(|_| is_within_inbox && self.strategy != Strategy::Pull) {
            Some(_)
                if self.strategy == Strategy::Hybrid
                    && self.inboxes.is_remote()
                    && scan.is_cheaper_pulled(reading, &mut progress, sink).await? =>
            {
                Inbox::NotTried
            }
            Some(reader) => self.read_inbox(reader, &scan).await?,
            None => Inbox::NotTried,
        };
        let coverage = if let Inbox::Found(coverage) = &inbox { Some(coverage) } else { None };

        let budget = (!matches!(inbox, Inbox::NotTried)).then_some(&self.node.push_gate.budget);

        while progress.end.is_none() && progress.budget_spent() < SCAN_BUDGET {
            let checkpoint = sink.checkpoint();
            let attempt = |view: &View| {
                scan.advance(view, coverage, budget, progress, sink).inspect_err(|_| sink.rewind(checkpoint))
            };
            progress = reading.resolve(attempt).await?;
            reading.drop_posts();
        }

        if scan.is_whole_home() {
            self.metrics.count_read(progress.inbox_served);
        }
        if let Some(reader) = reader.filter(|_| !matches!(inbox, Inbox::NotTried) && !progress.inbox_counts) {
            self.build_queue.request(reader);
        }
        let next = (progress.end != Some(End::OfFeed)).then_some(progress.walk);
        Ok(Scanned { next, rejected: progress.budget_spent() })
    }

    async fn read_inbox(&self, reader: UserId, scan: &Scan<'_>) -> Result<Inbox> {
        let entries = scan.walk.depth as usize + scan.limit + scan.limit / 2 + 2;
        Ok(match self.inboxes.read(reader, entries).await {
            Ok(Some(slice)) => {
                // The head and the follow list must be no older than what delivery relied on.
                self.node.reach(slice.watermark.seen.position).await?;
                Inbox::Found(Coverage::of(slice))
            }
            Ok(None) => Inbox::Absent,
            Err(_) => Inbox::NotTried,
        })
    }
}

enum Inbox {
    NotTried,
    Absent,
    Found(Coverage),
}

impl<'a> Scan<'a> {
    pub fn new(
        viewer: Option<Reader<'a>>,
        scope: Scope,
        filters: &'a Filters,
        walk: Walk,
        limit: usize,
    ) -> Scan<'a> {
        Scan { viewer, scope, without: &[], floor: Key::MIN, filters, walk, limit }
    }

    fn is_whole_home(&self) -> bool {
        self.scope == Scope::Home && self.without.is_empty()
    }

    /// A muted author's posts would be loaded only to be left out, and the page would need a second round.
    pub(super) fn outboxes<'v>(
        &self,
        viewer: &Viewer<'_, 'v>,
        sources: &Sources<'v>,
    ) -> Attempt<Outboxes<'v>> {
        let mutes = viewer.relations().filter(|_| self.scope.is_mixed());
        let muted = mutes.map_or(&[][..], |relations| relations.of(EdgeKind::Mute));
        Ok(Outboxes { muted, ..sources.outboxes(viewer, self.without)? })
    }

    /// What to merge next below a key.
    pub(super) fn range(&self, below: Key, count: usize) -> Range {
        let Walk { head, since, .. } = self.walk;
        let (after, before) = match (self.scope, since) {
            // Bookmarks are in order of commit already, with positions for times.
            (Scope::Bookmarks, _) => (since.map(Position::time), Some(Time(head.0 + 1))),
            (_, Some(_)) => return Range { since, floor: Key::MIN, below, count },
            (_, None) => (self.filters.after, self.filters.before),
        };
        let first_at = |created_at| Key { created_at, ..Key::MIN };
        let floor = after.map_or(self.floor, |after| self.floor.max(first_at(Time(after.0 + 1))));
        Range { since: None, floor, below: before.map_or(below, |before| below.min(first_at(before))), count }
    }

    /// A pull from warm caches costs less than a round trip, and one that warms them soon pays for itself. If
    /// nothing is lacking, this also does the first stretch.
    async fn is_cheaper_pulled(
        &self,
        reading: &mut Reading<'_>,
        progress: &mut Progress,
        sink: &mut impl Sink,
    ) -> Result<bool> {
        let checkpoint = sink.checkpoint();
        if let Some(advanced) = reading.probe(|view| self.advance(view, None, None, *progress, sink))? {
            *progress = advanced;
            return Ok(true);
        }
        sink.rewind(checkpoint);
        let range = self.range(self.walk.below, self.limit + 1);
        let choose = |view: &View| match Viewer::new(view, self.viewer) {
            // Not evicted, so new to this node: other nodes may be as cold, and an inbox will serve them all.
            Err(_) if view.has_room_for_readers() => Ok(false),
            viewer => {
                let viewer = viewer?;
                let outboxes = self.outboxes(&viewer, &Sources::home(&viewer))?;
                Ok(view.has_room_for_outboxes() || merge(view, &outboxes, None, range).is_ok())
            }
        };
        reading.resolve(choose).await
    }

    /// `budget` is told whose posts were met.
    fn advance(
        &self,
        view: &View,
        inbox: Option<&Coverage>,
        budget: Option<&PushBudget>,
        mut progress: Progress,
        sink: &mut impl Sink,
    ) -> Attempt<Progress> {
        let viewer = Viewer::new(view, self.viewer)?;
        let sources = self.scope.sources(&viewer)?;
        let outboxes = self.outboxes(&viewer, &sources)?;
        let follows_changed = viewer.relations().map_or(Position::MAX, |it| it.follows_changed);
        let inbox = inbox.filter(|it| view.has_current_viewer() && it.counts(view.recent(), follows_changed));
        progress.inbox_counts = inbox.is_some();

        // One more than the page, to learn whether it is the last; and more still where filters are biting.
        let count = (self.limit + 1 - progress.taken + progress.rejected).min(MOST_AT_ONCE)
            + progress.repeats.min(MOST_AT_ONCE * (REPEATS_LIKE_ONE - 1));
        let candidates = merge(view, &outboxes, inbox, self.range(progress.walk.below, count))?;
        progress.end = (candidates.len() < count).then_some(End::OfFeed);

        view.warm(candidates.iter().map(|candidate| candidate.key.position), |item| sink.touch(item));
        let mut missing = None;
        for candidate in &candidates {
            let is_full = progress.taken == self.limit || sink.is_full();
            let verdict =
                self.judge(&viewer, &sources, candidate.key, Some(candidate.source)).and_then(|verdict| {
                    match verdict {
                        Verdict::Passes(item) if !is_full => sink.push(&viewer, item).map(|()| verdict),
                        _ => Ok(verdict),
                    }
                });
            match verdict.map_err(|lack| missing = Some(lack)) {
                Ok(Verdict::Rejected) => progress.rejected += 1,
                Ok(Verdict::Repeat) => progress.repeats += 1,
                // Going on as if it were like those before finds the rest of what the same load should fetch.
                Err(()) if progress.repeats > self.limit => {}
                _ if is_full => {
                    progress.end = Some(End::OfPage);
                    break;
                }
                _ => {
                    progress.taken += 1;
                    progress.inbox_served |= candidate.from_inbox;
                }
            }
            progress.walk.below = candidate.key;
            progress.walk.depth = progress.walk.depth.saturating_add(1);
        }
        if let Some(missing) = missing {
            viewer.user().into_iter().for_each(|user| prefetch_own_acts(view, user));
            return Err(missing);
        }
        for candidate in &candidates {
            if let (Some(budget), Source::Author(author)) = (budget, candidate.source) {
                budget.count_showing(author);
            }
        }
        Ok(progress)
    }

    /// `source` is the one that gave the key, if that is known.
    pub(super) fn judge<'v>(
        &self,
        viewer: &Viewer<'_, 'v>,
        sources: &Sources,
        key: Key,
        source: Option<Source>,
    ) -> Attempt<Verdict<'v>> {
        let Walk { head, since, .. } = self.walk;
        let item = if key.position <= head { viewer.item(key.position)? } else { None };
        // An inbox may still have the place that a post had before it was given another time.
        let Some(item) =
            item.filter(|item| item.key == key || since.is_some() || self.scope == Scope::Bookmarks)
        else {
            return Ok(Verdict::Rejected);
        };
        let is_held = match (source, item.group()) {
            (Some(Source::Author(_)), None) if sources.exclusive.is_empty() => true,
            (_, None) if listed(self.without, item.author) => false,
            _ => sources.hold(viewer, item)?,
        };
        if !is_held || !self.filters.pass(viewer, item)? {
            return Ok(Verdict::Rejected);
        }
        let left_out = if self.scope.is_mixed() { why_left_out(viewer, sources, item, head)? } else { None };
        Ok(match left_out {
            None => Verdict::Passes(item),
            Some(LeftOut::Repeat) => Verdict::Repeat,
            Some(_) => Verdict::Rejected,
        })
    }
}
