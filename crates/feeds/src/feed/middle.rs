//! Opening a feed at a post or at the read marker, and paging upwards from there.

use fanline_model::{
    Key, Order, Position, Result,
    limits::{PAGE_BYTES, SCAN_BUDGET},
};
use fanline_store::{
    read::{marks, sources},
    tables::{MarkerRow, json},
    write::post_not_found,
};

use super::{
    Feeds,
    filter::Filters,
    page::{Feed, PageWriter, Place, cursor_json},
    render::item_json,
    scan::{Scan, Sink, Verdict, Walk},
    sources::Scope,
    viewer::{Reader, Viewer},
};
use crate::node::{Attempt, Item, Reading, View};

const MOST_NEWER: usize = 100;
/// A count goes on through this many scans that spend their budget on posts which are left out.
const SCANS_IN_A_COUNT: usize = 16;
const CANDIDATES_AT_ONCE: usize = 256;

/// Further fields of a page, as JSON.
type Fields = Vec<(&'static str, String)>;

struct Counter(usize);

impl Sink for Counter {
    fn push(&mut self, _: &Viewer, _: &Item) -> Attempt<()> {
        self.0 += 1;
        Ok(())
    }

    fn checkpoint(&self) -> usize {
        self.0
    }

    fn rewind(&mut self, checkpoint: usize) {
        self.0 = checkpoint;
    }
}

fn just_above(key: Key) -> Key {
    Key { position: Position(key.position.0 + 1), ..key }
}

impl Feeds {
    /// The reader's marker, and its place now: the post may have been given another time.
    pub async fn marker(
        &self,
        reading: &mut Reading<'_>,
        reader: Reader<'_>,
    ) -> Result<Option<(MarkerRow, Key)>> {
        let user = reader.user;
        let Some(marker) = self.node.store.read(move |db| marks::marker(db, user)).await? else {
            return Ok(None);
        };
        self.node.reach(marker.post).await?;
        let key = reading
            .resolve(|view| Ok(Viewer::new(view, Some(reader))?.item(marker.post)?.map(|item| item.key)))
            .await?;
        let stored = Key { created_at: marker.created_at, position: marker.post };
        Ok(Some((marker, key.unwrap_or(stored))))
    }

    /// The number of posts in the home feed above a key, up to a limit.
    pub async fn count_newer(
        &self,
        reading: &mut Reading<'_>,
        reader: Reader<'_>,
        key: Key,
        head: Position,
    ) -> Result<usize> {
        let (filters, mut counter, mut next) =
            (Filters::default(), Counter(0), Some(Walk::begin(head, None)));
        for _ in 0..SCANS_IN_A_COUNT {
            let Some(walk) = next.filter(|_| counter.0 < MOST_NEWER) else { break };
            let scan = Scan::new(Some(reader), Scope::Home, &filters, walk, MOST_NEWER - counter.0);
            next = self.scan(reading, Scan { floor: just_above(key), ..scan }, &mut counter).await?.next;
        }
        Ok(counter.0)
    }

    /// Gives the key below which the page begins.
    pub(super) async fn open_at(
        &self,
        reading: &mut Reading<'_>,
        feed: Feed<'_>,
        scan: &Scan<'_>,
        place: Place<'_>,
        fields: &mut Fields,
    ) -> Result<Key> {
        let key = match place {
            Place::Post(id) => {
                let find =
                    |view: &View| Ok(Viewer::new(view, scan.viewer)?.item_named(id)?.map(|item| item.key));
                Some(reading.resolve(find).await?.ok_or_else(|| post_not_found("at"))?)
            }
            Place::Marker => {
                let (reader, mut newer) = (scan.viewer.expect("only a home feed has a marker"), None);
                let key = self.marker(reading, reader).await?.map(|(_, key)| key);
                if let Some(key) = key {
                    newer = Some(self.count_newer(reading, reader, key, scan.walk.head).await?);
                }
                fields.push(("newer", json(&newer)));
                key
            }
        };
        let below = key.map_or(Key::MAX, just_above);
        let has_more = self
            .scan(reading, Scan { floor: below, limit: 0, ..*scan }, &mut Counter(0))
            .await?
            .next
            .is_some();
        fields.push(self.previous(feed, has_more.then_some(Walk { below, ..scan.walk })));
        Ok(below)
    }

    /// In such a cursor's walk, `below` is the lowest key that is still to come.
    pub(super) fn open_previous(&self, feed: Feed, cursor: &str) -> Option<Walk> {
        self.signer.open(&feed.binding("previous"), "cursor", cursor).ok()
    }

    fn previous(&self, feed: Feed, walk: Option<Walk>) -> (&'static str, String) {
        ("previous", cursor_json(walk.map(|walk| self.signer.sign(&feed.binding("previous"), &walk))))
    }

    /// Writes the posts just above where the walk stands, and gives the walk that goes down from them. It reads keys
    /// from the database, since outboxes are windows from the top.
    pub(super) async fn scan_up(
        &self,
        reading: &mut Reading<'_>,
        feed: Feed<'_>,
        scan: Scan<'_>,
        page: &mut PageWriter,
        fields: &mut Fields,
    ) -> Result<Option<Walk>> {
        let outboxes = |view: &View| {
            let viewer = Viewer::new(view, scan.viewer)?;
            let outboxes = scan.outboxes(&viewer, &scan.scope.sources(&viewer)?)?;
            Ok(outboxes.iter().filter(|source| !outboxes.is_muted(*source)).collect::<Vec<_>>())
        };
        let outboxes = reading.resolve(outboxes).await?;
        let range = scan.range(just_above(scan.walk.head.key()), 0);
        let (mut floor, mut items, mut rejected) =
            (scan.walk.below.max(range.floor), Vec::<Vec<u8>>::new(), 0);
        let has_more = loop {
            let (outboxes, count) =
                (outboxes.clone(), (scan.limit + 1 - items.len() + rejected).min(CANDIDATES_AT_ONCE));
            let beyond = Key { position: Position(floor.position.0.saturating_sub(1)), ..floor };
            let mut keys = self
                .node
                .store
                .read(move |db| sources::next_above(db, &outboxes, Order::Created, beyond, count))
                .await?;
            keys.retain(|key| *key < range.below);
            let room =
                (scan.limit - items.len(), PAGE_BYTES.saturating_sub(items.iter().map(Vec::len).sum()));
            let judged = reading.resolve(|view| render_some(view, &scan, &keys, room, page)).await?;
            reading.drop_posts();
            let is_full = judged.len() < keys.len();
            floor = keys[..judged.len()].last().map_or(floor, |key| just_above(*key));
            rejected += judged.iter().filter(|item| item.is_none()).count();
            items.extend(judged.into_iter().flatten());
            if is_full || keys.len() < count || rejected >= SCAN_BUDGET {
                break is_full || keys.len() == count;
            }
        };
        items.iter().rev().for_each(|item| page.next_item().extend_from_slice(item));
        fields.push(self.previous(feed, has_more.then_some(Walk { below: floor, ..scan.walk })));
        Ok(Some(scan.walk))
    }
}

/// One answer for each of the first keys, with `None` for a post that is left out. It stops at a post for which there is
/// no room, which is a number of items and of bytes.
fn render_some(
    view: &View,
    scan: &Scan,
    keys: &[Key],
    mut room: (usize, usize),
    page: &PageWriter,
) -> Attempt<Vec<Option<Vec<u8>>>> {
    let viewer = Viewer::new(view, scan.viewer)?;
    let (sources, mut judged, mut missing) = (scan.scope.sources(&viewer)?, Vec::new(), None);
    for key in keys {
        let json = match scan.judge(&viewer, &sources, *key, None) {
            Ok(Verdict::Repeat | Verdict::Rejected) => None,
            Ok(Verdict::Passes(_)) if room.0 == 0 || room.1 == 0 => break,
            Ok(Verdict::Passes(item)) => Some(item_json(&viewer, item, page.expand)),
            Err(lack) => Some(Err(lack)),
        };
        // Going on finds the rest of what the same load should fetch.
        let json = json.map(|json| json.map_err(|lack| missing = Some(lack)).unwrap_or_default());
        if let Some(json) = &json {
            room = (room.0.saturating_sub(1), room.1.saturating_sub(json.len()));
        }
        judged.push(json);
    }
    missing.map_or(Ok(judged), Err)
}
