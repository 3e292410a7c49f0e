//! The node's state as one attempt at a read sees it.

use std::cell::{Cell, RefCell};

use fanline_model::{AuthorRow, Id, Key, Order, Position, Source, Subject, Time, UserId, limits::PAGE_BYTES};

use foldhash::HashMap;

use super::{
    engagements::Engagements,
    facts::{Facts, Listed},
    item::Item,
    lacking::Lacking,
    outbox::{Outbox, OutboxId, OutboxSizes},
    past::Past,
    recent::Recent,
    relations::Relations,
    revisions::{Dated, Revisions},
    state::State,
};

/// Keys asked for in one load. A wider read takes several turns, so that others get theirs.
const MOST_KEYS_IN_A_LOAD: usize = 32_768;
/// How often one request reloads a viewer whom the log keeps changing. Its first load was already fresh.
pub(super) const MOST_REFRESHES: u8 = 4;

/// The view has noted what it lacks. Only a view makes one, so an attempt that fails always makes progress.
pub struct Missing(());

pub type Attempt<T> = std::result::Result<T, Missing>;

/// Makes every attempt before it passes a failure on, so that one load fetches all that they lack.
pub fn try_all<T>(attempts: impl IntoIterator<Item = Attempt<T>>) -> Attempt<Vec<T>> {
    attempts.into_iter().collect::<Vec<_>>().into_iter().collect()
}

/// The things that pass the test. Like [`try_all`], it tests all of them before it fails.
pub fn try_filter<T: Copy>(
    all: impl Iterator<Item = T>,
    test: impl Fn(T) -> Attempt<bool>,
) -> Attempt<Vec<T>> {
    Ok(try_all(all.map(|one| Ok(test(one)?.then_some(one))))?.into_iter().flatten().collect())
}

#[derive(Default)]
pub(super) struct Loaded {
    pub facts: Facts,
    /// No fact that decides visibility was read before this.
    pub read_from: Option<Position>,
    pub refreshes: u8,
    pub outboxes: HashMap<OutboxId, Vec<Outbox>>,
}

/// The node's state between two commits, and what this request has loaded.
pub struct View<'a> {
    state: &'a State,
    loaded: Option<&'a Loaded>,
    sizes: OutboxSizes,
    lacking: &'a RefCell<Option<Box<Lacking>>>,
    past: Option<&'a Past>,
    trace: Option<&'a Trace>,
}

/// What an answer was made from: the posts, users' settings and groups that were looked at, and perhaps the clock.
#[derive(Default)]
pub struct Trace {
    pub subjects: RefCell<Vec<Subject>>,
    pub has_clock: Cell<bool>,
}

