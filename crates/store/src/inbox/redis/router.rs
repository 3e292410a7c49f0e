//! Sends each call to the server that holds its partition, or fails it at once.
//!
//! No call waits for a connection, a redirect or a failover, since its caller can pull instead. A task
//! does that waiting, and one Cluster shard's trouble leaves the other shards in use.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fanline_model::Result;
use foldhash::HashMap;
use futures_util::future::join_all;
use parking_lot::RwLock;
use redis::{Cmd, FromRedisValue};
use tokio::{sync::Notify, time::sleep};
use tokio_util::task::AbortOnDropHandle;

use super::{
    address::{Address, Layout},
    discovery::{Map, discover},
    keys::Keys,
    link::{Lane, Link, Lua},
    trouble::{Kind, Trouble},
};
use crate::{inbox::PARTITIONS, server_url::Host};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// Sentinels can replace a primary that still answers us, so we look even when all is well.
const HEALTHY_PAUSE: Duration = Duration::from_secs(5);

pub struct Router {
    routes: Arc<Routes>,
    _keeper: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Routes {
    links: [RwLock<Option<Arc<Link>>>; PARTITIONS],
    trouble: Notify,
}

/// Keeps the routes right.
struct Keeper {
    address: Address,
    keys: Keys,
    map: Map,
    routes: Arc<Routes>,
    is_troubled: bool,
    /// When trouble was last seen, from the warning until the line that ends it.
    last_trouble: Option<Instant>,
}

impl Router {
    /// Fails only if waiting would not help.
    pub async fn start(address: Address, keys: Keys) -> anyhow::Result<Router> {
        let routes = Arc::<Routes>::default();
        let mut keeper = Keeper {
            address,
            keys,
            map: Map::default(),
            routes: routes.clone(),
            is_troubled: false,
            last_trouble: None,
        };
        let trouble = keeper.survey().await;
        match trouble.as_ref().map(|trouble| (trouble.kind, &trouble.cause)) {
            Some((Kind::Misconfigured, cause)) => {
                anyhow::bail!("cannot use {}: {cause}", keeper.address.describe())
            }
            Some((Kind::Moved, _)) if matches!(keeper.address.layout, Layout::Single) => {
                anyhow::bail!("{} is part of a Cluster: use redis+cluster://", keeper.address.describe())
            }
            _ => keeper.report(trouble),
        }
        Ok(Router { routes, _keeper: AbortOnDropHandle::new(tokio::spawn(keeper.run())) })
    }

    /// `None` while the breaker is open.
    pub fn link(&self, partition: usize) -> Option<Arc<Link>> {
        self.routes.link(partition)
    }

    pub async fn send<T: FromRedisValue>(
        &self,
        partition: usize,
        lane: Lane,
        command: &Cmd,
        lua: Option<&Lua>,
    ) -> Result<T> {
        let link = self.link(partition).ok_or_else(|| Kind::Down.because("it is unavailable"))?;
        let answer = link.send(lane, command, lua).await;
        if link.is_slow() || answer.as_ref().is_err_and(|trouble| trouble.kind != Kind::Refused) {
            self.routes.trouble.notify_one();
        }
        Ok(answer?)
    }
}

impl Routes {
    fn link(&self, partition: usize) -> Option<Arc<Link>> {
        self.links[partition].read().clone().filter(|link| !link.is_broken())
    }
}

impl Keeper {
    async fn run(mut self) {
        loop {
            if !self.is_troubled {
                let _ = tokio::time::timeout(HEALTHY_PAUSE, self.routes.trouble.notified()).await;
            }
            let trouble = self.survey().await;
            self.report(trouble);
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Brings the routes up to date, and gives the worst trouble that remains.
    async fn survey(&mut self) -> Option<Trouble> {
        // With no Sentinel to ask, the last primary is still the best guess.
        let undiscovered = discover(&self.address, &self.map).await.map(|map| self.map = map).err();
        let mut held: HashMap<&Host, Vec<usize>> = HashMap::default();
        for (partition, owner) in self.map.owners.iter().enumerate() {
            match owner {
                Some(host) => held.entry(host).or_default().push(partition),
                None => *self.routes.links[partition].write() = None,
            }
        }
        let unowned = self.map.owners.contains(&None);
        let unowned = unowned.then(|| undiscovered.unwrap_or(Kind::Down.because("some slots have no shard")));
        let reached = join_all(held.iter().map(|(host, partitions)| self.reach(host, partitions))).await;
        reached.into_iter().filter_map(Result::err).chain(unowned).max_by_key(|trouble| trouble.kind)
    }

    async fn reach(&self, host: &Host, partitions: &[usize]) -> Result<(), Trouble> {
        let known = (0..PARTITIONS).filter_map(|it| self.routes.link(it)).find(|link| link.host == *host);
        let link = match known {
            Some(link) if link.probe().await.is_ok() => Ok(link),
            _ => Link::open(&self.address, host, &self.keys.probe(partitions[0])).await.map(Arc::new),
        };
        for &partition in partitions {
            *self.routes.links[partition].write() = link.as_ref().ok().cloned();
        }
        let trouble = match link {
            Ok(link) if link.is_slow() => Kind::Down.because("it answers slowly"),
            Ok(_) => return Ok(()),
            Err(trouble) => trouble,
        };
        Err(match self.address.layout {
            Layout::Single => trouble,
            _ => trouble.kind.because(format!("{host}: {}", trouble.cause)),
        })
    }

    /// One line when trouble starts, and one when it has stayed away, so that a flapping server is one outage.
    fn report(&mut self, trouble: Option<Trouble>) {
        let redis = self.address.describe();
        self.is_troubled = trouble.is_some();
        if let Some(Trouble { cause, .. }) = trouble {
            if self.last_trouble.replace(Instant::now()).is_none() {
                tracing::warn!("{redis} is unavailable ({cause}); feeds are served by pull until it is back");
            }
        } else if self.last_trouble.take_if(|seen| seen.elapsed() >= HEALTHY_PAUSE).is_some() {
            tracing::info!("{redis} is back");
        }
    }
}
