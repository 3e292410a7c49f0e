//! One request's access to the node: attempts against the caches, and loads of what they lacked.

use std::cell::RefCell;

use fanline_model::{AuthorRow, Code, Error, Id, Key, Mark, Order, Position, Result, UserId};
use fanline_store::{
    Turn, log,
    read::posts::{self, Stretch},
    sql::Connection,
};
use foldhash::HashMap;

use super::{
    Item, Node, Recent,
    facts::{Facts, Filed, Wants},
    outbox::{Outbox, OutboxId, OutboxSizes},
    state::State,
};

/// Keys asked for in one load. A wider read takes several turns, so that others get theirs.
const MOST_KEYS_IN_A_LOAD: usize = 32_768;

/// How often one request reloads a viewer whom the log keeps changing. Its first load was already fresh.
const MOST_REFRESHES: u8 = 4;

/// The view has noted what it lacks. Only a view makes one, so an attempt that fails always makes progress.
pub struct Missing(());

pub type Attempt<T> = std::result::Result<T, Missing>;

pub struct Reading<'n> {
    node: &'n Node,
    generation: Option<u64>,
    /// All that this request has loaded, so that it finishes however small the caches are.
    loaded: Option<Box<Loaded>>,
}

#[derive(Default)]
struct Loaded {
    facts: Facts,
    /// No fact that decides visibility was read before this.
    read_from: Option<Position>,
    refreshes: u8,
    outboxes: HashMap<OutboxId, Vec<Outbox>>,
}

#[derive(Default)]
struct Lacking {
    facts: Wants,
    stretches: Vec<(Order, Stretch)>,
    keys: usize,
}

/// The node's state between two commits, and what this request has loaded.
pub struct View<'a> {
    state: &'a State,
    loaded: Option<&'a Loaded>,
    sizes: OutboxSizes,
    lacking: RefCell<Option<Box<Lacking>>>,
}

impl<'n> Reading<'n> {
    pub(super) fn new(node: &'n Node) -> Reading<'n> {
        Reading { node, generation: None, loaded: None }
    }

    /// Runs `attempt` until it lacks nothing. It holds the node's lock, so it must not block.
    pub async fn resolve<T>(&mut self, mut attempt: impl FnMut(&View) -> Attempt<T>) -> Result<T> {
        let pool = &self.node.store.pool;
        let mut turn = None;
        loop {
            let (lacking, mark) = match self.attempt(&mut attempt)? {
                Ok(value) => return Ok(value),
                Err(lacking) => lacking,
            };
            match turn.take().or_else(|| pool.free_turn()) {
                Some(turn) => Box::pin(self.load(turn, lacking, mark)).await?,
                // Whoever is ahead may be loading the same things, so look again after the wait.
                None => turn = Some(Box::pin(pool.turn()).await?),
            }
        }
    }

    /// Runs `attempt` once, and loads nothing.
    pub fn probe<T>(&mut self, attempt: impl FnOnce(&View) -> Attempt<T>) -> Result<Option<T>> {
        Ok(self.attempt(attempt)?.ok())
    }

    /// Lets a long scan free the posts that it has finished with.
    pub fn drop_items(&mut self) {
        self.loaded.iter_mut().for_each(|loaded| loaded.facts.drop_items());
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
            && loaded.read_from.is_some_and(|from| loaded.facts.drop_overtaken(&state.shelves, from))
        {
            (loaded.read_from, loaded.refreshes) = (None, loaded.refreshes + 1);
        }
        let (loaded, sizes) = (self.loaded.as_deref(), self.node.outbox_sizes);
        let view = View { state: &state, loaded, sizes, lacking: RefCell::default() };
        Ok(attempt(&view)
            .map_err(|Missing(())| (view.lacking.take().unwrap_or_default(), state.recent.end())))
    }

    async fn load(&mut self, turn: Turn, lacking: Box<Lacking>, known: Mark) -> Result<()> {
        let load = move |db: &mut dyn Connection| match log::end_after(db, known)? {
            Some(end) => {
                Ok(Some((end.position, lacking.facts.load(db)?, load_outboxes(db, &lacking.stretches)?)))
            }
            None => Ok(None),
        };
        let (read_at, facts, outboxes) =
            self.node.store.pool.snapshot(&turn, load).await?.ok_or_else(restored)?;
        // The node must not see part of a commit through a fill before it has applied the rest.
        self.node.reach(read_at).await?;
        {
            let mut state = self.node.state.write();
            if Some(state.generation) != self.generation {
                return Err(restored());
            }
            state.shelves.install(&facts, read_at);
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
        let runs = posts::stretches(db, order, &stretches)?.into_iter().zip(stretches);
        outboxes.extend(runs.map(|(keys, stretch)| ((stretch.author, order), Outbox::loaded(stretch, keys))));
    }
    Ok(outboxes)
}

fn restored() -> Error {
    Code::Unavailable.because("the database was restored or reloaded during this request")
}

impl<'a> View<'a> {
    /// The last position applied.
    pub fn head(&self) -> Position {
        self.state.recent.end().position
    }

    pub fn recent(&self) -> &'a Recent {
        &self.state.recent
    }

    pub fn author(&self, user: UserId) -> &'a AuthorRow {
        self.state.authors.get(user.0 as usize).unwrap_or(&AuthorRow::NEW)
    }

