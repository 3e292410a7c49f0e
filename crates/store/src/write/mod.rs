//! Every write, as methods of one transaction.
//!
//! A write is a plain function over tables in memory. Where they lack a row, it notes the row and stops; the
//! transaction loads all that was noted, and runs it again. The lock makes this the only writer, so rows that were
//! read once stay true. Nothing reaches the database before the commit, so a write that is refused is undone in
//! memory, and any group of writes costs the same few round trips as one.

mod acts;
mod batch;
mod comments;
mod edge_news;
mod edges;
mod erasure;
mod filings;
mod follows;
mod groups;
mod lists;
mod load;
mod marks;
mod mentions;
mod muted_words;
mod notices;
mod plain_sight;
mod posts;
mod purge;
mod reactions;
mod recipients;
mod reports;
mod reposts;
mod rows;
mod save;
mod suspension;
mod tables;
mod users;
mod webhooks;

use std::time::Duration;

pub use comments::comment_not_found;
pub use erasure::has_work as has_erasure_work;
use fanline_model::{
    Change, Commit, Event, EventType, Id, Mark, Named, Position, Result, Revision, Standing, Subject, Time,
    UserId,
};
pub use groups::group_not_found;
pub use lists::{ListMember, list_not_found};
pub use marks::Marked;
pub use posts::{Created, post_not_found};
pub use reactions::Target;
pub use reports::report_not_found;
pub use rows::{Decision, Stop};
pub use tables::Saved;
use tables::{Savepoint as TablesSavepoint, Tables};
pub use webhooks::{Claim, Lease, Progress};

use crate::{
    events, log,
    options::Options,
    sql::{Connection, Lock},
};

/// A clock that goes back by no more than this is waited for, so that times keep the order of commit. One that goes
/// back further was wrong, and is believed at once.
const CLOCK_JITTER: Duration = Duration::from_secs(10);

/// The user whose token asks for a write, or `None` for the key.
pub type Actor<'a> = Option<&'a Id>;

/// What came of asking to follow or to join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Granted,
    Requested,
}

/// Where the write that is being decided comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Request,
    /// It is history, and notifies nobody.
    Batch,
    /// A batch with so many follows that they leave no revisions.
    Import,
}

pub struct Committed {
    /// The log's end before this commit, and the commit's entry. Marks alone make no entry.
    pub logged: Option<(Mark, Commit)>,
    pub saved: Saved,
}

pub struct Transaction<'a> {
    db: &'a mut dyn Connection,
    options: &'a Options,
    lock: Option<Lock>,
    previous: Mark,
    /// The database's clock when the transaction began.
    now: Time,
    counters: Counters,
    tables: Tables,
    /// Something was changed in the database itself.
    has_written: bool,
    origin: Origin,
}

#[derive(Clone, Copy)]
struct Counters {
    first_position: Option<Position>,
    last_position: Position,
    last_time: Time,
    new_users: u32,
}

pub struct Savepoint(Counters, TablesSavepoint);

