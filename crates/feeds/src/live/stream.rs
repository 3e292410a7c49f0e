//! One reader's stream, as the bytes of Server-Sent Events.

use std::{sync::Arc, time::Duration};

use fanline_model::{Code, Id, Order, Position, Result, Source, Time};
use fanline_store::read::sources;
use tokio::sync::Notify;

use super::{
    Live,
    index::{Channel, Slot},
    watcher::Watcher,
};
use crate::{
    feed::{
        expand::Expand,
        filter::{Filters, belongs},
        page::Feed,
        render::item_json,
        sources::Sources,
        sync::Sync,
        viewer::Viewer,
    },
    node::{Attempt, TokensEnded, View, try_all},
};

/// Posts of a gap that are found at a time.
const REPLAY_STEP: usize = 256;
/// Posts that are loaded together, and the size past which no more of them join one write.
const CHUNK_POSTS: usize = 32;
const CHUNK_BYTES: usize = 16 << 10;
const RETRY_AFTER: Duration = Duration::from_millis(500);

pub struct Opening {
    pub reader: Id,
    /// Without it, the stream starts at the log's end.
    pub after: Option<Position>,
    pub filters: Filters,
    pub expand: Expand,
    pub opener: Opener,
    pub changes: Option<Changes>,
}

/// For a stream that sends more than new posts.
pub struct Changes {
    pub after: Option<Position>,
    pub oldest: Option<Id>,
    /// The event `notifications` also tells of changes to the list that leave the counts as they were.
    pub notifications: bool,
}

#[derive(Clone, Copy)]
pub enum Opener {
    Key,
    Token { issued: Option<Time> },
}

pub struct Stream {
    live: Arc<Live>,
    slot: Slot,
    wake: Arc<Notify>,
    /// Looked up at each use: after a restore, a number may be someone else's.
    reader: Id,
    filters: Filters,
    expand: Expand,
    opener: Opener,
    /// Every post up to here has been sent or left out.
    cursor: Position,
    /// Every post of the reader's sources from the cursor up to `due_to`, oldest first.
    due: Vec<Position>,
    due_to: Position,
    /// The mailbox takes over from here.
    joined_at: Position,
    sources_changed: bool,
    is_lost: bool,
    /// The client should be told the cursor, though no event carries it.
    owes_cursor: bool,
    watcher: Option<Box<Watcher>>,
}

impl Live {
    pub async fn open(self: &Arc<Self>, opening: Opening) -> Result<Stream> {
        let Opening { reader, after, filters, expand, opener, changes } = opening;
        self.node.catch_up().await?;
        let wake = Arc::new(Notify::new());
        let slot = self.index.lock().add(&reader, matches!(opener, Opener::Token { .. }), wake.clone())?;
        self.metrics.live_streams.inc();
        let cursor = after.unwrap_or(self.node.mark().position);
        let mut stream = Stream {
            live: self.clone(),
            slot,
            wake,
            reader,
            filters,
            expand,
            opener,
            cursor,
            due: Vec::new(),
            due_to: cursor,
            joined_at: cursor,
            sources_changed: false,
            is_lost: true,
            owes_cursor: true,
            watcher: changes.map(|Changes { after, oldest, notifications }| {
                Box::new(Watcher::new(after.unwrap_or(cursor), oldest, notifications))
            }),
        };
        stream.join().await?;
        Ok(stream)
    }
}

