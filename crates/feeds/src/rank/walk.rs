//! One page of a ranked walk: show what is left of the window, and rank more when a part of it runs out.

use fanline_model::{Code, Id, Position, Result};
use tokio::sync::OnceCell;

use super::{
    PERSONAL, RankedFeed, Ranker, Ranking, TOP,
    blend::{Blend, Part},
    cursor::{Cursor, Snapshot, walk_expired},
    features::Feature,
    overlap::{Overlap, fingerprint},
    reason::Reason,
    show::{Progress, Stop},
    signals::Signals,
    window::Window,
};
use crate::{
    feed::{
        Feeds,
        page::{Feed, PageRequest, PageWriter, check_since, cursor_json},
        scan::{Scan, Sink, Walk},
        sources::{Scope, Sources},
        viewer::{Reader, Viewer},
    },
    node::{Reading, View},
};

pub struct RankedWalk<'a> {
    pub ranker: &'a Ranker,
    pub feeds: &'a Feeds,
    pub ranking: &'a Ranking,
    pub ranked_feed: RankedFeed<'a>,
    /// For `discover` and `for-you`, the home feed, whose heads they share.
    pub feed: Feed<'a>,
    pub reader: &'a Id,
    pub blend: Blend,
    pub reasons: Option<Vec<Reason>>,
    pub explain: bool,
    pub request: PageRequest<'a>,
    /// Gathered at most once for a request.
    pub signals: OnceCell<Signals>,
}

/// The reader and the feed, once they have been looked up.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub reader: Reader<'a>,
    pub scope: Scope,
}

