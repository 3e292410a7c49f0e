//! One request's access to the node: attempts against the caches, and loads of what they lacked.

use std::{cell::RefCell, sync::Arc, time::Duration};

use fanline_model::{Code, Error, Key, Mark, Order, Position, Result, Source};
use fanline_store::{
    Permit, log,
    read::sources::{self, Direction, Stretch},
    sql::Connection,
};
use tokio::sync::SemaphorePermit;

use super::{
    Node,
    fact::Snapshot,
    facts::Facts,
    item,
    outbox::{Outbox, OutboxId},
    shared::SharedCache,
    sharing::OUTBOXES,
    view::{Attempt, Lacking, Loaded, MOST_REFRESHES, View},
};

const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Reading<'n> {
    node: &'n Node,
    generation: Option<u64>,
    /// All that this request has loaded, so that it finishes however small the caches are.
    loaded: Option<Box<Loaded>>,
    /// The right to hold loaded posts.
    post_load: Option<SemaphorePermit<'n>>,
}

impl<'n> Reading<'n> {
    pub(super) fn new(node: &'n Node) -> Reading<'n> {
        Reading { node, generation: None, loaded: None, post_load: None }
    }

    /// Runs `attempt` until it lacks nothing. It holds the node's lock, so it must not block.
    pub async fn resolve<T>(&mut self, mut attempt: impl FnMut(&View) -> Attempt<T>) -> Result<T> {
        let pool = &self.node.store.pool;
        let mut permit = None;
        loop {
            let (mut lacking, mark) = match self.attempt(&mut attempt)? {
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
                Box::pin(self.load_shared(shared, &mut lacking)).await?;
                if lacking.is_empty() {
                    continue;
                }
            }
            match permit.take().or_else(|| pool.free_permit()) {
                Some(permit) => Box::pin(self.load(permit, lacking, mark)).await?,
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
    ) -> Result<Result<T, (Box<Lacking>, Mark)>> {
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
        Ok(outcome
            .map_err(|_| (lacking.into_inner().expect("a view notes what is missing"), state.recent.end())))
    }

    /// Takes what it finds off `lacking`.
    async fn load_shared(&mut self, shared: &SharedCache, lacking: &mut Lacking) -> Result<()> {
        let top = |(order, stretch): &(Order, Stretch)| {
            (stretch.beyond == Key::MAX).then_some((stretch.source, *order))
        };
        let mut keys = lacking.facts.shared_keys();
        keys.extend(lacking.stretches.iter().filter_map(|wanted| (OUTBOXES.key)(&top(wanted)?)));
        if keys.is_empty() {
            return Ok(());
        }
        let (entries, true_at) = shared.read(self.node, keys).await?;
        let (facts, mut outboxes) = (lacking.facts.take_shared(&entries), Vec::new());
        lacking.stretches.retain(|wanted| {
            let found = top(wanted).and_then(|id| Some((id, OUTBOXES.find(&id, &entries)?)));
            found.map(|found| outboxes.push(found)).is_none()
        });
        if entries.is_empty() { Ok(()) } else { self.keep(facts, outboxes, true_at) }
    }

    async fn load(&mut self, permit: Permit, lacking: Box<Lacking>, known: Mark) -> Result<()> {
        let (node, lacking) = (self.node, Arc::<Lacking>::from(lacking));
        let (is_shared, is_logged) = (node.store.is_shared(), lacking.facts.are_logged());
        let load = move |db: &mut dyn Connection| {
            let Some(end) = log::end_after(db, known)? else { return Ok(None) };
            let mut snapshot = Snapshot { db, position: end.position, is_shared };
            let mut facts = lacking.facts.load(&mut snapshot)?;
            if !lacking.texts.is_empty() {
                facts.items.extend(
                    lacking.texts.iter().copied().zip(item::load_whole(&mut snapshot, &lacking.texts)?),
                );
            }
            Ok(Some((end, facts, load_outboxes(db, &lacking.stretches)?)))
        };
        // A standby that has been promoted may hold the node's mark, and then writes of its own.
        let is_ours = |(end, ..): &(Mark, _, _)| {
            let end = *end;
            async move { node.reach(end.position).await.is_ok() && node.recent(|log| log.holds(end)) }
        };
        let of_replica = if is_logged { node.store.replicas.read(load.clone(), is_ours).await } else { None };
        let (Mark { position: read_at, .. }, facts, outboxes) = match of_replica {
            Some(found) => found,
            None => node.store.pool.snapshot(&permit, load).await?.ok_or_else(restored)?,
        };
        // The node must not see part of a commit through a fill before it has applied the rest.
        self.node.reach(read_at).await?;
        if let Some(shared) = node.shared_cache.get() {
            let mut entries = facts.pack();
            entries.extend(outboxes.iter().filter_map(|(id, outbox)| OUTBOXES.entry(id, outbox)));
            let state = node.state.read();
            if Some(state.generation) == self.generation {
                shared.add(&state, entries, read_at);
            }
        }
        self.keep(facts, outboxes, read_at)
    }

    /// Puts what was loaded into the caches, and keeps it for this request. The node has applied `read_at`.
    fn keep(&mut self, facts: Facts, outboxes: Vec<(OutboxId, Outbox)>, read_at: Position) -> Result<()> {
        {
            let mut state = self.node.state.write();
            if Some(state.generation) != self.generation {
                return Err(restored());
            }
            state.caches.install(&facts, read_at);
            facts.authors.iter().for_each(|(user, row)| state.authors.install(*user, *row, read_at));
            outboxes.iter().for_each(|(id, stretch)| state.outboxes.install(*id, stretch, read_at));
        }
        let loaded = self.loaded.get_or_insert_default();
        loaded.facts.extend(facts);
        loaded.read_from.get_or_insert(read_at);
        outboxes.into_iter().for_each(|(id, stretch)| loaded.outboxes.entry(id).or_default().push(stretch));
        Ok(())
    }
}

fn load_outboxes(db: &mut dyn Connection, wanted: &[(Order, Stretch)]) -> Result<Vec<(OutboxId, Outbox)>> {
    let mut outboxes = Vec::with_capacity(wanted.len());
    for order in [Order::Created, Order::Committed] {
        let stretches: Vec<_> = wanted.iter().filter(|(it, _)| *it == order).map(|(_, it)| *it).collect();
        let runs = sources::stretches(db, order, Direction::Older, &stretches)?.into_iter().zip(stretches);
        outboxes.extend(runs.map(|(keys, stretch)| ((stretch.source, order), Outbox::loaded(stretch, keys))));
    }
    Ok(outboxes)
}

async fn wait_to_load_posts(node: &Node) -> Result<SemaphorePermit<'_>> {
    let permit =
        tokio::time::timeout(LONGEST_WAIT, node.post_loads.acquire()).await.ok().and_then(Result::ok);
    permit.ok_or_else(|| Code::Overloaded.because("too many reads are waiting for the database"))
}

fn restored() -> Error {
    Code::Unavailable.because("the database was restored or reloaded during this request")
}
