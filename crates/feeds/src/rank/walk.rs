//! One page of a ranked walk: show what is left of the window, and rank the next when that runs out.

use fanline_model::{Code, Id, Order, Position, Result, UserId, limits::SCAN_BUDGET};

use super::{
    Ranking,
    cursor::{Cursor, Snapshot},
    diversity::{Selector, Trail},
    features::Feature,
    pool::Pool,
    settings::FEWEST_CANDIDATES,
    sources::{
        Recall,
        discover::{Discover, is_discoverable},
        home::Frontier,
    },
    window::{Entry, Used, Window, write_ranked_item},
};
use crate::{
    feed::{
        Feeds,
        filter::belongs,
        page::{Feed, PageRequest, PageWriter, check_since, cursor_json},
        scan::{Scan, Sink, Walk},
        sources::Scope,
        viewer::{Reader, Viewer},
    },
    node::{Attempt, Item, Reading, View},
};

pub struct RankedWalk<'a> {
    pub feeds: &'a Feeds,
    pub ranking: &'a Ranking,
    /// For `discover`, the home feed, whose heads it shares.
    pub feed: Feed<'a>,
    pub discover: Option<&'a Discover>,
    pub reader: &'a Id,
    pub request: PageRequest<'a>,
}

/// The reader and the feed, once they have been looked up.
#[derive(Clone, Copy)]
struct Found<'a> {
    reader: Reader<'a>,
    scope: Scope,
}

#[derive(Clone, Default)]
struct Progress {
    used: Used,
    trail: Trail,
    shown: usize,
    /// Candidates that were looked at in vain, against the scan budget.
    rejected: usize,
    /// An author whose posts in groups came although they were barred, so that recall cannot get past them.
    unavoidable: Option<UserId>,
}

enum Stop {
    /// The page is full, and the window has more to show.
    PageFull,
    WindowEmpty,
    /// The window has only a third item in a row by this author, and others may lie beyond it.
    OnlyMoreOf(UserId),
}

