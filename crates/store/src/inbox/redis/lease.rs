//! Keeps a copy of a database, such as one for staging, away from the original's inboxes.
//!
//! Nothing in a physical copy tells it from the standby that takes over in a failover. What differs is that the
//! original goes on running. So one running database at a time holds a short lease on a namespace, and only its
//! nodes write there. After a restart or a failover the lease runs out, and passes on with the inboxes. If another
//! database keeps renewing it, ours is a copy: it stores a new namespace, which all of its nodes then read.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::{Code, Result};
use parking_lot::{Mutex, RwLock};

use super::{keys::Keys, router::Router, scripts::LEASE, server::Caller};
use crate::{Store, identity};

/// Nodes renew a lease with each heartbeat, about once a second.
const TERM: Duration = Duration::from_secs(3);
/// A holder that has stopped is gone well before this.
const PROOF_OF_RENEWAL: Duration = TERM.saturating_mul(2);

/// The keys that this node's inboxes are under.
pub struct Namespace {
    current: RwLock<Current>,
}

struct Current {
    keys: Arc<Keys>,
    is_leased: bool,
}

impl Namespace {
    pub fn new(keys: Keys, is_leased: bool) -> Namespace {
        Namespace { current: RwLock::new(Current { keys: Arc::new(keys), is_leased }) }
    }

    /// Reading needs no lease: an inbox is used only if its watermark is in the reader's own log.
    pub fn keys(&self) -> Arc<Keys> {
        self.current.read().keys.clone()
    }

    pub fn keys_for_writing(&self) -> Result<Arc<Keys>> {
        let current = self.current.read();
        if !current.is_leased {
            return Err(Code::Unavailable.because("Redis: this database does not hold its keys' lease yet"));
        }
        Ok(current.keys.clone())
    }
}

pub struct Lease {
    store: Arc<Store>,
    rival: Mutex<Option<Rival>>,
}

/// Another database, which has held the lease each time that we asked.
struct Rival {
    database: String,
    since: Instant,
}

impl Lease {
    pub fn new(store: Arc<Store>) -> Lease {
        Lease { store, rival: Mutex::new(None) }
    }

    /// Takes or renews the lease, and brings `namespace` up to date. An error leaves it as it was.
    pub async fn renew(&self, router: &Router, namespace: &Namespace) -> Result<()> {
        let identity = identity::read(&self.store).await?;
        let (keys, partition) = (Keys::new(&identity.namespace), router.first_reachable_partition());
        let mut call = LEASE.call(1);
        call.arg(keys.lease(partition)).arg(&identity.database).arg(TERM.as_millis() as u64);
        let rival: Option<String> = router.send(partition, Caller::Background, &call, Some(&LEASE)).await?;
        *namespace.current.write() = Current { keys: Arc::new(keys), is_leased: rival.is_none() };
        if self.note_rival(rival) > PROOF_OF_RENEWAL {
            identity::leave_namespace(&self.store, identity.namespace).await?;
            tracing::info!("another copy of this database uses the same Redis, so this one takes new keys");
        }
        Ok(())
    }

    /// Gives the time for which this same rival has held the lease.
    fn note_rival(&self, database: Option<String>) -> Duration {
        let mut rival = self.rival.lock();
        if rival.as_ref().map(|rival| &rival.database) != database.as_ref() {
            *rival = database.map(|database| Rival { database, since: Instant::now() });
        }
        rival.as_ref().map_or(Duration::ZERO, |rival| rival.since.elapsed())
    }
}
