//! A round of delivery: read the watermarks, plan in one snapshot, apply one step to each partition.
//!
//! Each step is a compare-and-set of the whole watermark, so a retry or a competing node does no harm.

use std::{sync::Arc, time::Duration};

use fanline_model::{Position, Result, Time};
use fanline_store::{
    inbox::{InboxStore, PARTITIONS, Share, Step, Watermark},
    log,
};
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::{Instant, MissedTickBehavior, timeout};

use super::plan;
use crate::{metrics::Metrics, node::Node, options::Options};

/// A Redis script has a fixed cost, which only large steps make up for.
const GATHER_FOR_REDIS: Duration = Duration::from_secs(1);
const GATHER_IN_PROCESS: Duration = Duration::from_millis(100);
/// In process a round takes a core from reads, so it is kept to a few milliseconds.
const MOST_DELIVERIES_IN_PROCESS: usize = 8_192;
/// Just under the time between two rounds with Redis, so that each of them has one.
const HEARTBEAT: Duration = Duration::from_millis(900);
const LAG_PATIENCE: Duration = Duration::from_secs(1);

pub struct Delivery {
    node: Arc<Node>,
    inboxes: Arc<dyn InboxStore>,
    metrics: Arc<Metrics>,
    id: u64,
    pub gather: Duration,
    budget: usize,
    shed_after: Duration,
    /// Where each partition's watermark was when it was last seen, whichever node moved it.
    delivered: Mutex<[Position; PARTITIONS]>,
}

pub struct Round {
    delivery: Arc<Delivery>,
    watermarks: Vec<(usize, Option<Watermark>)>,
}

pub struct Plan {
    delivery: Arc<Delivery>,
    steps: Vec<Step>,
}

impl Delivery {
    pub fn new(
        options: &Options,
        node: Arc<Node>,
        inboxes: Arc<dyn InboxStore>,
        metrics: Arc<Metrics>,
    ) -> Delivery {
        let (gather, most) = match inboxes.is_remote() {
            true => (GATHER_FOR_REDIS, usize::MAX),
            false => (GATHER_IN_PROCESS, MOST_DELIVERIES_IN_PROCESS),
        };
        Delivery {
            id: rand::random(),
            gather: options.tuning.gather.unwrap_or(gather),
            budget: options.tuning.round_deliveries.min(most),
            shed_after: options.tuning.shed_after,
            delivered: Mutex::new([node.mark().position; PARTITIONS]),
            node,
            inboxes,
            metrics,
        }
    }

    /// Begins a round over every partition.
    pub async fn begin(self: &Arc<Self>) -> Result<Round> {
        Ok(Round { delivery: self.clone(), watermarks: self.watermarks().await })
    }

    /// How long the oldest commit that has not been delivered to every partition has waited.
    pub async fn lag(&self) -> Duration {
        self.watermarks().await;
        self.known_lag().await
    }

    async fn known_lag(&self) -> Duration {
        let oldest = self.delivered.lock().iter().copied().min().unwrap_or_default();
        let waiting = match self.node.recent(|log| (log.first_after(oldest), log.end().position > oldest)) {
            // Older than this node remembers. Without the database, the last delivery is the best guess.
            (None, true) => {
                let asked =
                    timeout(LAG_PATIENCE, self.node.store.read(move |db| log::first_after(db, oldest)));
                asked.await.ok().and_then(Result::ok).unwrap_or(Some(oldest))
            }
            (known, _) => known,
        };
        waiting.map_or(Duration::ZERO, |commit| Time::now().since(commit.time()))
    }

    /// Leaves out a partition that cannot be reached, so that one shard does not stop the others.
    async fn watermarks(&self) -> Vec<(usize, Option<Watermark>)> {
        let all = join_all((0..PARTITIONS).map(|partition| self.inboxes.watermark(partition))).await;
        let reached: Vec<_> =
            all.into_iter().enumerate().filter_map(|(at, it)| Some((at, it.ok()?))).collect();
        self.metrics.unreachable_partitions.set((PARTITIONS - reached.len()) as i64);
        let mut delivered = self.delivered.lock();
        for (partition, watermark) in &reached {
            delivered[*partition] = watermark.map_or(delivered[*partition], |it| it.position);
        }
        reached
    }

    pub async fn run(self: Arc<Self>) {
        let mut ticks = tokio::time::interval(self.gather);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut share, mut shared_at) = (Share { index: 0, nodes: 1 }, None::<Instant>);
        loop {
            // A node that cannot reach the database falls silent, so that others take its partitions.
            if shared_at.is_none_or(|at| at.elapsed() > HEARTBEAT) && self.node.catch_up().await.is_ok() {
                share = self.inboxes.share(self.id).await.unwrap_or(share);
                shared_at = Some(Instant::now());
            }
            // The stores log their own outages, and the lag shows what they cost.
            let began = Instant::now();
            let has_backlog = self.deliver(share).await.unwrap_or(false);
            let is_shedding = self.known_lag().await > self.shed_after;
            self.node.push_gate.shed(is_shedding);
            self.metrics.shedding.set(is_shedding.into());
            match has_backlog {
                true if self.inboxes.is_remote() => tokio::task::yield_now().await,
                true => tokio::time::sleep(began.elapsed()).await,
                false => drop(ticks.tick().await),
            }
        }
    }

    async fn deliver(self: &Arc<Self>, share: Share) -> Result<bool> {
        let mut round = self.begin().await?;
        let end = self.node.mark();
        let is_done = |it: Watermark| it.seen == end && it.position == end.position;
        // A share is a run of partitions, and so one range of an author's followers.
        round
            .watermarks
            .retain(|(at, it)| at * share.nodes / PARTITIONS == share.index && !it.is_some_and(is_done));
        round.plan().await?.apply().await
    }
}

impl Round {
    pub async fn plan(self) -> Result<Plan> {
        let Round { delivery, watermarks } = self;
        let budget = delivery.budget;
        let steps = match watermarks.is_empty() {
            true => Vec::new(),
            false => delivery.node.store.read(move |db| plan::steps(db, &watermarks, budget)).await?,
        };
        Ok(Plan { delivery, steps })
    }
}

impl Plan {
    /// Says whether a step stopped short of the log's end, so that another round should follow at once.
    pub async fn apply(self) -> Result<bool> {
        let Delivery { inboxes, metrics, delivered, .. } = &*self.delivery;
        let apply = async |step: &Step| {
            let Some(appended) = inboxes.advance(step).await? else { return Ok(false) };
            metrics.deliveries.inc_by(appended);
            delivered.lock()[step.partition] = step.to.position;
            Ok(step.to.position < step.to.seen.position)
        };
        let mut outcomes = Vec::new();
        if inboxes.is_remote() {
            outcomes = join_all(self.steps.iter().map(apply)).await;
        } else {
            // In process a step is pure work, and reads are waiting for this thread.
            for step in &self.steps {
                outcomes.push(apply(step).await);
                if step.pushes.len() > 256 {
                    tokio::task::yield_now().await;
                }
            }
        }
        Ok(outcomes.into_iter().collect::<Result<Vec<bool>>>()?.contains(&true))
    }
}
