//! Prometheus metrics. Every label has a fixed set of values. docs/monitoring.md lists them all.

use std::sync::atomic::AtomicU64;

use fanline_model::Code;
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram, info::Info},
    registry::{Metric, Registry},
};

const STATUS_CLASSES: [&str; 4] = ["2xx", "3xx", "4xx", "5xx"];
const LATENCY_BUCKETS: [f64; 17] = [
    0.000_025, 0.000_05, 0.000_1, 0.000_25, 0.000_5, 0.001, 0.002_5, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
    0.5, 1.0, 2.5, 10.0,
];

type Fixed = [(&'static str, &'static str); 1];
type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    pub deliveries: Counter,
    pub posts_over_budget: Counter,
    pub builds: Counter,
    pub commits: Counter,
    pub replica_loads: Counter,
    pub replica_fallbacks: Counter,
    pub shared_cache_hits: Counter,
    pub shared_cache_misses: Counter,
    pub push_threshold: Gauge,
    pub delivery_lag: Gauge<f64, AtomicU64>,
    pub shedding: Gauge,
    pub database_up: Gauge,
    pub unreachable_partitions: Gauge,
    pub users: Gauge,
    pub cache_bytes: Gauge,
    pub inbox_bytes: Gauge,
    pub engagement_bytes: Gauge,
    pub live_streams: Gauge,
    pub live_stream_limit: Gauge,
    pub live_events: Counter,
    reads_from_inbox: Counter,
    reads_by_pull: Counter,
    requests: Family<Labels, Counter>,
    latencies: Family<Labels, Histogram>,
    failures: Family<Fixed, Counter>,
    resident_bytes: Gauge,
    ranked_pages: Counter,
    degraded_pages: Counter,
    webhook_lags: Family<Labels, Gauge<f64, AtomicU64>>,
    webhook_events: Family<Labels, Counter>,
    webhook_failures: Family<Labels, Counter>,
    webhook_gaps: Family<Labels, Counter>,
    registry: Registry,
}

pub struct WebhookSeries {
    pub lag: Gauge<f64, AtomicU64>,
    pub events: Counter,
    pub failures: Counter,
    pub gaps: Counter,
}

/// The series of one method of one route, so that a request looks nothing up.
pub struct RouteSeries {
    pub method: &'static str,
    pub route: String,
    requests: [Counter; STATUS_CLASSES.len()],
    latency: Histogram,
}

