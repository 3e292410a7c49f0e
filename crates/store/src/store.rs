use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use fanline_model::{Code, Id, Position, Result, Time};

use crate::{
    api_key,
    connections::{Connections, Link},
    events,
    expiry::OldRows,
    log,
    migrations::{self, Installation},
    options::Options,
    pool::Pool,
    postgres::Postgres,
    replicas::Replicas,
    sql::{Backend, Connection, Dialect, Lock},
    write::{self, Decision, Transaction},
    writer::{Company, Observer, Writer},
};

const LOG_ROWS_IN_A_STEP: usize = 2_000;

pub struct Store {
    pub installation: Installation,
    pub pool: Pool,
    pub replicas: Replicas,
    backend: Arc<dyn Backend>,
    connections: Arc<Connections>,
    options: Arc<Options>,
    writer: Writer,
    /// `None` with SQLite, whose one lock a second writer would only wait for.
    marks_writer: Option<Writer>,
    /// When this node was last asked for a small write, in microseconds.
    last_small_write: AtomicI64,
}

impl Store {
    /// Blocks while it migrates.
    pub fn open(
        backend: Arc<dyn Backend>,
        options: &Options,
        observer: Arc<dyn Observer>,
    ) -> anyhow::Result<Store> {
        let replica = |url: &String| anyhow::Ok(Arc::new(Postgres::replica(url)?) as Arc<dyn Backend>);
        let replicas = options.replicas.iter().map(replica).collect::<anyhow::Result<_>>()?;
        let mut db = backend.connect()?;
        let installation = migrations::migrate(&mut *db, backend.dialect())?;
        let (options, connections) = (Arc::new(options.clone()), Connections::new(backend.clone()));
        let start_writer =
            |lock| Writer::start(Link::new(connections.clone()), lock, options.clone(), observer.clone());
        let (readers, marks_writer) = match backend.dialect() {
            Dialect::Sqlite => (std::thread::available_parallelism()?.get().clamp(4, 8), None),
            Dialect::Postgres => {
                api_key::agree(&mut *db, &installation.id, &options.api_keys, options.replace_key)?;
                (8, Some(start_writer(Lock::Marks)?))
            }
        };
        let (writer, readers) = (start_writer(Lock::Log)?, options.pool_size.unwrap_or(readers));
        Ok(Store {
            installation,
            pool: Pool::new(connections.clone(), readers),
            replicas: Replicas::new(replicas, readers),
            backend,
            connections,
            options,
            writer,
            marks_writer,
            last_small_write: AtomicI64::new(0),
        })
    }

    pub fn describe(&self) -> String {
        self.backend.describe()
    }

    /// Whether other nodes may be writing too.
    pub fn is_shared(&self) -> bool {
        self.backend.dialect() == Dialect::Postgres
    }

    /// A connection outside the pool, for long or constant work.
    pub fn link(&self) -> Link {
        Link::new(self.connections.clone())
    }