    /// False once this request has stopped reloading a viewer whom the log keeps changing.
    pub fn has_current_viewer(&self) -> bool {
        self.loaded.is_none_or(|loaded| loaded.refreshes < MOST_REFRESHES)
    }

    pub fn has_room_for_readers(&self) -> bool {
        self.state.shelves.relations.has_room()
    }

    pub fn has_room_for_outboxes(&self) -> bool {
        self.state.outboxes.have_room()
    }

    pub fn being_erased(&self) -> &'a [UserId] {
        &self.state.being_erased
    }

    pub fn get<F: Filed>(&self, key: &F::Key) -> Attempt<&'a F> {
        // The cache comes first: the log keeps it newer than anything that was loaded earlier.
        let found = F::cached(&self.state.shelves, key).or_else(|| F::loaded(&self.loaded?.facts).get(key));
        found.ok_or_else(|| self.lack(|lacking| F::wanted(&mut lacking.facts).push(key.clone())))
    }

    /// [`UserId::STRANGER`] for a name that was never mentioned.
    pub fn user(&self, name: &Id) -> Attempt<UserId> {
        self.get(name).copied()
    }

    /// A post, whoever may see it. `None` if it was deleted.
    pub fn item(&self, position: Position) -> Attempt<Option<&'a Item>> {
        self.get::<Option<Item>>(&position).map(Option::as_ref)
    }

    /// Brings what `touch` reads of these posts into the processor's cache. Waiting for memory is most of what a warm page costs,
    /// and in tight loops the waits overlap.
    pub fn prefetch(&self, posts: impl Iterator<Item = Position>, touch: impl Fn(&Item) -> u8) {
        let items: Vec<_> = posts.map(|post| self.state.shelves.items.peek(&post)).collect();
        std::hint::black_box(items.into_iter().flatten().flatten().fold(0, |sum, item| sum ^ touch(item)));
    }

    pub fn item_named(&self, id: &Id) -> Attempt<Option<&'a Item>> {
        self.get::<Option<Position>>(id)?.map_or(Ok(None), |position| self.item(position))
    }

    /// An author's next sort keys below `below`, oldest first, and whether they are all that is left.
    /// If not, there is at least one. A load asks for `needed` of them.
    pub fn outbox(
        &self,
        author: UserId,
        order: Order,
        below: Key,
        needed: usize,
    ) -> Attempt<(&'a [Key], bool)> {
        let cached = self.state.outboxes.get((author, order));
        if let Some(found) = cached.and_then(|window| window.below(below)) {
            return Ok(found);
        }
        let loaded = self.loaded.and_then(|loaded| loaded.outboxes.get(&(author, order)));
        loaded.into_iter().flatten().find_map(|stretch| stretch.below(below)).ok_or_else(|| {
            self.lack(|lacking| {
                if lacking.keys < MOST_KEYS_IN_A_LOAD {
                    let stretch = self.sizes.stretch(author, below, needed, cached, loaded.is_none());
                    lacking.keys += stretch.limit;
                    lacking.stretches.push((order, stretch));
                }
            })
        })
    }

    #[cold]
    fn lack(&self, note: impl FnOnce(&mut Lacking)) -> Missing {
        note(self.lacking.borrow_mut().get_or_insert_default());
        Missing(())
    }
}
