//! Builds the inbox of a reader who has none that counts: off the read path, and at a steady rate.

use std::{
    collections::VecDeque,
    num::NonZeroU32,
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::{Key, Position, Ref, Result, Source, UserId};
use fanline_store::inbox::{InboxStore, Ticket};
use governor::{Quota, RateLimiter};

use crate::{
    build_queue::BuildQueue,
    feed::{
        merge::{Candidate, Range, merge},
        sources::Outboxes,
    },
    metrics::Metrics,
    node::{Attempt, Node, View},
    options::Options,
};

/// A build cannot start before delivery has passed the reader's last follow, so it is tried a few times.
const TRIES: u8 = 3;

pub struct Builder {
    node: Arc<Node>,
    inboxes: Arc<dyn InboxStore>,
    metrics: Arc<Metrics>,
    entries: usize,
    per_second: NonZeroU32,
    queue: Arc<BuildQueue>,
}

/// An inbox that holds only a nonce, and takes deliveries.
pub struct Begun {
    builder: Arc<Builder>,
    ticket: Ticket,
}

pub struct Pulled {
    begun: Begun,
    oldest_first: Vec<Ref>,
    whole: bool,
}

impl Builder {
    pub fn new(
        options: &Options,
        node: Arc<Node>,
        inboxes: Arc<dyn InboxStore>,
        queue: Arc<BuildQueue>,
        metrics: Arc<Metrics>,
    ) -> Builder {
        Builder {
            node,
            inboxes,
            metrics,
            entries: options.tuning.build_entries.min(options.inbox_size),
            per_second: NonZeroU32::new(options.tuning.builds_per_second).unwrap_or(NonZeroU32::MIN),
            queue,
        }
    }

    /// Takes a request off the queue, for a caller that steps builds itself.
    pub fn next_request(&self) -> Option<UserId> {
        self.queue.take().inspect(|reader| self.queue.finish(*reader))
    }

    pub async fn begin(self: &Arc<Self>, reader: UserId) -> Result<Option<Begun>> {
        Ok(self.inboxes.begin_build(reader).await?.map(|ticket| Begun { builder: self.clone(), ticket }))
    }

    pub async fn run(self: Arc<Self>, retry_after: Duration) {
        let burst = NonZeroU32::new(self.per_second.get() / 10).unwrap_or(NonZeroU32::MIN);
        let bucket = RateLimiter::direct(Quota::per_second(self.per_second).allow_burst(burst));
        let mut retries: VecDeque<(Instant, UserId, u8)> = VecDeque::new();
        loop {
            let due = retries
                .pop_front_if(|(at, ..)| *at <= Instant::now())
                .map(|(_, reader, tries)| (reader, tries));
            let Some((reader, tries)) = due.or_else(|| Some((self.queue.take()?, 0))) else {
                let wait = retries
                    .front()
                    .map_or(Duration::MAX, |(at, ..)| at.saturating_duration_since(Instant::now()));
                let _ = tokio::time::timeout(wait, self.queue.wait_for_request()).await;
                continue;
            };
            bucket.until_ready().await;
            match self.build(reader).await {
                Ok(false) if tries + 1 < TRIES => {
                    retries.push_back((Instant::now() + retry_after, reader, tries + 1))
                }
                _ => self.queue.finish(reader),
            }
            tokio::task::yield_now().await;
        }
    }

    async fn build(self: &Arc<Self>, reader: UserId) -> Result<bool> {
        let Some(begun) = self.begin(reader).await? else { return Ok(false) };
        let Some(pulled) = begun.pull().await? else { return Ok(false) };
        pulled.finish().await
    }
}

impl Begun {
    /// The reader's newest references as of the ticket's watermark, or `None` if they cannot be known.
    pub async fn pull(self) -> Result<Option<Pulled>> {
        let node = &self.builder.node;
        node.reach(self.ticket.watermark.seen.position).await?;
        let found = node.reading_as_is().resolve(|view| self.newest(view)).await?;
        Ok(found.map(|(oldest_first, whole)| Pulled { begun: self, oldest_first, whole }))
    }

    fn newest(&self, view: &View) -> Attempt<Option<(Vec<Ref>, bool)>> {
        let (Ticket { reader, watermark, .. }, count) = (self.ticket, self.builder.entries);
        let relations = view.relations(reader)?;
        let (mut sources, follows_are_older) =
            (Outboxes::followed(reader, relations), relations.follows_changed <= watermark.position);
        // The merge passes over erased authors, and a restore could bring one back without voiding the inbox.
        let nobody_is_erased =
            !view.author(reader)?.erased && !view.leaving().iter().any(|(user, _)| sources.has_author(*user));
        let deleted = view.recent().deleted_after(watermark.position);
        let Some(deleted) =
            deleted.filter(|_| view.recent().holds(watermark.seen) && follows_are_older && nobody_is_erased)
        else {
            return Ok(None);
        };

        // Nor does the end of a suspension void it.
        sources.others.extend(sources.suspended(view)?.into_iter().map(Source::Author));
        let below = Key { position: Position(watermark.position.0 + 1), ..watermark.position.key() };
        let found = merge(view, &sources, None, Range { since: None, floor: Key::MIN, below, count })?;
        let whole = found.len() < count;
        let floor = found.last().filter(|_| !whole).map_or(Key::MIN, |oldest| oldest.key);
        // Posts deleted since the watermark still count: a restore can undo the delete and leave it sound.
        let deleted = deleted.filter(|post| sources.has_author(post.author) && post.key >= floor);
        let all =
            found
                .iter()
                .filter_map(|&Candidate { key, source, .. }| {
                    if let Source::Author(author) = source { Some(Ref { key, author }) } else { None }
                })
                .chain(deleted);
        let mut references: Vec<_> = all.filter(|post| post.key.position <= watermark.position).collect();
        references.sort_unstable();
        references.dedup();
        Ok((whole || !references.is_empty()).then_some((references, whole)))
    }
}

impl Pulled {
    /// False if the inbox was replaced, trimmed or lost meanwhile.
    pub async fn finish(self) -> Result<bool> {
        let Begun { builder, ticket } = &self.begun;
        let is_built = builder.inboxes.finish_build(ticket, &self.oldest_first, self.whole).await?;
        builder.metrics.builds.inc_by(is_built.into());
        Ok(is_built)
    }
}