impl RankedWalk<'_> {
    pub async fn page(&self) -> Result<Vec<u8>> {
        let since =
            self.request.since.map(|head| self.feeds.open_head(self.feed, "since", head)).transpose()?;
        let cursor = self.request.cursor.map(|it| self.feeds.signer.open(&self.binding(), "cursor", it));
        let cursor = cursor.transpose()?;
        let mut reading = self.feeds.node.reading().await?;
        let find = |view: &View| Ok((self.feed.find(view, self.looks_at_seen_marks())?, view.head()));
        let (found, head) = reading.resolve(find).await?;
        let (reader, scope) = found?;
        let found = Found { reader: reader.expect("a ranked feed has a viewer"), scope };
        match cursor {
            None => self.first_page(&mut reading, found, Walk::begin(head, since)).await,
            Some(Cursor::Chronological(walk)) => {
                check_since(since, walk.since)?;
                self.chronological_page(&mut reading, found, walk).await
            }
            Some(Cursor::Ranked { snapshot, used, trail }) => {
                let window = snapshot.load(self.feeds).await?;
                check_since(since, window.since)?;
                let progress = Progress { used, trail, ..Progress::default() };
                let stored = matches!(snapshot, Snapshot::Stored(_)).then_some(snapshot);
                self.ranked_page(&mut reading, found, window, stored, progress).await
            }
        }
    }

    fn looks_at_seen_marks(&self) -> bool {
        self.discover.is_some() || self.request.filters.unseen || self.ranking.scorer.uses(&Feature::IsSeen)
    }

    async fn first_page(&self, reading: &mut Reading<'_>, found: Found<'_>, walk: Walk) -> Result<Vec<u8>> {
        let frontier = if self.discover.is_some() { Frontier::default() } else { Frontier::at(walk) };
        let mut window = Window::empty(walk.head, walk.since, frontier);
        let rejected = self.refill(reading, found, &mut window, None).await?;
        if window.scored || self.discover.is_some() {
            match self
                .ranked_page(reading, found, window, None, Progress { rejected, ..Progress::default() })
                .await
            {
                // Its window could not be kept. A chronological walk needs none.
                Err(error) if error.code == Code::Unavailable && self.discover.is_none() => {}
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
        let (mut page, mut degraded) = (PageWriter::new(self.request.limit, self.request.expand), false);
        let has_more = loop {
            let (checkpoint, shown_before) = (page.checkpoint(), progress.shown);
            let attempt = |view: &View| {
                self.show(
                    &Viewer::new(view, Some(found.reader))?,
                    found.scope,
                    &window,
                    progress.clone(),
                    &mut page,
                )
                .inspect_err(|_| page.rewind(checkpoint))
            };
            let stop;
            (progress, stop) = reading.resolve(attempt).await?;
            degraded |= window.degraded && (progress.shown > shown_before || stored.is_none());
            let barred = match stop {
                Stop::PageFull => break true,
                Stop::WindowEmpty if window.frontier.is_at_end() => break false,
                Stop::WindowEmpty => None,
                Stop::OnlyMoreOf(author) => Some(author),
            };
            let is_full = progress.shown == self.request.limit || page.is_full();
            if progress.rejected >= SCAN_BUDGET || is_full && window.frontier.surely_has_more() {
                break true;
            }
            window.drop_used(&mut progress.used);
            stored = None;
            let kept = window.entries.len();
            progress.rejected += self.refill(reading, found, &mut window, barred).await?;
            progress.unavoidable =
                barred.filter(|barred| window.entries[kept..].iter().any(|entry| entry.author == *barred));
        };
        let next = match stored {
            _ if !has_more => None,
            Some(snapshot) => Some(snapshot),
            None => {
                window.drop_used(&mut progress.used);
                Some(Snapshot::save(self.feeds, &window, self.ranking.settings.keep).await?)
            }
        };
        let next =
            next.map(|snapshot| Cursor::Ranked { snapshot, used: progress.used, trail: progress.trail });
        Ok(self.finish(page, next, window.head, degraded))
    }

    /// Ranks new candidates behind what is left in the window. Says how many were looked at in vain.
    async fn refill(
        &self,
        reading: &mut Reading<'_>,
        found: Found<'_>,
        window: &mut Window,
        barred: Option<UserId>,
    ) -> Result<usize> {
        let (head, since, size) = (window.head, window.since, self.ranking.settings.candidates);
        // What is left counts towards the size, so that the window still fits in a cursor.
        let size = size.saturating_sub(window.entries.len()).max(size / 4).max(FEWEST_CANDIDATES);
        let recall = Recall {
            feeds: self.feeds,
            reader: found.reader,
            scope: found.scope,
            head,
            since,
            filters: &self.request.filters,
        };
        let order = if since.is_some() { Order::Committed } else { Order::Created };
        let mut pool = Pool::new(&self.ranking.scorer, head, order, size + size / 4);
        let (rejected, is_whole) = match self.discover {
            Some(discover) => (0, discover.recall(recall, reading, &mut pool).await?),
            None => (window.frontier.recall(recall, reading, &mut pool, size, barred).await?, true),
        };
        reading.release_posts();
        let ranked = pool.rank(self.reader).await;
        window.entries.extend(ranked.entries);
        (window.scored, window.degraded) = (ranked.scored, !(ranked.scored && is_whole));
        Ok(rejected + ranked.dropped)
    }

    fn show(
        &self,
        viewer: &Viewer,
        scope: Scope,
        window: &Window,
        mut progress: Progress,
        page: &mut PageWriter,
    ) -> Attempt<(Progress, Stop)> {
        let (mut selector, mut missing) = (Selector::new(&self.ranking.settings), None);
        let stop = loop {
            let is_full = progress.shown == self.request.limit || page.is_full();
            let pick = match window.scored && !is_full {
                true => selector.pick(&progress.trail, window.unused(&progress.used)),
                false => window.unused(&progress.used).next(),
            };
            let Some((index, &entry)) = pick else { break Stop::WindowEmpty };
            let item = self.judge(viewer, scope, window.head, &entry);
            // Recall can go past an author's own source, but not past their posts in a group.
            let must_wait = window.scored
                && progress.trail.barred() == Some(entry.author)
                && window.frontier.may_have_others(entry.author)
                && progress.unavoidable != Some(entry.author)
                && !matches!(item, Ok(Some(item)) if item.group().is_some());
            let shows = item.and_then(|item| match item {
                Some(item) if !is_full && !must_wait => {
                    write_ranked_item(page.next_item(), viewer, item, entry.reason, self.request.expand)
                        .map(|()| true)
                }
                item => Ok(item.is_some()),
            });
            // Going on as if it had passed finds the rest of what the same load should fetch.
            match shows.map_err(|lack| missing = Some(lack)) {
                Ok(false) => progress.rejected += 1,
                _ if is_full => break Stop::PageFull,
                _ if must_wait => break Stop::OnlyMoreOf(entry.author),
                _ => {
                    progress.shown += 1;
                    progress.trail.push(&entry);
                }
            }
            progress.used.insert(index);
        };
        missing.map_or(Ok((progress, stop)), Err)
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
        let is_wanted = match self.discover {
            Some(_) => is_discoverable(viewer, item)?,
            None => belongs(viewer, &scope.sources(viewer)?, item, head)?,
        };
        Ok((is_wanted && self.request.filters.pass(viewer, item)?).then_some(item))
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
        let next = next.map(|cursor| self.feeds.signer.sign(&self.binding(), &cursor));
        let head = cursor_json(Some(self.feeds.head(self.feed, head)));
        page.finish([("next", cursor_json(next)), ("head", head), ("degraded", degraded.to_string())])
    }

    fn binding(&self) -> Vec<&str> {
        match self.feed {
            Feed::Home { reader } => vec![
                "ranked",
                if self.discover.is_some() { "discover" } else { "home" },
                reader,
                &self.ranking.name,
            ],
            feed => [&feed.binding("ranked")[..], &[&self.ranking.name]].concat(),
        }
    }
}
