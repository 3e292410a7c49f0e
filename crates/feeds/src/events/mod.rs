//! The stored events as back ends get them, by asking or through a webhook.

mod scan;
mod types;

use std::{pin::pin, sync::Arc, time::Duration};

use fanline_model::{Code, EventType, Id, Mark, Result, Time};
pub use scan::{Found, Scanned, Start};
use serde::{Serialize, Serializer};
use tokio::sync::Semaphore;
pub use types::Types;

use crate::feed::{Feeds, notifications::Announced};

/// What a cursor is signed for. It names no types, so a back end may change those and keep its place.
const BINDING: &[&str] = &["events"];
/// However many back ends wake at a commit, they leave the other connections to feeds.
const SCANS_AT_ONCE: usize = 2;
/// On a busy server, one who waits looks once in this time and not once for each commit.
const GATHER: Duration = Duration::from_millis(10);

pub struct Events {
    feeds: Arc<Feeds>,
    scans: Semaphore,
}

pub struct Query {
    /// A cursor, or `now`.
    pub after: Option<String>,
    pub types: Types,
    pub limit: usize,
}

#[derive(Serialize)]
pub struct Page {
    items: Vec<Item>,
    cursor: String,
    more: bool,
}

/// One event, as its JSON has it.
#[derive(Serialize)]
pub struct Item {
    pub id: String,
    #[serde(rename = "type")]
    kind: &'static str,
    at: Time,
    #[serde(flatten)]
    fields: Fields,
}

enum Fields {
    Ids(EventType, Vec<Option<Id>>),
    Notification(Announced),
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Fields::Ids(kind, ids) => serializer.collect_map(kind.fields().iter().zip(ids)),
            Fields::Notification(announced) => announced.serialize(serializer),
        }
    }
}

impl Events {
    pub fn new(feeds: Arc<Feeds>) -> Events {
        Events { feeds, scans: Semaphore::new(SCANS_AT_ONCE) }
    }

    /// If there is nothing yet, it waits for an event or for `patience` to end.
    pub async fn page(&self, query: Query, patience: impl Future<Output = ()>) -> Result<Page> {
        let mut start = match query.after.as_deref() {
            None => Start::Oldest,
            Some("now") => Start::Now,
            Some(cursor) => Start::After(self.feeds.signer.open(BINDING, "after", cursor)?),
        };
        let mut patience = pin!(patience);
        loop {
            let mark = self.mark();
            let Scanned { found, end, is_last } =
                self.scan(start, &query.types, query.limit).await?.ok_or_else(|| {
                    Code::CursorExpired.because(
                        "after: it is older than --keep-changes, or the database was restored to before it",
                    )
                })?;
            let items = self.items(&found).await?;
            let looks_again = items.is_empty()
                && is_last
                && tokio::select! {
                    biased;
                    () = &mut patience => false,
                    () = self.commit_after(mark) => true,
                };
            if !looks_again {
                return Ok(Page { items, cursor: self.feeds.signer.sign(BINDING, &end), more: !is_last });
            }
            start = Start::After(end);
        }
    }

    /// Up to `limit` events, or `None` if the place has been trimmed or restored away.
    pub async fn scan(&self, start: Start, types: &Types, limit: usize) -> Result<Option<Scanned>> {
        let (_turn, types) = (self.scans.acquire().await, types.clone());
        self.feeds.node.store.read(move |db| scan::scan(db, start, &types, limit)).await
    }

    /// Leaves out each notification whose recipient may not see it at this moment.
    pub async fn items(&self, found: &[Found]) -> Result<Vec<Item>> {
        let events = found.iter().map(|found| &found.event);
        let notifications =
            Vec::from_iter(events.filter(|event| event.kind == EventType::NotificationCreated));
        let announced =
            if notifications.is_empty() { vec![] } else { self.feeds.announced(&notifications).await? };
        let mut announced = announced.into_iter();
        let item = |found: &Found| {
            let fields = match found.event.kind {
                EventType::NotificationCreated => Fields::Notification(announced.next().flatten()?),
                kind => Fields::Ids(kind, found.ids.clone()),
            };
            Some(Item { id: found.after.id(), kind: found.event.kind.name(), at: found.at, fields })
        };
        Ok(found.iter().filter_map(item).collect())
    }

    /// Taken before a scan, so that [`Events::commit_after`] misses nothing which the scan did not see.
    pub fn mark(&self) -> Mark {
        self.feeds.node.mark()
    }

    /// Waits for a commit on any node. It subscribes only meanwhile, since a subscriber keeps commits in memory.
    pub async fn commit_after(&self, mark: Mark) {
        let mut commits = self.feeds.node.subscribe();
        if self.mark() == mark {
            let _ = commits.recv().await;
        }
        drop(commits);
        tokio::time::sleep(GATHER).await;
    }
}
