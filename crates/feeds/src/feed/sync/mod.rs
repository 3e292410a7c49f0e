//! What has changed in the part of a home feed that a client holds.
//!
//! No list of changes is kept for a reader. A sync looks over the posts of the reader's sources down to the client's
//! oldest, and those that have left the sources. Each carries the position of its last change of counts, and where any
//! rule that bears on it has been revised, [`compare`] judges it as of each time since the head.

mod compare;
mod context;

use std::collections::BTreeMap;

use compare::Difference;
use context::{Context, Halt};
use fanline_model::{
    Id, Key, Position, Result, Subject, Time,
    limits::{PAGE_BYTES, SCAN_BUDGET},
};
use fanline_store::tables::json;
use serde::{Deserialize, Serialize};

use super::{
    Feeds,
    expand::Expand,
    filter::Filters,
    merge::{Range, merge},
    page::{Feed, PageWriter, check_since, cursor_json},
    render::item_json,
    viewer::Viewer,
};
use crate::node::{Attempt, InHistory, Reading, View};

/// The most posts judged in one attempt, which bounds both the lock's hold and the posts in memory.
const MOST_AT_ONCE: usize = 256;

pub struct SyncRequest<'a> {
    pub reader: &'a Id,
    pub since: &'a str,
    pub oldest: Option<&'a Id>,
    pub cursor: Option<&'a str>,
    pub limit: usize,
    pub filters: Filters,
    pub expand: Expand,
}

/// What stays the same through a sync.
#[derive(Clone, Copy)]
pub struct Sync<'a> {
    pub reader: &'a Id,
    pub since: Position,
    /// Later posts are left to the next sync.
    pub head: Position,
    pub filters: &'a Filters,
    pub expand: Expand,
    /// A stream sends new posts by itself, and needs to know what to watch.
    pub is_for_stream: bool,
}

/// The lower end of what a client holds.
#[derive(Clone, Copy)]
pub enum Floor<'a> {
    Post(&'a Id),
    Key(Key),
}

/// What is left to look over.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rest {
    pub floor: Key,
    below: Key,
    /// The last post of the feed that was passed, if the next may have the same time.
    above: Option<Key>,
    /// Posts that have left the sources. They come first, and so are never in a cursor.
    #[serde(skip)]
    departed: Vec<Position>,
}

#[derive(Default)]
pub struct Found {
    pub items: Vec<Vec<u8>>,
    pub removed: Vec<Id>,
    /// Items, each with the post just above it, where that has the same time. A client could not place them otherwise.
    pub ties: Vec<(Id, Id)>,
    /// The posts of the sources that were looked over and, for a stream, how many of them the feed has.
    pub looked_over: usize,
    pub in_feed: usize,
    /// For a stream: all whose change could change the answer.
    pub subjects: Vec<Subject>,
    pub is_last: bool,
}

/// How much one step may give.
#[derive(Clone, Copy)]
pub struct Room {
    pub items: usize,
    pub bytes: usize,
}

