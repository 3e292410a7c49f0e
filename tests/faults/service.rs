//! Two nodes under traffic: the crowd, and a random history that is compared with the model.

use std::{sync::Arc, time::Duration};

use tokio::sync::RwLock;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    crowd::{self, Crowd, READERS},
    servers::{Postgres, Redis, postgres, process::free_port, redis},
    support::{Client, History, Mix, Process, Setup, Storage, eventually, seeds},
};

pub const DELIVERIES: &str = "fanline_inbox_deliveries_total";
pub const LAG: &str = "fanline_delivery_lag_seconds";

/// A node whose every read tries Redis, and which keeps its port when it is started again.
pub fn node(database: &str, redis: &str) -> Setup {
    let setup = Setup::new().on(&Storage::embedded()).flag("listen", format!("127.0.0.1:{}", free_port()));
    setup
        .flag("database", database)
        .flag("redis", redis)
        .flag("strategy", "push")
        .flag("inbox-size", crowd::INBOX)
}

pub fn servers() -> (Postgres, Redis) {
    (Postgres::start(), Redis::start())
}

/// What clients may be given during a fault.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    NoErrors,
    /// A 503 with `Retry-After`, or no answer.
    Retries,
}

pub struct Service {
    pub nodes: [Process; 2],
    setups: [Setup; 2],
    crowd: Crowd,
    history: AbortOnDropHandle<History>,
    stop: CancellationToken,
    /// Taken whole to stop the traffic, and count the reads that inboxes serve.
    pause: Arc<RwLock<()>>,
}

impl Service {
    pub async fn start(database: &str, redis: &str, expect: Expect) -> Service {
        // The second has room for so little that its pages come from the shared cache.
        Service::of([node(database, redis), node(database, redis).flag("memory", "256KiB")], expect).await
    }

    /// Returns once inboxes serve reads.
    pub async fn of(setups: [Setup; 2], expect: Expect) -> Service {
        let mut service = Service::cold(setups, expect).await;
        service.inboxes_serve().await;
        service
    }

    pub async fn cold(setups: [Setup; 2], expect: Expect) -> Service {
        let nodes: [Process; 2] = tokio::join!(setups[0].spawn(), setups[1].spawn()).into();
        let clients = clients(&nodes);
        let pause = Arc::<RwLock<()>>::default();
        let crowd = Crowd::gather(clients.clone(), expect == Expect::Retries, pause.clone()).await;
        let mut history = History::new(seeds(1).start, Mix::Notifications, clients);
        history.retries = expect == Expect::Retries;
        let stop = CancellationToken::new();
        let (stopped, turns) = (stop.clone(), pause.clone());
        let history = AbortOnDropHandle::new(tokio::spawn(async move {
            while !stopped.is_cancelled() {
                let reading = turns.read().await;
                history.run(1).await;
                drop(reading);
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            history
        }));
        Service { nodes, setups, crowd, history, stop, pause }
    }

    pub async fn goes_on(&mut self) {
        self.crowd.goes_on().await;
    }

    pub async fn start_again(&mut self, node: usize) {
        self.nodes[node] = self.setups[node].spawn().await;
    }

    /// Waits until everything is delivered and every reader of the crowd is served by an inbox, half on each node.
    pub async fn inboxes_serve(&mut self) {
        self.goes_on().await;
        let _alone = self.pause.write().await;
        for (at, node) in self.nodes.iter().enumerate() {
            until_delivered(node).await;
            let readers: Vec<_> = (at..READERS).step_by(2).map(crowd::reader).collect();
            until_inboxes_serve(node, &readers).await;
        }
    }

    /// Inboxes serve again, no page was wrong, no acknowledged write is lost, and no password was shown.
    pub async fn recovers(mut self) -> [Process; 2] {
        self.goes_on().await;
        self.stop.cancel();
        let mut history = (&mut self.history).await.expect("the history matches the model");
        self.inboxes_serve().await;
        self.crowd.stop_and_check().await;
        history.check_all().await;
        for node in &self.nodes {
            assert_no_password(&(node.output() + &node.get("/metrics").await.text));
        }
        self.nodes
    }
}

pub fn clients(nodes: &[Process]) -> Vec<Client> {
    nodes.iter().map(|node| node.client.clone()).collect()
}

#[track_caller]
pub fn assert_no_password(text: &str) {
    assert!(
        !text.contains(postgres::PASSWORD) && !text.contains(redis::PASSWORD),
        "a password is in:\n{text}"
    );
}

/// Reads until inboxes serve these readers, who must have a post to read and be this node's only readers.
pub async fn until_inboxes_serve(node: &Client, readers: &[String]) {
    eventually("inboxes serve the readers", async || {
        let before = node.inbox_reads().await;
        for reader in readers {
            node.page(reader, "limit=10").await;
        }
        node.inbox_reads().await == before + readers.len() as u64
    })
    .await;
}

pub async fn until_inbox_serves(node: &Client, reader: &str) {
    until_inboxes_serve(node, &[reader.to_owned()]).await;
}

pub async fn until_delivered(node: &Client) {
    eventually("everything is delivered", async || node.metric(LAG).await == 0.0).await;
}

pub async fn until_said(node: &Process, words: &str) {
    eventually(&format!("a node says {words:?}"), async || node.output().contains(words)).await;
}

/// Starts a node that must refuse to, in one line that has these words and no password.
pub async fn assert_refused(setup: Setup, words: &str) {
    let (mut command, storage) = setup.command().await;
    let Err(said) = Process::launch(&mut command, &storage).await else {
        panic!("it started, despite {words:?}")
    };
    assert!(
        said.contains(words) && said.trim().lines().count() == 1,
        "expected one line with {words:?}:\n{said}"
    );
    assert_no_password(&said);
}