impl<'a> View<'a> {
    pub(super) fn new(
        state: &'a State,
        loaded: Option<&'a Loaded>,
        sizes: OutboxSizes,
        lacking: &'a RefCell<Option<Box<Lacking>>>,
    ) -> View<'a> {
        View { state, loaded, sizes, lacking, past: None, trace: None }
    }

    pub fn as_of<'p>(&self, past: &'p Past) -> View<'p>
    where
        'a: 'p,
    {
        View { past: Some(past), ..*self }
    }

    pub fn tracing<'t>(&self, trace: &'t Trace) -> View<'t>
    where
        'a: 't,
    {
        View { trace: Some(trace), ..*self }
    }

    pub fn note(&self, subject: Subject) {
        self.trace.iter().for_each(|trace| trace.subjects.borrow_mut().push(subject));
    }

    /// Changes whenever the node starts afresh.
    pub fn generation(&self) -> u64 {
        self.state.generation
    }

    /// May say so of a subject that was not.
    pub fn was_revised(&self, subject: Subject, since: Position) -> bool {
        self.state.revised.after(subject, since)
    }

    pub fn now(&self) -> Time {
        self.trace.iter().for_each(|trace| trace.has_clock.set(true));
        self.past.map_or_else(Time::now, |past| past.now)
    }

    /// Those after a position, oldest first. `None` if they are too many, or are not all stored.
    pub fn revisions(&self, subject: Subject, since: Position) -> Attempt<Option<&'a [Dated]>> {
        match self.was_revised(subject, since) {
            true => Ok(self.uncached::<Revisions>(&(subject, since))?.0.as_deref()),
            false => Ok(Some(&[])),
        }
    }

    /// The last position applied.
    pub fn head(&self) -> Position {
        self.state.recent.end().position
    }

    pub fn recent(&self) -> &'a Recent {
        &self.state.recent
    }

    pub fn engagements(&self) -> &'a Engagements {
        &self.state.engagements
    }

    pub fn author(&self, user: UserId) -> Attempt<&'a AuthorRow> {
        self.note(Subject::settings(user));
        if let Some(row) = self.past.and_then(|past| past.facts.authors.get(&user)) {
            return Ok(row);
        }
        self.state.authors.get(user).map_or_else(|| self.uncached(&user), Ok)
    }

    /// Fails unless all of these users' rows are at hand.
    pub fn require_authors(&self, users: impl IntoIterator<Item = UserId>) -> Attempt<()> {
        try_all(users.into_iter().map(|user| self.author(user).map(drop))).map(drop)
    }

    /// Whether a user is erased or suspended, and a reaction, comment or act of theirs may still be at hand. It needs no row.
    pub fn has_lately_left(&self, user: UserId) -> bool {
        if let Some(then) = self.past.and_then(|past| past.facts.authors.get(&user)) {
            return then.is_gone();
        }
        let has_left = self.state.leaving.iter().any(|(other, _)| *other == user)
            || self.state.just_left.contains(&user);
        if has_left {
            // A suspension may end.
            self.note(Subject::settings(user));
        }
        has_left
    }

    /// Whether this is a view of an earlier time.
    pub fn is_past(&self) -> bool {
        self.past.is_some()
    }

    /// False once this request has stopped reloading a viewer whom the log keeps changing.
    pub fn has_current_viewer(&self) -> bool {
        self.loaded.is_none_or(|loaded| loaded.refreshes < MOST_REFRESHES)
    }

    pub fn has_room_for_readers(&self) -> bool {
        self.state.caches.relations.has_room()
    }

    pub fn has_room_for_outboxes(&self) -> bool {
        self.state.outboxes.have_room()
    }

    /// Erased and suspended users who may still be in the tallies, each with a position by which they were hidden.
    pub fn leaving(&self) -> &'a [(UserId, Position)] {
        &self.state.leaving
    }

    pub fn get<F: Listed>(&self, key: &F::Key) -> Attempt<&'a F> {
        if let Some(fact) = self.past.and_then(|past| F::loaded(&past.facts).get(key)) {
            return Ok(fact);
        }
        // The cache comes first: the log keeps it newer than anything that was loaded earlier.
        F::cached(&self.state.caches, key).map_or_else(|| self.uncached(key), Ok)
    }

    /// For a fact that the log does not keep current. One that this request loaded is fresh enough.
    pub fn get_if<F: Listed>(&self, key: &F::Key, is_current: impl FnOnce(&F) -> bool) -> Attempt<&'a F> {
        F::cached(&self.state.caches, key)
            .filter(|fact| is_current(fact))
            .map_or_else(|| self.uncached(key), Ok)
    }

    /// Has the next load, if there is one, include this fact.
    pub fn prefetch<F: Listed>(&self, key: &F::Key) {
        let _ = self.get::<F>(key);
    }

    fn uncached<F: Listed>(&self, key: &F::Key) -> Attempt<&'a F> {
        let loaded = self.loaded.and_then(|loaded| F::loaded(&loaded.facts).get(key));
        loaded.ok_or_else(|| self.lack(|lacking| F::wanted(&mut lacking.facts).push(key.clone())))
    }

    /// [`UserId::STRANGER`] for a name that was never mentioned.
    pub fn user(&self, name: &Id) -> Attempt<UserId> {
        self.get(name).copied()
    }

    /// Of a user or a list.
    pub fn relations(&self, owner: impl Into<i64>) -> Attempt<&'a Relations> {
        self.get(&owner.into())
    }

    /// A post, whoever may see it. `None` if it was deleted.
    pub fn item(&self, position: Position) -> Attempt<Option<&'a Item>> {
        self.note(Subject::post(position));
        let item = self.get::<Option<Item>>(&position)?.as_ref();
        // Another request may have cached it without the text that this one has loaded.
        if item.is_some_and(|item| item.unread_bytes().is_some())
            && let Some(loaded) = self.loaded.and_then(|loaded| loaded.facts.items.get(&position))
            && loaded.as_ref().is_none_or(|loaded| loaded.unread_bytes().is_none())
        {
            return Ok(loaded.as_ref());
        }
        Ok(item)
    }

    /// Fails unless the item can be shown. One load takes about a page of text.
    pub fn require_text(&self, item: &Item) -> Attempt<()> {
        let Some(bytes) = item.unread_bytes() else { return Ok(()) };
        Err(self.lack(|lacking| {
            if lacking.text_bytes <= PAGE_BYTES && !lacking.texts.contains(&item.key.position) {
                lacking.text_bytes += bytes;
                lacking.texts.push(item.key.position);
            }
        }))
    }

    /// Brings what `touch` reads of these posts into the processor's cache. Waiting for memory is most of what a warm page costs,
    /// and in tight loops the waits overlap.
    pub fn warm(&self, posts: impl Iterator<Item = Position>, touch: impl Fn(&Item) -> u8) {
        let items: Vec<_> = posts.map(|post| self.state.caches.items.peek(&post)).collect();
        std::hint::black_box(items.into_iter().flatten().flatten().fold(0, |sum, item| sum ^ touch(item)));
    }

    /// Has the next load, if there is one, include this post.
    pub fn prefetch_post(&self, id: &Id) {
        let _ = self.item_named(id);
    }

    pub fn item_named(&self, id: &Id) -> Attempt<Option<&'a Item>> {
        self.get::<Option<Position>>(id)?.map_or(Ok(None), |position| self.item(position))
    }

    /// A source's next sort keys below `below`, oldest first, and whether they are all that is left.
    /// If not, there is at least one. A load asks for `needed` of them.
    pub fn outbox(
        &self,
        source: Source,
        order: Order,
        below: Key,
        needed: usize,
    ) -> Attempt<(&'a [Key], bool)> {
        let cached = self.state.outboxes.get((source, order));
        if let Some(found) = cached.and_then(|window| window.below(below)) {
            return Ok(found);
        }
        let loaded = self.loaded.and_then(|loaded| loaded.outboxes.get(&(source, order)));
        loaded.into_iter().flatten().find_map(|stretch| stretch.below(below)).ok_or_else(|| {
            self.lack(|lacking| {
                if lacking.sort_keys < MOST_KEYS_IN_A_LOAD {
                    let stretch = self.sizes.stretch(source, below, needed, cached, loaded.is_none());
                    lacking.sort_keys += stretch.limit;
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