impl Stream {
    /// Waits for something to send, or gives `None` once its token is ended. It outlasts an outage of the database, since a browser that is refused
    /// when it reconnects does not try again.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            if self.has_work() {
                // Boxed, so that a waiting stream holds none of this state.
                match Box::pin(self.work()).await {
                    Ok(bytes) if bytes.is_empty() => tokio::task::coop::consume_budget().await,
                    Ok(bytes) => return Some(bytes),
                    Err(error) if matches!(error.code, Code::Unauthorized | Code::UserSuspended) => {
                        return None;
                    }
                    Err(error) => {
                        tracing::debug!("a live stream is waiting: {error}");
                        tokio::time::sleep(RETRY_AFTER).await;
                    }
                }
            } else {
                match self.watcher.as_ref().map(|watcher| watcher.due_at()) {
                    Some(due_at) => _ = Box::pin(tokio::time::timeout_at(due_at, self.wake.notified())).await,
                    None => self.wake.notified().await,
                }
                self.take_mail();
            }
        }
    }

    fn has_work(&self) -> bool {
        self.owes_cursor
            || !self.due.is_empty()
            || self.due_to < self.joined_at
            || self.sources_changed
            || self.is_lost
            || self.watcher.as_ref().is_some_and(|watcher| watcher.has_work())
    }

    /// Takes one step. One that fails can be taken again.
    async fn work(&mut self) -> Result<Vec<u8>> {
        if std::mem::take(&mut self.owes_cursor) {
            return Ok(format!("id: {}\n\n", self.event_id(self.cursor)).into_bytes());
        }
        if !self.due.is_empty() {
            return self.send_due().await;
        }
        self.cursor = self.due_to;
        if self.cursor < self.joined_at {
            self.replay().await?;
        } else if std::mem::take(&mut self.sources_changed) {
            // Or a reconnect would bring a new source's earlier posts.
            self.owes_cursor = true;
        } else if self.is_lost {
            self.join().await?;
        } else {
            return self.send_changes().await;
        }
        Ok(Vec::new())
    }

    async fn send_changes(&mut self) -> Result<Vec<u8>> {
        self.live.resolve(|view| self.check_token(view)).await??;
        let Stream { live, slot, reader, filters, expand, cursor, watcher: Some(watcher), .. } = self else {
            return Ok(Vec::new());
        };
        let since = watcher.cursor;
        let latest = Sync { reader, since, head: *cursor, filters, expand: *expand, is_for_stream: true };
        let events = watcher.work(live, *slot, latest).await?;
        self.owes_cursor = watcher.cursor != since;
        if events.is_empty() {
            return Ok(Vec::new());
        }
        let (id, mut out) = (self.event_id(self.cursor), Vec::new());
        for (name, data) in events {
            out.extend(
                [b"event: ", name.as_bytes(), b"\nid: ", id.as_bytes(), b"\ndata: ", &data, b"\n\n"].concat(),
            );
            self.live.metrics.live_events.inc();
        }
        Ok(out)
    }

    fn take_mail(&mut self) {
        let (mut mail, complete_to) = self.live.index.lock().take(self.slot);
        // The index may have been behind the node when the stream began.
        mail.posts.retain(|post| *post > self.due_to);
        let has_news = mail.subject_changed || mail.sources_changed || !mail.posts.is_empty();
        self.watcher.iter_mut().for_each(|watcher| watcher.wake(has_news));
        (self.due, self.due_to) = (mail.posts, self.due_to.max(complete_to));
        (self.sources_changed, self.is_lost) = (mail.sources_changed, mail.lost_after.is_some());
    }

    async fn join(&mut self) -> Result<()> {
        let Stream { live, slot, reader: name, .. } = &*self;
        self.joined_at = loop {
            let _turn = live.joins.acquire().await;
            live.index.lock().begin_join(*slot);
            let reader = live.resolve(|view| view.user(name)).await?;
            live.index.lock().name_reader(*slot, reader);
            let sources = |view: &View| {
                let home = Sources::home(&Viewer::named(view, Some(name))?);
                let filed = home
                    .groups
                    .iter()
                    .chain(home.topics)
                    .filter_map(|link| Channel::of_edge(link.kind, link.other));
                Ok(home
                    .authors
                    .iter()
                    .copied()
                    .chain([home.own])
                    .map(Channel::author)
                    .chain(filed)
                    .collect::<Vec<_>>())
            };
            let sources = live.resolve(sources).await?;
            if let Some(position) = live.index.lock().finish_join(*slot, &sources) {
                break position;
            }
        };
        self.live.resolve(|view| self.check_token(view)).await??;
        self.watcher.iter_mut().for_each(|watcher| watcher.join(self.cursor));
        // A restored database ends earlier than what the client has seen.
        self.cursor = self.cursor.min(self.live.node.mark().position);
        (self.due_to, self.is_lost, self.owes_cursor) = (self.cursor, false, true);

        Ok(())
    }

    /// Finds the next posts of the gap between the cursor and the mailbox.
    async fn replay(&mut self) -> Result<()> {
        let (live, after) = (&self.live, self.cursor);
        let _turn = live.replays.acquire().await;
        let active = |view: &View| {
            let viewer = Viewer::named(view, Some(&self.reader))?;
            let outboxes = Sources::home(&viewer).outboxes(&viewer, &[])?;
            let if_active = |source| match source {
                Source::Author(author) => Ok((view.author(author)?.last_post > after).then_some(source)),
                _ => Ok(Some(source)),
            };
            Ok(try_all(outboxes.iter().map(if_active))?.into_iter().flatten().collect::<Vec<_>>())
        };
        let (active, mut posts) = (live.resolve(active).await?, Vec::new());
        if !active.is_empty() {
            let keys = live
                .node
                .store
                .read(move |db| sources::next_above(db, &active, Order::Committed, after.key(), REPLAY_STEP));
            posts.extend(keys.await?.iter().map(|key| key.position));
        }
        self.due_to = posts.get(REPLAY_STEP - 1).map_or(self.joined_at, |last| self.joined_at.min(*last));
        posts.retain(|post| *post <= self.due_to);
        self.due = posts;
        Ok(())
    }

    async fn send_due(&mut self) -> Result<Vec<u8>> {
        let render = |view: &View| match self.check_token(view)? {
            Ok(()) => self.render(view).map(Ok),
            Err(ended) => Ok(Err(ended)),
        };
        let items = self.live.resolve(render).await??;
        let mut out = Vec::new();
        for (post, item) in self.due.iter().zip(&items) {
            let Some(item) = item else { continue };
            let id = self.event_id(*post);
            out.extend([b"id: ", id.as_bytes(), b"\ndata: ", item, b"\n\n"].concat());
            self.live.metrics.live_events.inc();
        }
        self.cursor = self.due[items.len() - 1];
        self.due = self.due.split_off(items.len());
        Ok(out)
    }

    fn check_token(&self, view: &View) -> Attempt<Result<()>> {
        match self.opener {
            Opener::Key => Ok(Ok(())),
            Opener::Token { issued } => Ok(view.get::<TokensEnded>(&self.reader)?.check(issued)),
        }
    }

    /// The first few of the posts that are due, with `None` for each that the feed leaves out.
    fn render(&self, view: &View) -> Attempt<Vec<Option<Vec<u8>>>> {
        let viewer = Viewer::named(view, Some(&self.reader))?;
        let render = |post: Position| {
            let Some(item) = viewer.item(post)? else { return Ok(None) };
            let is_sent = self.filters.pass(&viewer, item)?
                && belongs(&viewer, &Sources::home(&viewer), item, view.head())?;
            is_sent.then(|| item_json(&viewer, item, self.expand)).transpose()
        };
        let (mut items, mut bytes, mut missing) = (Vec::new(), 0, None);
        for post in self.due.iter().take(CHUNK_POSTS) {
            // Going on finds the rest of what the same load should fetch.
            let item = render(*post).map_err(|lack| missing = Some(lack)).unwrap_or(None);
            bytes += item.as_ref().map_or(0, Vec::len);
            items.push(item);
            if bytes >= CHUNK_BYTES {
                break;
            }
        }
        missing.map_or(Ok(items), Err)
    }

    /// The same as a page's `head`, so that each can stand for the other.
    fn event_id(&self, position: Position) -> String {
        let changes = self.watcher.as_ref().map_or(position, |watcher| watcher.cursor);
        self.live.feeds.heads(Feed::Home { reader: &self.reader }, position, changes)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.live.index.lock().remove(&self.reader, self.slot);
        self.live.metrics.live_streams.dec();
    }
}
