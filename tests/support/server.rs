//! Real servers on port 0, inside the test's process.

use std::{collections::BTreeMap, ops::Deref, sync::Arc, time::Duration};

use fanline_feeds::Internals;
use fanline_model::Mark;
use fanline_server::{
    Server,
    config::{Config, Tuning},
};
use fanline_store::inbox::{PARTITIONS, Step, Watermark};

use super::{Client, KEY, Stage, Storage};

/// How to start a server: `start` runs it in this process and `spawn` runs the binary.
#[derive(Clone, Default)]
pub struct Setup {
    flags: BTreeMap<String, String>,
    tuning: Tuning,
    storage: Option<Storage>,
}

impl Setup {
    pub fn new() -> Setup {
        Setup::default().flag("listen", "127.0.0.1:0").flag("token-rate", 1_000_000)
    }

    /// A flag of `serve`, without its dashes. It replaces an earlier value, and the storage's.
    pub fn flag(mut self, name: &str, value: impl ToString) -> Setup {
        self.flags.insert(name.to_owned(), value.to_string());
        self
    }

    /// Has no effect on the binary.
    pub fn tune(mut self, change: impl FnOnce(&mut Tuning)) -> Setup {
        change(&mut self.tuning);
        self
    }

    /// Inboxes of 5, and every other size small enough that a few posts reach its edge.
    pub fn tiny(self) -> Setup {
        self.flag("inbox-size", 5).tune(|tuning| {
            tuning.gather = Some(Duration::from_millis(1));
            tuning.round_deliveries = 8;
            tuning.build_entries = 4;
            tuning.outbox_window = 2;
            tuning.erasure_step = 3;
        })
    }

    /// Delivery, builds and erasure happen only when the test steps them.
    pub fn stepped(self) -> Setup {
        self.tune(|tuning| tuning.background = false)
    }

    /// Uses this storage instead of a fresh one.
    pub fn on(self, storage: &Storage) -> Setup {
        Setup { storage: Some(storage.clone()), ..self }
    }

    pub fn strategy(&self) -> &str {
        self.flags.get("strategy").map_or("hybrid", String::as_str)
    }

    /// The flags of `serve`, and the storage that they name.
    pub async fn arguments(&self) -> (Vec<String>, Storage) {
        let storage = match &self.storage {
            Some(storage) => storage.clone(),
            None => Storage::fresh().await,
        };
        let mut flags = BTreeMap::from([("data".to_owned(), storage.data().display().to_string())]);
        flags.extend(storage.database_url().map(|url| ("database".to_owned(), url)));
        flags.extend(storage.redis.clone().map(|url| ("redis".to_owned(), url)));
        flags.extend(self.flags.clone());
        (flags.iter().map(|(name, value)| format!("--{name}={value}")).collect(), storage)
    }

    pub async fn try_start(self) -> anyhow::Result<TestServer> {
        let (arguments, storage) = self.arguments().await;
        let mut config = Config::from_flags(arguments)?;
        config.api_key = Some(KEY.to_owned());
        config.tuning = self.tuning.clone();
        let remote_inboxes = config.redis.is_some();
        let server = Server::start(config).await?;
        let client = Client::new(&server.url());
        Ok(TestServer {
            internals: Arc::new(server.engine().internals()),
            server,
            client,
            remote_inboxes,
            setup: self.on(&storage),
            storage,
        })
    }

    pub async fn start(self) -> TestServer {
        self.try_start().await.expect("the server starts")
    }
}

/// Dereferences to a client with the key.
pub struct TestServer {
    server: Server,
    internals: Arc<Internals>,
    remote_inboxes: bool,
    pub client: Client,
    /// Starts another node on the same storage.
    pub setup: Setup,
    pub storage: Storage,
}

impl TestServer {
    /// With the default settings.
    pub async fn start() -> TestServer {
        Setup::new().start().await
    }

    pub fn engine(&self) -> &Arc<Internals> {
        &self.internals
    }

    /// Gives what starts it again on the same data.
    pub async fn stop(self) -> Setup {
        drop(self.client);
        self.server.stop().await;
        self.setup
    }

    /// The port changes, so earlier clients are of no more use.
    pub async fn restart(self) -> TestServer {
        self.stop().await.start().await
    }

    /// Whether every read tries the inbox. Under `hybrid` a warm node may spare itself the trip to Redis.
    pub fn reads_inboxes(&self) -> bool {
        self.setup.strategy() == "push" || self.setup.strategy() == "hybrid" && !self.remote_inboxes
    }

    /// One round of delivery.
    pub async fn deliver(&self) {
        Stage::delivery(self.engine()).finish().await;
    }

    /// Moves the shared cache's stamps to this node's mark, if it has a shared cache.
    pub async fn advance_shared_cache(&self) {
        let node = &self.engine().node;
        if let Some(shared) = node.shared_cache.get() {
            node.catch_up().await.unwrap();
            shared.advance(node, Duration::ZERO).await;
        }
    }

    /// Runs the builds that reads have asked for, and says how many there were.
    pub async fn build(&self) -> usize {
        let mut builds = 0;
        while let Some(build) = Stage::requested_build(self.engine()) {
            build.finish().await;
            builds += 1;
        }
        builds
    }

    /// Runs erasures to their end, and says how many steps that took.
    pub async fn erase(&self) -> usize {
        let mut steps = 1;
        while self.engine().store.erase_step().await.unwrap() {
            steps += 1;
        }
        steps
    }

    /// Leaves the inboxes as they are after the database was restored under them: their watermarks rest on a
    /// commit that is not in the log, and claim deliveries that never happened.
    pub async fn estrange_inboxes(&self) {
        let Internals { inboxes, node, .. } = &**self.engine();
        let seen = Mark { tag: rand::random(), ..node.mark() };
        for partition in 0..PARTITIONS {
            if let Some(from) = inboxes.watermark(partition).await.unwrap() {
                let to = Watermark { position: seen.position, seen, ..from };
                inboxes.advance(&Step { partition, from: Some(from), to, pushes: vec![] }).await.unwrap();
            }
        }
    }

    /// On a stepped server: makes `reader` active, with an inbox if the strategy keeps any.
    pub async fn activate(&self, reader: &str) {
        for _ in 0..50 {
            self.deliver().await;
            self.page(reader, "").await;
            if self.build().await == 0 {
                return;
            }
        }
        panic!("the inbox of {reader} never counts");
    }
}

impl Deref for TestServer {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
