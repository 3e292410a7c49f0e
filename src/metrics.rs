//! Prometheus metrics. Every label has a fixed set of values.

use std::sync::atomic::AtomicU64;

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::{Metric, Registry},
};

pub struct Metrics {
    pub deliveries: Counter,
    pub builds: Counter,
    pub commits: Counter,
    pub delivery_lag: Gauge<f64, AtomicU64>,
    pub users: Gauge,
    pub cache_bytes: Gauge,
    pub inbox_bytes: Gauge,
    reads_from_inbox: Counter,
    reads_by_pull: Counter,
    registry: Registry,
}

impl Default for Metrics {
    fn default() -> Metrics {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("fanline");
        let all = &mut registry;
        let reads: Family<[(&str, &str); 1], Counter> =
            add(all, "feed_reads", "Pages of home feeds, by whether a valid inbox served part of the page");
        Metrics {
            deliveries: add(all, "inbox_deliveries", "References that this node appended to inboxes"),
            builds: add(all, "inbox_builds", "Inboxes that this node built"),
            commits: add(all, "commits", "Transactions that this node flushed, each a group of writes"),
            delivery_lag: add(all, "delivery_lag_seconds", "The age of the oldest commit not yet delivered"),
            users: add(all, "users", "Users ever mentioned"),
            cache_bytes: add(all, "cache_bytes", "Memory that the caches hold"),
            inbox_bytes: add(all, "inbox_bytes", "Memory that in-process inboxes hold"),
            reads_from_inbox: reads.get_or_create_owned(&[("source", "inbox")]),
            reads_by_pull: reads.get_or_create_owned(&[("source", "pull")]),
            registry,
        }
    }
}

impl Metrics {
    pub fn count_read(&self, from_inbox: bool) {
        if from_inbox { &self.reads_from_inbox } else { &self.reads_by_pull }.inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a String takes any write");
        text
    }
}
