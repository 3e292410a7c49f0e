//! The named events of a stream with `changes=true`. It runs a sync whenever something that the last one looked at
//! has changed.

use std::{sync::Arc, time::Duration};

use fanline_model::{Id, Key, Position, Result, Subject};
use fanline_store::tables::json;
use tokio::time::Instant;

use super::{Live, index::Slot};
use crate::{
    feed::{
        notifications::Counts,
        sync::{Floor, Found, Rest, Room, Sync},
    },
    node::{View, try_all},
};

/// Changes are gathered for this long after a sync.
const REST: Duration = Duration::from_millis(500);
/// Posts pass a history limit, and notifications expire, with no change to say so.
const LONGEST_REST: Duration = Duration::from_secs(60);
/// The posts that are watched without `oldest`, and the most with it.
const NEWEST_POSTS: usize = 200;
const MOST_POSTS: usize = 1_000;
/// Including those that the feed leaves out.
const MOST_LOOKED_OVER: usize = 8_000;
/// A change to any further one shows after the longest rest.
const MOST_WATCHED_FOR_COUNTS: usize = 1_024;
const ROOM: Room = Room { items: 32, bytes: 16 << 10 };

pub struct Watcher {
    /// Every change up to here has been sent.
    pub cursor: Position,
    oldest: Option<Id>,
    /// The place of `oldest`, once it has been looked up.
    floor: Option<Key>,
    watches_notifications: bool,
    /// The counts that were last sent, and the digest of the list at that time if it is watched.
    notified: Option<(Counts, Option<u64>)>,
    has_news: bool,
    finished_at: Instant,
    state: State,
}

enum State {
    Resting,
    /// The cursor may be from another history, as it may at the start. So may the posts that were sent, up to this.
    Joined(Position),
    Due,
    Running(Box<Run>),
}

struct Run {
    head: Position,
    /// `None` once only the counts of notifications are left.
    rest: Option<Rest>,
    looked_over: usize,
    in_feed: usize,
    subjects: Vec<Subject>,
}

impl Watcher {
    pub fn new(cursor: Position, oldest: Option<Id>, watches_notifications: bool) -> Watcher {
        let finished_at = Instant::now();
        Watcher {
            cursor,
            oldest,
            floor: None,
            watches_notifications,
            notified: None,
            has_news: false,
            finished_at,
            state: State::Joined(cursor),
        }
    }

    pub fn join(&mut self, posts_to: Position) {
        self.state = State::Joined(posts_to);
    }

    pub fn has_work(&self) -> bool {
        !matches!(self.state, State::Resting)
    }

    pub fn due_at(&self) -> Instant {
        self.finished_at + if self.has_news { REST } else { LONGEST_REST }
    }

    /// For each time that the stream takes its mail.
    pub fn wake(&mut self, has_news: bool) {
        self.has_news |= has_news;
        if self.due_at() <= Instant::now() {
            self.state = State::Due;
        }
    }

    /// Takes one step, and gives its events as names with data. One that fails can be taken again.
    ///
    /// `latest` is a sync from the cursor to where the stream has come with new posts.
    pub async fn work(
        &mut self,
        live: &Arc<Live>,
        slot: Slot,
        latest: Sync<'_>,
    ) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let _turn = live.syncs.acquire().await;
        let State::Running(run) = &mut self.state else { return self.begin(live, latest).await };
        let sync = Sync { head: run.head, ..latest };
        let Some(rest) = &run.rest else { return self.finish(live, slot, sync.reader).await };
        let Some((found, rest)) = live.resolve(|view| sync.step(view, rest, ROOM)).await? else {
            return Ok(self.reset(latest));
        };

        let Found { items, removed, ties, looked_over, in_feed, subjects, is_last } = found;
        (run.looked_over, run.in_feed) = (run.looked_over + looked_over, run.in_feed + in_feed);
        run.subjects.extend(subjects);
        let is_too_far = run.looked_over >= MOST_LOOKED_OVER;
        if self.floor.is_some() && (is_too_far || run.in_feed > MOST_POSTS) {
            return Ok(self.reset(latest));
        }
        let is_done = is_last || self.floor.is_none() && (is_too_far || run.in_feed >= NEWEST_POSTS);
        run.rest = (!is_done).then_some(rest);
        let removals = removed.iter().map(|id| ("remove", format!(r#"{{"id":{}}}"#, json(id)).into_bytes()));
        let places = ties.iter().map(|(id, above)| {
            ("place", format!(r#"{{"id":{},"below":{}}}"#, json(id), json(above)).into_bytes())
        });
        Ok(removals.chain(items.into_iter().map(|item| ("update", item))).chain(places).collect())
    }

    async fn begin(&mut self, live: &Live, sync: Sync<'_>) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let floor = self.oldest.as_ref().map_or(Floor::Key(self.floor.unwrap_or(Key::MIN)), Floor::Post);
        let unchecked =
            if let State::Joined(posts_to) = self.state { &[sync.since, posts_to][..] } else { &[] };
        let begin = |view: &View| match try_all(
            unchecked.iter().map(|position| live.feeds.can_sync_from(view, *position)),
        )? {
            checks if checks.contains(&false) => Ok(None),
            _ => sync.begin(view, floor),
        };
        let Some((rest, subjects)) = live.resolve(begin).await? else { return Ok(self.reset(sync)) };
        if self.oldest.take().is_some() {
            self.floor = Some(rest.floor);
        }
        self.has_news = false;
        self.state = State::Running(Box::new(Run {
            head: sync.head,
            rest: Some(rest),
            looked_over: 0,
            in_feed: 0,
            subjects,
        }));
        Ok(Vec::new())
    }

    async fn finish(&mut self, live: &Live, slot: Slot, reader: &Id) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let State::Running(run) = &mut self.state else { unreachable!("only a run is finished") };
        let mut reading = live.node.reading_as_is();
        let badge = live.feeds.badge(&mut reading, reader, None).await?;
        let counts = badge.counts;
        let mut digest = None;
        if self.watches_notifications {
            let (hash, subjects) = live.feeds.notifications_digest(&mut reading, reader).await?;
            digest = Some(hash);
            run.subjects.extend(subjects);
        }
        run.subjects.extend(badge.subjects.iter().take(MOST_WATCHED_FOR_COUNTS));
        // What was not being watched may have changed since the run looked at it.
        self.has_news |= live.index.lock().watch(slot, std::mem::take(&mut run.subjects), run.head);
        (self.cursor, self.finished_at, self.state) = (run.head, Instant::now(), State::Resting);
        let is_news = self.notified.replace((counts, digest)) != Some((counts, digest));
        Ok(is_news.then(|| ("notifications", json(&counts).into_bytes())).into_iter().collect())
    }

    /// Carries on from the stream's latest post, with the newest part of the feed.
    fn reset(&mut self, latest: Sync) -> Vec<(&'static str, Vec<u8>)> {
        (self.cursor, self.oldest, self.floor) = (latest.head, None, None);
        (self.has_news, self.finished_at, self.state) = (true, Instant::now(), State::Resting);
        vec![("reset", b"{}".to_vec())]
    }
}