impl Feeds {
    pub async fn changes(&self, request: SyncRequest<'_>) -> Result<Vec<u8>> {
        let (SyncRequest { reader, expand, limit, .. }, filters) = (&request, &request.filters);
        let feed = Feed::Home { reader };
        let (posts_to, since) = self.open_heads(feed, "since", request.since)?;
        let open = |cursor| {
            self.signer.open::<(Position, Position, Rest)>(&feed.binding("changes"), "cursor", cursor)
        };
        let resumed = request.cursor.map(open).transpose()?;
        resumed.iter().try_for_each(|(of_walk, ..)| check_since(Some(since), Some(*of_walk)))?;

        let mut reading = self.node.reading().await?;
        let head = resumed.as_ref().map_or_else(|| self.node.mark().position, |(_, head, _)| *head);
        let sync = Sync { reader, since, head, filters, expand: *expand, is_for_stream: false };
        let floor = request.oldest.map_or(Floor::Key(Key::MIN), Floor::Post);
        let begin = |view: &View| match &resumed {
            _ if !self.can_sync_from(view, since)?
                || posts_to > since && !self.can_sync_from(view, posts_to)? =>
            {
                Ok(None)
            }
            Some((.., rest)) => Ok(self.can_sync_from(view, head)?.then(|| rest.clone())),
            None => Ok(sync.begin(view, floor)?.map(|(rest, _)| rest)),
        };
        let found = match reading.resolve(begin).await? {
            Some(rest) => gather(&mut reading, sync, rest, *limit).await?,
            None => None,
        };

        let (is_reset, mut page) = (found.is_none(), PageWriter::new(0, *expand));
        let (Found { items, mut removed, ties, .. }, rest) = found.unwrap_or_default();
        items.iter().for_each(|item| page.next_item().extend_from_slice(item));
        removed.sort_unstable();
        removed.dedup();
        let next = rest.map(|rest| self.signer.sign(&feed.binding("changes"), &(since, head, rest)));
        let head = self.head(feed, if is_reset { self.node.mark().position } else { head });
        Ok(page.finish([
            ("removed", json(&removed)),
            ("below", json(&BTreeMap::from_iter(ties))),
            ("next", cursor_json(next)),
            ("head", cursor_json(Some(head))),
            ("reset", is_reset.to_string()),
        ]))
    }

    /// Whether this database had the position, and lately enough.
    pub fn can_sync_from(&self, view: &View, since: Position) -> Attempt<bool> {
        Ok(since == view.head()
            || since.time() >= Time::now().minus(self.keep_changes)
                && (view.recent().has_commit_at(since) || view.get::<InHistory>(&since)?.0))
    }

    /// For a stream that has sent new posts as far as one position, and changes as far as another.
    pub fn heads(&self, feed: Feed, posts: Position, changes: Position) -> String {
        let changes = if changes == posts { Position(0) } else { changes };
        self.signer.sign(&feed.binding("head"), &(posts, changes))
    }

    /// A page's head stands for both: the zeros that pad it read as the second.
    pub fn open_heads(&self, feed: Feed, parameter: &str, head: &str) -> Result<(Position, Position)> {
        let (posts, changes): (Position, Position) =
            self.signer.open(&feed.binding("head"), parameter, head)?;
        Ok((posts, if changes == Position(0) { posts } else { changes }))
    }
}

/// Takes steps until a page is full, and gives what is then left. `None` asks for a reset.
async fn gather(
    reading: &mut Reading<'_>,
    sync: Sync<'_>,
    mut rest: Rest,
    limit: usize,
) -> Result<Option<(Found, Option<Rest>)>> {
    let (mut all, mut room) = (Found::default(), Room { items: limit, bytes: PAGE_BYTES });
    loop {
        let Some((found, left)) = reading.resolve(|view| sync.step(view, &rest, room)).await? else {
            return Ok(None);
        };
        reading.drop_posts();
        room.items -= found.items.len();
        room.bytes = room.bytes.saturating_sub(found.items.iter().map(Vec::len).sum());
        all.items.extend(found.items);
        all.removed.extend(found.removed);
        all.ties.extend(found.ties);
        all.looked_over += found.looked_over;
        if found.is_last || room.items == 0 || room.bytes == 0 || all.looked_over + MOST_AT_ONCE > SCAN_BUDGET
        {
            return Ok(Some((all, (!found.is_last).then_some(left))));
        }
        rest = left;
    }
}