impl<'a> Transaction<'a> {
    pub(crate) fn begin(
        db: &'a mut dyn Connection,
        options: &'a Options,
        lock: Lock,
    ) -> Result<Transaction<'a>> {
        let now = db.begin_write(lock)?;
        Transaction::new(db, options, Some(lock), now)
    }

    pub(crate) fn begin_large(
        db: &'a mut dyn Connection,
        options: &'a Options,
        lock: Lock,
    ) -> Result<Transaction<'a>> {
        let transaction = Transaction::begin(db, options, lock)?;
        transaction.db.expect_many_rows()?;
        Ok(transaction)
    }

    /// Decides writes on a snapshot, with no lock, to learn whether they would be refused. It cannot be committed.
    pub(crate) fn rehearse(db: &'a mut dyn Connection, options: &'a Options) -> Result<Transaction<'a>> {
        Transaction::new(db, options, None, Time::now())
    }

    fn new(
        db: &'a mut dyn Connection,
        options: &'a Options,
        lock: Option<Lock>,
        now: Time,
    ) -> Result<Transaction<'a>> {
        let now = now.plus(options.clock_error);
        let (previous, previous_time) = log::end_and_time(db)?;
        let last_time =
            if previous_time.since(now) <= CLOCK_JITTER { previous_time } else { Time(now.0 - 1) };
        let counters =
            Counters { first_position: None, last_position: previous.position, last_time, new_users: 0 };
        Ok(Transaction {
            db,
            options,
            lock,
            previous,
            now,
            counters,
            tables: Tables::default(),
            has_written: false,
            origin: Origin::Request,
        })
    }

    /// Runs `write` until it lacks nothing. If it is refused, it leaves nothing behind.
    pub fn decide<T>(&mut self, mut write: impl FnMut(&mut Transaction) -> Decision<T>) -> Result<T> {
        loop {
            match self.attempt(&mut write) {
                Ok(value) => return Ok(value),
                Err(Stop::Refused(error)) => return Err(error),
                Err(Stop::Missing) => self.load()?,
            }
        }
    }

    /// Runs `write` once, and undoes it unless it succeeds.
    pub(crate) fn attempt<T>(&mut self, write: impl FnOnce(&mut Transaction) -> Decision<T>) -> Decision<T> {
        let savepoint = self.savepoint();
        write(self).inspect_err(|_| self.undo_to(savepoint))
    }

    pub(crate) fn savepoint(&mut self) -> Savepoint {
        Savepoint(self.counters, self.tables.savepoint())
    }

    pub(crate) fn undo_to(&mut self, Savepoint(counters, tables): Savepoint) {
        self.counters = counters;
        self.tables.undo_to(tables);
    }

    pub(crate) fn load(&mut self) -> Result<()> {
        self.tables.load(self.db)
    }

    /// The connection, for a job that has the transaction to itself and writes what no table here holds.
    pub(crate) fn write_directly(&mut self) -> &mut dyn Connection {
        self.has_written = true;
        self.db
    }

    /// Says that the tables were filled from outside the log, with positions up to `last`.
    pub(crate) fn record_reload(&mut self, last: Position) -> Result<()> {
        self.counters.last_position = self.counters.last_position.max(last);
        self.record(Change::Reloaded);
        self.emit(EventType::DumpLoaded, []);
        // No earlier head or cursor can be brought up to date.
        events::trim(self.db, Position::MAX)
    }

    fn record(&mut self, change: Change) -> Position {
        let (position, _) = self.tick();
        self.tables.changes.push((position, change));
        position
    }

    fn emit<const N: usize>(&mut self, kind: EventType, ids: [Named; N]) {
        assert_eq!(N, kind.fields().len(), "an event has an id for each field");
        self.tables.events.push(Event { kind, ids: ids.into() });
    }

    /// Keeps what the change that was just recorded has replaced.
    fn revise(&mut self, subject: Subject, was: Revision) {
        self.tables.revisions.push((subject, self.counters.last_position, was));
    }

    /// The next position, and the time that goes with it. They are the same unless the clock has been ahead.
    fn tick(&mut self) -> (Position, Time) {
        let Counters { first_position, last_position, last_time, .. } = &mut self.counters;
        *last_time = Time(last_time.0 + 1).max(self.now);
        *last_position = Position((last_position.0 + 1).max(last_time.0));
        first_position.get_or_insert(*last_position);
        (*last_position, *last_time)
    }

    pub(crate) fn rollback(self) -> Result<()> {
        self.db.rollback()
    }

    /// `may_push` has the last word on each new post that its author's tier would push.
    pub(crate) fn commit(
        mut self,
        may_push: impl Fn(UserId, Standing, Time) -> bool,
    ) -> Result<Option<Committed>> {
        let lock = self.lock.expect("a rehearsal is not committed");
        let is_logged = self.has_written || self.tables.has_logged_changes();
        assert!(!is_logged || lock != Lock::Marks, "only marks may be written without the log's lock");
        if !is_logged && !self.tables.has_changed_marks() {
            return self.rollback().map(|()| None);
        }
        // Every such commit is in the log, so that a restore which loses it is noticed.
        let events = std::mem::take(&mut self.tables.events);
        let first = self.counters.first_position.unwrap_or_else(|| self.tick().0);
        while self.counters.last_position.0 + 1 - first.0 < events::rows_for(&events) as i64 {
            self.tick();
        }
        let mut changes = std::mem::take(&mut self.tables.changes);
        self.settle_pushes(&mut changes, may_push);
        self.db.gather_writes();
        let (saved, notified) =
            std::mem::take(&mut self.tables).save(self.db, self.counters.last_position)?;
        changes.extend(notified.into_iter().map(|user| (self.tick().0, Change::Notified { user })));
        let mark = Mark { position: self.counters.last_position, tag: rand::random() };
        let commit = is_logged.then_some(Commit { mark, at: self.counters.last_time, changes });
        if let Some(commit) = &commit {
            events::append(self.db, commit, first, &events)?;
            log::append(self.db, commit)?;
        }
        self.db.commit()?;
        Ok(Some(Committed { logged: commit.map(|commit| (self.previous, commit)), saved }))
    }

    /// Asked only now, since a write may be decided several times and the push budget must pay once.
    fn settle_pushes(
        &mut self,
        changes: &mut [(Position, Change)],
        may_push: impl Fn(UserId, Standing, Time) -> bool,
    ) {
        for (position, change) in changes {
            if let Change::Posted { key, author, pushed: pushed @ true, .. } = change
                && !may_push(*author, self.loaded_user(*author).standing(), self.now)
            {
                *pushed = false;
                self.change_user(*author, |row| {
                    row.change_author(|author| author.record_unpushed(*key, *position))
                });
            }
        }
    }

    /// Whether this transaction made the user, who therefore has no rows to load.
    fn is_new_user(&self, user: UserId) -> bool {
        self.tables.last_stored_user.is_some_and(|last| user > last)
    }
}
