//! The task that keeps the router's connections right, and logs outages.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::bail;
use foldhash::HashMap;
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{
    address::{Address, Layout},
    discovery::{Topology, discover},
    failure::{Failure, Kind},
    keys::Keys,
    router::Router,
    server::Server,
};
use crate::{inbox::PARTITIONS, server_url::Host};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// Sentinels can replace a primary that still answers us, and an ACL can change, so we look even when all is well.
const HEALTHY_PAUSE: Duration = Duration::from_secs(5);

pub struct Monitor {
    address: Address,
    keys: Keys,
    topology: Topology,
    router: Arc<Router>,
    outage: Option<Outage>,
}

/// Lasts from the warning until the line that ends it.
struct Outage {
    last_failure: Instant,
    /// Whether a warning has named a wrong setting.
    is_misconfigured: bool,
}

impl Monitor {
    /// Connects the router, and fails only if waiting would not help.
    pub async fn start(
        address: Address,
        keys: Keys,
        router: Arc<Router>,
    ) -> anyhow::Result<AbortOnDropHandle<()>> {
        let mut monitor = Monitor { address, keys, topology: Topology::default(), router, outage: None };
        let failure = monitor.repair().await;
        if let Some(Failure { kind: Kind::Misconfigured, cause }) = failure {
            bail!("cannot use {}: {cause}", monitor.address.describe());
        }
        monitor.report(failure.as_ref());
        Ok(AbortOnDropHandle::new(tokio::spawn(monitor.run(failure))))
    }

    async fn run(mut self, mut failure: Option<Failure>) {
        loop {
            if failure.is_none() {
                let _ = timeout(HEALTHY_PAUSE, self.router.needs_repair.notified()).await;
            }
            failure = self.repair().await;
            self.report(failure.as_ref());
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Brings the routes up to date, and gives the worst failure that remains.
    async fn repair(&mut self) -> Option<Failure> {
        // With no Sentinel to ask, the last primary is still the best guess.
        let discovery = discover(&self.address, &self.topology).await.map(|found| self.topology = found);
        let mut partitions_by_host: HashMap<&Host, Vec<usize>> = HashMap::default();
        for (partition, owner) in self.topology.owners.iter().enumerate() {
            match owner {
                Some(host) => partitions_by_host.entry(host).or_default().push(partition),
                None => self.router.set_server(partition, None),
            }
        }
        let connecting = partitions_by_host.iter().map(|(host, partitions)| self.connect(host, partitions));
        let mut failures: Vec<_> = join_all(connecting).await.into_iter().filter_map(Result::err).collect();
        if self.topology.owners.contains(&None) {
            failures.push(discovery.err().unwrap_or(Kind::Down.because("some slots have no shard")));
        }
        failures.into_iter().max_by_key(|failure| failure.kind)
    }

    /// Routes these partitions to the host, by the connections that there are if they still work.
    async fn connect(&self, host: &Host, partitions: &[usize]) -> Result<(), Failure> {
        let probe_key = self.keys.probe(partitions[0]);
        let known = (0..PARTITIONS)
            .filter_map(|partition| self.router.server(partition))
            .find(|server| server.host == *host);
        let server = match known {
            Some(server) if server.probe(&probe_key).await.is_ok() => Ok(server),
            _ => Server::open(&self.address, host, &probe_key).await.map(Arc::new),
        };
        for &partition in partitions {
            self.router.set_server(partition, server.as_ref().ok().cloned());
        }
        let failure = match server {
            Ok(server) if server.is_slow() => Kind::Down.because("it answers slowly"),
            Ok(_) => return Ok(()),
            Err(failure) => self.address.diagnose(host, failure).await,
        };
        Err(match (&self.address.layout, failure.kind) {
            (Layout::Single, Kind::Moved) => {
                Kind::Misconfigured.because("it is part of a Cluster: use redis+cluster://")
            }
            (Layout::Single, _) => failure,
            (_, kind) => kind.because(format!("{host}: {}", failure.cause)),
        })
    }

    /// One line when an outage starts, and one when it has stayed away, so that a flapping server is one outage.
    /// A server that comes back with a wrong setting gets a line too, since that outage will not end by itself.
    fn report(&mut self, failure: Option<&Failure>) {
        let redis = self.address.describe();
        let Some(Failure { kind, cause }) = failure else {
            if self.outage.take_if(|outage| outage.last_failure.elapsed() >= HEALTHY_PAUSE).is_some() {
                tracing::info!("{redis} is back");
            }
            return;
        };
        let was_misconfigured = self.outage.as_ref().is_some_and(|outage| outage.is_misconfigured);
        let is_misconfigured = was_misconfigured || *kind == Kind::Misconfigured;
        if self.outage.is_none() || is_misconfigured != was_misconfigured {
            tracing::warn!("{redis} is unavailable ({cause}); feeds are served by pull until it is back");
        }
        self.outage = Some(Outage { last_failure: Instant::now(), is_misconfigured });
    }
}
