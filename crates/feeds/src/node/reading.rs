//! One request's access to the node: attempts against the caches, and loads of what they lacked.

use std::{cell::RefCell, sync::Arc, time::Duration};

use fanline_model::{Key, Order, Result, Source};
use fanline_store::{read::sources::Stretch, too_many_waiting};
use tokio::sync::SemaphorePermit;

use super::{
    Node,
    lacking::{Found, Lacking},
    loads::{Known, restored},
    shared::SharedCache,
    sharing::OUTBOXES,
    view::{Attempt, Loaded, MOST_REFRESHES, View},
};

const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Reading<'n> {
    node: &'n Arc<Node>,
    generation: Option<u64>,
    /// All that this request has loaded, so that it finishes however small the caches are.
    loaded: Option<Box<Loaded>>,
    /// The right to hold loaded posts.
    post_load: Option<SemaphorePermit<'n>>,
}

impl<'n> Reading<'n> {
    pub(super) fn new(node: &'n Arc<Node>) -> Reading<'n> {
        Reading { node, generation: None, loaded: None, post_load: None }
    }

    /// Runs `attempt` until it lacks nothing. It holds the node's lock, so it must not block.
    pub async fn resolve<T>(&mut self, mut attempt: impl FnMut(&View) -> Attempt<T>) -> Result<T> {
        let pool = &self.node.store.pool;
        let mut permit = None;
        loop {
            let (mut lacking, known) = match self.attempt(&mut attempt)? {
                Ok(value) => return Ok(value),
                Err(lacking) => lacking,
            };
            if lacking.has_posts() && self.post_load.is_none() {
                self.post_load = self.node.post_loads.try_acquire().ok();
                if self.post_load.is_none() {
                    // Holding a connection meanwhile would keep it from those who are being waited for.
                    permit = None;
                    drop(lacking);
                    self.post_load = Some(Box::pin(wait_to_load_posts(self.node)).await?);
                    continue;
                }
            }
            // One who has waited for a connection has just asked Redis.
            if let Some(shared) = self.node.shared_cache.get().filter(|_| permit.is_none()) {
                Box::pin(self.load_shared(shared, &mut lacking, known)).await?;
                if lacking.is_empty() {
                    continue;
                }
            }
            lacking.facts.trim();
            if lacking.is_light() && permit.is_none() {
                self.keep(Box::pin(self.node.load_with_others(lacking.into(), known)).await?);
                continue;
            }
            match permit.take().or_else(|| pool.free_permit()) {
                Some(permit) => self.keep(Box::pin(self.node.load(permit, lacking.into(), known)).await?),
                // Whoever is ahead may be loading the same things, so look again after the wait.
                None => permit = Some(Box::pin(pool.permit()).await?),
            }
        }
    }

    /// Runs `attempt` once, and loads nothing.
    pub fn probe<T>(&mut self, attempt: impl FnOnce(&View) -> Attempt<T>) -> Result<Option<T>> {
        Ok(self.attempt(attempt)?.ok())
    }

    /// Lets a long scan free the posts that it has finished with.
    pub fn drop_posts(&mut self) {
        self.loaded.iter_mut().for_each(|loaded| loaded.facts.drop_posts());
    }

    /// The same, and lets another request load posts. It must come before any wait for another read, or for a scorer.
    pub fn release_posts(&mut self) {
        self.drop_posts();
        self.post_load = None;
    }

    fn attempt<T>(
        &mut self,
        attempt: impl FnOnce(&View) -> Attempt<T>,
    ) -> Result<Result<T, (Box<Lacking>, Known)>> {
        let state = self.node.state.read();
        if *self.generation.get_or_insert(state.generation) != state.generation {
            return Err(restored());
        }
        if let Some(loaded) = self.loaded.as_mut().filter(|loaded| loaded.refreshes < MOST_REFRESHES)
            && loaded.read_from.is_some_and(|from| {
                loaded.facts.drop_overtaken(&state.caches, &state.authors, &state.revised, from)
            })
        {
            // A group may have finished moving its posts into a topic since these were read.
            loaded.outboxes.retain(|(source, _), _| matches!(source, Source::Author(_)));
            (loaded.read_from, loaded.refreshes) = (None, loaded.refreshes + 1);
        }
        let (loaded, sizes) = (self.loaded.as_deref(), self.node.outbox_sizes);
        let lacking = RefCell::default();
        let outcome = attempt(&View::new(&state, loaded, sizes, &lacking));
        let known = Known { generation: state.generation, mark: state.recent.end() };
        Ok(outcome.map_err(|_| (lacking.into_inner().expect("a view notes what is missing"), known)))
    }

    /// Takes what it finds off `lacking`.
    async fn load_shared(&mut self, shared: &SharedCache, lacking: &mut Lacking, known: Known) -> Result<()> {
        let top = |(order, stretch): &(Order, Stretch)| {
            (stretch.beyond == Key::MAX).then_some((stretch.source, *order))
        };
        let mut keys = lacking.facts.shared_keys();
        keys.extend(lacking.stretches.iter().filter_map(|wanted| (OUTBOXES.key)(&top(wanted)?)));
        if keys.is_empty() {
            return Ok(());
        }
        let (entries, read_at) = shared.read(self.node, keys).await?;
        if entries.is_empty() {
            return Ok(());
        }
        let mut found = Found { facts: lacking.facts.take_shared(&entries), read_at, ..Found::default() };
        lacking.stretches.retain(|wanted| {
            let outbox = top(wanted).and_then(|id| Some((id, OUTBOXES.find(&id, &entries)?)));
            outbox.map(|(id, outbox)| found.outboxes.insert((id, Key::MAX), outbox)).is_none()
        });
        self.node.install(&found, known.generation)?;
        self.keep(found);
        Ok(())
    }

    fn keep(&mut self, Found { facts, outboxes, read_at }: Found) {
        let loaded = self.loaded.get_or_insert_default();
        loaded.facts.extend(facts);
        loaded.read_from.get_or_insert(read_at);
        for ((id, _), stretch) in outboxes {
            loaded.outboxes.entry(id).or_default().push(stretch);
        }
    }
}

async fn wait_to_load_posts(node: &Node) -> Result<SemaphorePermit<'_>> {
    let permit =
        tokio::time::timeout(LONGEST_WAIT, node.post_loads.acquire()).await.ok().and_then(Result::ok);
    permit.ok_or_else(too_many_waiting)
}