    /// Runs queries on one snapshot. They may be run a second time.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut dyn Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.pool.snapshot(&self.pool.permit().await?, work).await
    }

    /// Returns once the write is on disk and the observer has been told. It is decided together with the others that
    /// are waiting, perhaps several times, and only the last decision counts.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut Transaction) -> Decision<T> + Send + 'static,
    ) -> Result<T> {
        self.last_small_write.store(Time::now().0, Relaxed);
        self.writer.write(Company::Grouped, work).await
    }

    /// The same for seen marks and markers, which wait for no other kind of write.
    pub async fn write_marks<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut Transaction) -> Decision<T> + Send + 'static,
    ) -> Result<T> {
        self.last_small_write.store(Time::now().0, Relaxed);
        self.marks_writer.as_ref().unwrap_or(&self.writer).write(Company::Grouped, work).await
    }

    /// The same for a webhook's place and lease. They are not a caller's write, so the store stays quiet.
    pub async fn write_webhook<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut Transaction) -> Decision<T> + Send + 'static,
    ) -> Result<T> {
        self.marks_writer.as_ref().unwrap_or(&self.writer).write(Company::Grouped, work).await
    }

    /// The same for large work, which gets a transaction to itself.
    pub async fn write_alone<T: Send + 'static>(
        &self,
        lock: Lock,
        mut work: impl FnMut(&mut Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.write(Company::Alone(lock), move |transaction| Ok(work(transaction)?)).await
    }

    /// Whether nobody has asked this node for a small write for so long.
    pub fn has_been_quiet_for(&self, span: Duration) -> bool {
        Time::now().since(Time(self.last_small_write.load(Relaxed))) >= span
    }

    /// The writes that the writer has not yet taken up.
    pub fn waiting_writes(&self) -> usize {
        self.writer.waiting()
    }

    /// Decides a write on a snapshot and stores nothing, to learn whether it would be refused.
    pub async fn rehearse<T: Send + 'static>(
        &self,
        mut work: impl FnMut(&mut Transaction) -> Decision<T> + Send + 'static,
    ) -> Result<T> {
        let options = self.options.clone();
        // A refusal is no reason to drop the connection.
        let rehearse =
            move |db: &mut dyn Connection| match Transaction::rehearse(db, &options)?.decide(&mut work) {
                Err(error) if !error.is_refusal() => Err(error),
                outcome => Ok(outcome),
            };
        self.read(rehearse).await?
    }

    /// Takes one step of an erasure, or of the clearing up that other writes leave, and says whether there was one to take.
    pub async fn erase_step(&self) -> Result<bool> {
        // Asked first without the log's lock, since there is nearly never anything to do.
        let has_work = self.read(write::has_erasure_work).await?;
        if has_work {
            self.write_alone(Lock::Log, |transaction| transaction.erase_step(None)).await?;
        }
        Ok(has_work)
    }

    /// Takes the next step of this user's erasure, ahead of others'.
    pub async fn erase_step_of(&self, name: Id) -> Result<()> {
        self.write_alone(Lock::Log, move |transaction| transaction.erase_step(Some(&name))).await
    }

    /// Says whether there may be more to trim.
    pub async fn trim_log(&self, keep: Duration) -> Result<bool> {
        let (count, first_kept) = self.read(move |db| log::expired(db, keep, LOG_ROWS_IN_A_STEP)).await?;
        if count > 0 {
            self.write_alone(Lock::Log, move |transaction| {
                log::trim(transaction.write_directly(), first_kept)
            })
            .await?;
        }
        Ok(count == LOG_ROWS_IN_A_STEP)
    }

    /// The same for events, revisions and notifications.
    pub async fn trim_history(&self, keep_changes: Duration, keep_notifications: Duration) -> Result<bool> {
        let find = move |db: &mut dyn Connection| {
            // A notification's acts are within a day of its number.
            let end = Position(Time::now().minus(keep_notifications + Duration::from_hours(24)).0);
            let all = [
                OldRows {
                    table: "revisions",
                    column: "position",
                    key: "subject, position",
                    end: events::first_covered(db)?,
                },
                OldRows { table: "notifications", column: "number", key: "number, recipient", end },
                OldRows {
                    table: "acts",
                    column: "number",
                    key: "actor, target, kind, recipient, notice",
                    end,
                },
                OldRows { table: "notices", column: "number", key: "number", end },
            ];
            let mut due = Vec::new();
            for rows in all {
                due.extend(rows.exist(db)?.then_some(rows));
            }
            Ok((events::expired(db, keep_changes, LOG_ROWS_IN_A_STEP)?, due))
        };
        let ((count, first_kept), due) = self.read(find).await?;
        if count == 0 && due.is_empty() {
            return Ok(false);
        }
        let most = self.options.erasure_step;
        let trim = move |transaction: &mut Transaction| {
            let db = transaction.write_directly();
            events::trim(db, first_kept)?;
            let removed = due.iter().map(|rows| rows.remove(db, most)).collect::<Result<Vec<_>>>()?;
            Ok(count == LOG_ROWS_IN_A_STEP || removed.contains(&most))
        };
        self.write_alone(Lock::Log, trim).await
    }

    /// Clears what was deleted out of the server's own files. False if it must be tried again.
    pub async fn scrub(&self) -> Result<bool> {
        let backend = self.backend.clone();
        tokio::task::spawn_blocking(move || backend.scrub())
            .await
            .map_err(|_| Code::Internal.because("scrubbing panicked"))?
    }

    pub async fn close(&self) {
        for writer in self.marks_writer.iter().chain([&self.writer]) {
            writer.stop().await;
        }
        let backend = self.backend.clone();
        let _ = tokio::task::spawn_blocking(move || backend.release()).await;
    }
}