impl Sync<'_> {
    // Each of these gives `None` if the client must start afresh.

    /// Also gives what a stream must watch.
    pub fn begin(self, view: &View, floor: Floor) -> Attempt<Option<(Rest, Vec<Subject>)>> {
        self.in_context(view, Key::MIN, |context| {
            let departed = context.departed(self.since)?;
            let floor = match floor {
                Floor::Key(key) => key,
                Floor::Post(id) => context.place_of(id, &departed)?,
            };
            Ok((Rest { floor, below: Key::MAX, above: None, departed }, context.take_subjects()))
        })
    }

    pub fn step(self, view: &View, rest: &Rest, room: Room) -> Attempt<Option<(Found, Rest)>> {
        self.in_context(view, rest.floor, |context| {
            let mut rest = rest.clone();
            let mut found = match rest.departed.is_empty() {
                true => self.look_over(context, &mut rest, room)?,
                false => removals(
                    context,
                    &rest.departed.split_off(rest.departed.len().saturating_sub(MOST_AT_ONCE)),
                )?,
            };
            // A post that leaves its source before the sync comes to it is never met there. If it was hidden by then, the
            // next sync would not name it either.
            if view.head() > self.head && (found.is_last || self.is_for_stream) {
                found.removed.extend(removals(context, &context.departed(self.head)?)?.removed);
            }
            found.subjects = context.take_subjects();
            Ok((found, rest))
        })
    }

    fn in_context<T>(
        self,
        view: &View,
        floor: Key,
        work: impl FnOnce(&Context) -> Result<T, Halt>,
    ) -> Attempt<Option<T>> {
        let viewer = Viewer::named(view, Some(self.reader))?;
        match Context::new(&viewer, self, floor).and_then(|context| work(&context)) {
            Ok(value) => Ok(Some(value)),
            Err(Halt::Reset) => Ok(None),
            Err(Halt::Missing(missing)) => Err(missing),
        }
    }

    fn look_over(self, context: &Context, rest: &mut Rest, mut room: Room) -> Result<Found, Halt> {
        let (viewer, range) = (
            context.viewer,
            Range { since: None, floor: rest.floor, below: rest.below, count: MOST_AT_ONCE },
        );
        let candidates = merge(viewer.view, &context.outboxes()?, None, range)?;
        viewer.view.warm(candidates.iter().map(|candidate| candidate.key.position), |item| {
            item.counts_changed().any.0 as u8
        });
        let (mut found, mut missing) =
            (Found { is_last: candidates.len() < MOST_AT_ONCE, ..Found::default() }, None);
        for (index, key) in candidates.iter().map(|candidate| candidate.key).enumerate() {
            if found.items.len() == room.items || room.bytes == 0 {
                found.is_last = false;
                break;
            }
            (rest.below, found.looked_over) = (key, found.looked_over + 1);
            let mut take = || {
                match context.compare(key.position)? {
                    Difference::Send(item) => {
                        let json = item_json(viewer, item, self.expand)?;
                        room.bytes = room.bytes.saturating_sub(json.len());
                        found.items.push(json);
                        if let Some(above) = rest.above.filter(|above| above.created_at == key.created_at) {
                            found.ties.push((item.fields().id, context.id_of(above.position)?));
                        }
                    }
                    Difference::Remove(id) => found.removed.push(id),
                    Difference::None => {}
                }
                let may_tie =
                    candidates.get(index + 1).is_none_or(|next| next.key.created_at == key.created_at);
                if (may_tie || self.is_for_stream) && context.is_in_feed(key.position)? {
                    (rest.above, found.in_feed) = (Some(key), found.in_feed + 1);
                }
                Ok(())
            };
            // Going on finds the rest of what the same load should fetch.
            match (key.position <= self.head).then(&mut take) {
                Some(Err(Halt::Missing(lack))) => missing = Some(lack),
                outcome => outcome.unwrap_or(Ok(()))?,
            }
        }
        missing.map_or(Ok(found), |missing| Err(missing.into()))
    }
}

/// One that is still in the feed is met again among the sources.
fn removals(context: &Context, departed: &[Position]) -> Result<Found, Halt> {
    let differences = context::all(departed.iter().map(|post| context.compare(*post)))?;
    let removed = |difference| if let Difference::Remove(id) = difference { Some(id) } else { None };
    Ok(Found { removed: differences.into_iter().filter_map(removed).collect(), ..Found::default() })
}