impl Default for Metrics {
    fn default() -> Metrics {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::default();
        let resident_bytes = match cfg!(target_os = "linux") {
            true => add(&mut registry, "process_resident_memory_bytes", "Resident memory"),
            false => Gauge::default(),
        };
        let all = registry.sub_registry_with_prefix("fanline");
        all.register("build", "The running release", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        let reads: Family<Fixed, Counter> =
            add(all, "feed_reads", "Pages of home feeds, by whether a valid inbox served part of the page");
        let latencies: Family<Labels, Histogram> =
            Family::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS));
        all.register("http_request_duration_seconds", "Time until the answer began", latencies.clone());
        let failures: Family<Fixed, Counter> = add(all, "http_failures", "Answers of 429 or 5xx, by code");
        // A series that first appears at 1 shows no increase.
        for code in Code::ALL.iter().filter(|code| code.status() >= 429) {
            failures.get_or_create_owned(&[("code", code.name())]);
        }
        Metrics {
            deliveries: add(all, "inbox_deliveries", "References that this node appended to inboxes"),
            posts_over_budget: add(
                all,
                "posts_over_push_budget",
                "Posts that hybrid left to be pulled, to save CPU",
            ),
            builds: add(all, "inbox_builds", "Inboxes that this node built"),
            commits: add(all, "commits", "Transactions that this node flushed, each a group of writes"),
            replica_loads: add(all, "replica_loads", "Loads into the caches that a replica served"),
            replica_fallbacks: add(all, "replica_fallbacks", "Loads that the replicas left to the primary"),
            shared_cache_hits: add(
                all,
                "shared_cache_hits",
                "Facts that this node lacked and found in Redis",
            ),
            shared_cache_misses: add(all, "shared_cache_misses", "Facts that Redis left to the database"),
            push_threshold: add(
                all,
                "push_threshold_followers",
                "Authors with up to this many followers are pushed",
            ),
            delivery_lag: add(all, "delivery_lag_seconds", "The age of the oldest commit not yet delivered"),
            shedding: add(
                all,
                "delivery_shedding",
                "1 while delivery is so far behind that posts are not pushed",
            ),
            database_up: add(all, "database_up", "1 if the database answered during this scrape"),
            unreachable_partitions: add(
                all,
                "inbox_partitions_unreachable",
                "Partitions that Redis does not serve",
            ),
            users: add(all, "users", "Users ever mentioned"),
            cache_bytes: add(all, "cache_bytes", "Memory that the caches hold"),
            inbox_bytes: add(all, "inbox_bytes", "Memory that in-process inboxes hold"),
            engagement_bytes: add(all, "engagement_bytes", "Memory that recent engagements hold"),
            live_streams: add(all, "live_streams", "Open live streams"),
            live_stream_limit: add(all, "live_stream_limit", "The value of --max-streams"),
            live_events: add(all, "live_events", "Items sent on live streams"),
            reads_from_inbox: reads.get_or_create_owned(&[("source", "inbox")]),
            reads_by_pull: reads.get_or_create_owned(&[("source", "pull")]),
            requests: add(all, "http_requests", "Requests answered"),
            latencies,
            failures,
            resident_bytes,
            ranked_pages: add(all, "ranked_pages", "Pages of ranked feeds and of discover"),
            degraded_pages: add(all, "degraded_pages", "Ranked pages made without their scorer or a source"),
            webhook_lags: add(all, "webhook_lag_seconds", "The age of the oldest event not yet delivered"),
            webhook_events: add(all, "webhook_events", "Events that the receiver accepted from this node"),
            webhook_failures: add(all, "webhook_failures", "This node's requests that failed"),
            webhook_gaps: add(
                all,
                "webhook_gaps",
                "Times that events were trimmed before they were delivered",
            ),
            registry,
        }
    }
}

impl Metrics {
    pub fn count_read(&self, from_inbox: bool) {
        if from_inbox { &self.reads_from_inbox } else { &self.reads_by_pull }.inc();
    }

    pub fn count_failure(&self, code: Code) {
        self.failures.get_or_create(&[("code", code.name())]).inc();
    }

    /// `route` is a template, never a request's own path.
    pub fn route_series(&self, method: &'static str, route: &str) -> RouteSeries {
        let labels = vec![("method", method.to_owned()), ("route", route.to_owned())];
        let with_status = |class: &str| [labels.clone(), vec![("status", class.to_owned())]].concat();
        RouteSeries {
            method,
            route: route.to_owned(),
            requests: STATUS_CLASSES.map(|class| self.requests.get_or_create_owned(&with_status(class))),
            latency: self.latencies.get_or_create_owned(&labels),
        }
    }

    /// `name` is from the config file.
    pub fn webhook_series(&self, name: &str) -> WebhookSeries {
        let labels = vec![("webhook", name.to_owned())];
        WebhookSeries {
            lag: self.webhook_lags.get_or_create_owned(&labels),
            events: self.webhook_events.get_or_create_owned(&labels),
            failures: self.webhook_failures.get_or_create_owned(&labels),
            gaps: self.webhook_gaps.get_or_create_owned(&labels),
        }
    }

    pub fn count_ranked_page(&self, degraded: bool) {
        self.ranked_pages.inc();
        self.degraded_pages.inc_by(degraded.into());
    }

    pub fn encode(&self) -> String {
        self.resident_bytes.set(resident_bytes().unwrap_or(0));
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a String takes any write");
        text
    }
}

impl RouteSeries {
    pub fn record(&self, status: u16, seconds: f64) {
        self.requests[usize::from(status / 100).clamp(2, 5) - 2].inc();
        self.latency.observe(seconds);
    }
}

fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<i64>().ok()? << 10)
}