impl RankedWalk<'_> {
    pub async fn page(&self) -> Result<Vec<u8>> {
        let since =
            self.request.since.map(|head| self.feeds.open_head(self.feed, "since", head)).transpose()?;
        let cursor = self.request.cursor.map(|cursor| self.open(cursor)).transpose()?;
        let mut reading = self.feeds.node.reading().await?;
        // Taken before anything is loaded, so that all that is loaded is as new as it.
        let head = self.feeds.node.mark().position;
        let found = reading.resolve(|view| self.feed.find(view, self.looks_at_seen_marks())).await?;
        let (reader, scope) = found?;
        let found = Found { reader: reader.expect("a ranked feed has a viewer"), scope };
        match cursor {
            None => self.first_page(&mut reading, found, Walk::begin(head, since)).await,
            Some(Cursor::Outdated) => Err(walk_expired()),
            Some(Cursor::Chronological(walk)) => {
                check_since(since, walk.since)?;
                self.chronological_page(&mut reading, found, walk).await
            }
            Some(Cursor::Ranked { snapshot, used, trail, place }) => {
                let window = snapshot.load(self.feeds).await?;
                check_since(since, window.since)?;
                let stored = matches!(snapshot, Snapshot::Stored(_)).then_some(snapshot);
                let progress =
                    Progress { used, trail, place, has_store: stored.is_some(), ..Progress::default() };
                self.ranked_page(&mut reading, found, window, stored, progress).await
            }
        }
    }

    /// Whether this is `discover` or `for-you`.
    pub fn recommends(&self) -> bool {
        !matches!(self.ranked_feed, RankedFeed::Of(_))
    }

    /// The `reason` that an item shows, in a feed whose items have one.
    pub fn label(&self, reason: Reason) -> Option<&str> {
        self.recommends().then(|| self.ranker.reason_names.of(reason))
    }

    fn looks_at_seen_marks(&self) -> bool {
        self.recommends()
            || self.explain
            || self.request.filters.unseen
            || self.ranking.uses(|feature| *feature == Feature::IsSeen)
    }

    async fn first_page(&self, reading: &mut Reading<'_>, found: Found<'_>, walk: Walk) -> Result<Vec<u8>> {
        let overlap = match self.ranked_feed {
            RankedFeed::ForYou { .. } => Some(Overlap::new(found.fingerprint(reading).await?)),
            _ => None,
        };
        let (mut window, mut progress) = (Window::empty(walk, overlap), Progress::default());
        if self.blend.has(Part::Followed) {
            self.refill(reading, found, &mut window, &mut progress, Part::Followed, None).await?;
        }
        // A chronological walk needs no scorer and no store, but it recommends nothing and drops nothing.
        let may_be_chronological = !self.recommends() && self.ranking.settings.keep_if.is_none();
        if window.scored || !may_be_chronological {
            match self.ranked_page(reading, found, window, None, progress).await {
                Err(error) if error.code == Code::Unavailable && may_be_chronological => {}
                outcome => return outcome,
            }
        }
        self.chronological_page(reading, found, walk).await
    }

    async fn ranked_page(
        &self,
        reading: &mut Reading<'_>,
        found: Found<'_>,
        mut window: Window,
        mut stored: Option<Snapshot>,
        mut progress: Progress,
    ) -> Result<Vec<u8>> {
        if self.explain {
            self.signals(reading, found, &window).await?;
            // What held an entry back is noted in the window.
            stored = None;
        }
        let (mut page, mut degraded) = (PageWriter::new(self.request.limit, self.request.expand), false);
        let has_more = loop {
            let (checkpoint, shown_before) = (page.checkpoint(), progress.shown);
            let attempt = |view: &View| {
                let viewer = Viewer::new(view, Some(found.reader))?;
                self.show(&viewer, found.scope, &window, progress.clone(), &mut page)
                    .inspect_err(|_| page.rewind(checkpoint))
            };
            let stop;
            (progress, stop) = reading.resolve(attempt).await?;
            for (index, rule) in std::mem::take(&mut progress.held) {
                window.entries[index].record.iter_mut().for_each(|record| record.held_by = Some(rule));
            }
            degraded |= window.degraded && (progress.shown > shown_before || stored.is_none());
            let (part, barred) = match stop {
                Stop::PageFull => break true,
                Stop::NothingToShow => break self.blend.parts_for(0).any(|part| !window.is_at_end(part)),
                Stop::Empty(part) => (part, None),
                Stop::OnlyMoreOf(part, author) => (part, Some(author)),
            };
            let is_full = progress.shown == self.request.limit || page.is_full();
            let surely_has_more = self.blend.has(Part::Followed) && window.followed.surely_has_more();
            if progress.of(part).is_spent() || is_full && surely_has_more {
                break true;
            }
            stored = None;
            self.refill(reading, found, &mut window, &mut progress, part, barred).await?;
        };
        let next = match stored {
            _ if !has_more => None,
            Some(snapshot) => Some(snapshot),
            None => {
                window.drop_used(&mut progress.used);
                Some(Snapshot::save(self.feeds, &mut window, self.ranking.settings.keep).await?)
            }
        };
        let Progress { used, trail, place, .. } = progress;
        let next = next.map(|snapshot| Cursor::Ranked { snapshot, used, trail, place });
        Ok(self.finish(page, next, window.head, degraded))
    }

    async fn chronological_page(
        &self,
        reading: &mut Reading<'_>,
        found: Found<'_>,
        walk: Walk,
    ) -> Result<Vec<u8>> {
        let PageRequest { limit, ref filters, .. } = self.request;
        let mut page = PageWriter::new(limit, self.request.expand);
        let scan = Scan::new(Some(found.reader), found.scope, filters, walk, limit);
        let scanned = self.feeds.scan(reading, scan, &mut page).await?;
        Ok(self.finish(page, scanned.next.map(Cursor::Chronological), walk.head, true))
    }

    fn finish(&self, page: PageWriter, next: Option<Cursor>, head: Position, degraded: bool) -> Vec<u8> {
        self.feeds.metrics.count_ranked_page(degraded);
        let next = next.map(|cursor| self.feeds.signer.sign(&self.binding(&self.ranking.name), &cursor));
        let head = cursor_json(Some(self.feeds.head(self.feed, head)));
        page.finish([("next", cursor_json(next)), ("head", head), ("degraded", degraded.to_string())])
    }

    fn open(&self, cursor: &str) -> Result<Cursor> {
        let open = |ranking| self.feeds.signer.open(&self.binding(ranking), "cursor", cursor);
        // A walk of `discover` that names no ranking was by `top` when such a cursor was made.
        let is_outdated = || self.ranking.name == PERSONAL && matches!(open(TOP), Ok(Cursor::Outdated));
        open(&self.ranking.name).map_err(|error| if is_outdated() { walk_expired() } else { error })
    }

    fn binding<'b>(&'b self, ranking: &'b str) -> Vec<&'b str> {
        let mut binding = match self.ranked_feed {
            RankedFeed::Of(Feed::Home { reader }) => vec!["ranked", "home", reader],
            RankedFeed::Of(feed) => feed.binding("ranked").to_vec(),
            RankedFeed::Discover { reader } => vec!["ranked", "discover", reader],
            RankedFeed::ForYou { reader, .. } => vec!["ranked", "for-you", reader],
        };
        binding.push(ranking);
        binding.extend(self.explain.then_some("explained"));
        binding
    }
}

impl Found<'_> {
    pub async fn fingerprint(self, reading: &mut Reading<'_>) -> Result<u64> {
        reading.resolve(|view| Ok(fingerprint(&Sources::home(&Viewer::new(view, Some(self.reader))?)))).await
    }
}
