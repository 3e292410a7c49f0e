//! Copies the WAL into the database on a thread of its own.
//!
//! Under steady writes only the writer can finish a checkpoint, and every write waits while it does. This thread
//! leaves it little to do.

use std::{
    fs::File,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle, Thread},
    time::Duration,
};

/// The length at which the writer finishes a checkpoint, so that the WAL starts again.
pub const WAL_PAGES: i64 = 16_384;
const LOOK_EVERY: Duration = Duration::from_millis(10);

pub struct Checkpoints {
    thread: Option<JoinHandle<()>>,
    shared: Arc<Shared>,
}

struct Shared {
    /// Closing it drops this process's locks on the database, so it is kept to the very end.
    file: File,
    stopping: AtomicBool,
}

impl Checkpoints {
    pub fn start(path: &Path) -> anyhow::Result<Checkpoints> {
        let (db, file) = (super::open(path)?, File::options().write(true).open(path)?);
        let shared = Arc::new(Shared { file, stopping: AtomicBool::new(false) });
        let own = shared.clone();
        let run = move || {
            // Where the file cannot be flushed this way, as on some of macOS's volumes, the writer does it all.
            if own.file.sync_data().is_err() {
                return;
            }
            while !own.stopping.load(Ordering::Relaxed) {
                // The writer will meet the same trouble, and report it.
                let _ = copy_ahead(&db, &own.file);
                thread::park();
                thread::sleep(LOOK_EVERY);
            }
        };
        Ok(Checkpoints {
            thread: Some(thread::Builder::new().name("checkpoints".into()).spawn(run)?),
            shared,
        })
    }

    /// To be unparked after each commit.
    pub fn thread(&self) -> Option<Thread> {
        self.thread.as_ref().map(|handle| handle.thread().clone())
    }

    pub fn stop(&mut self) {
        self.shared.stopping.store(true, Ordering::Relaxed);
        if let Some(handle) = self.thread.take() {
            handle.thread().unpark();
            let _ = handle.join();
        }
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Copies once more pages are waiting than the WAL has room left for. So a page that changes often is copied
/// only a few times, and the last copy is small.
fn copy_ahead(db: &rusqlite::Connection, file: &File) -> rusqlite::Result<()> {
    let lengths = |row: &rusqlite::Row| Ok((row.get::<_, i64>(1)?, row.get::<_, i64>(2)?));
    let (written, copied) = db.query_row("PRAGMA wal_checkpoint(NOOP)", [], lengths)?;
    if written < WAL_PAGES && written - copied > WAL_PAGES - written {
        db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], lengths)?;
        // SQLite does not flush a checkpoint that a commit overtook, which would leave that wait to the writer.
        if let Err(error) = file.sync_data() {
            // It counts the pages as copied, and only a recovery would take them from the WAL again.
            tracing::error!("cannot flush the database ({error}); stopping while the WAL holds every commit");
            std::process::exit(1);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        sql::{Backend, Lock},
        sqlite::Sqlite,
    };

    #[test]
    fn the_database_catches_up_before_the_writer_would_copy_and_the_wal_starts_again() {
        const PAGE: u64 = 4096;
        let folder = tempfile::tempdir().unwrap();
        let pages = |name: &str| (folder.path().join(name).metadata().unwrap().len() / PAGE) as i64;
        let sqlite = Sqlite::open(folder.path()).unwrap();
        let mut db = sqlite.connect().unwrap();
        db.script("CREATE TABLE things (bytes BLOB)").unwrap();
        let mut write_a_sixteenth = || {
            db.begin_write(Lock::Log).unwrap();
            db.script(&format!("INSERT INTO things VALUES (zeroblob({}))", WAL_PAGES as u64 / 16 * PAGE))
                .unwrap();
            db.commit().unwrap();
        };
        (0..9).for_each(|_| write_a_sixteenth());
        let is_copied = |_| {
            thread::sleep(LOOK_EVERY);
            pages("fanline.db") > WAL_PAGES / 2
        };
        assert!((0..6_000).any(is_copied));
        let has_started_again = |written| {
            write_a_sixteenth();
            written > 32 && pages("fanline.db-wal") < WAL_PAGES * 3 / 2
        };
        assert!((0..100).any(has_started_again));
    }
}
