//! Chooses among the predictions.

use fanline_model::limits::DEFAULT_PAGE_ITEMS;
use fanline_server::{
    api::Stats,
    config::{CACHE_SHARE, Config},
};
use serde::Serialize;

use super::{Databases, Load, Prediction, costs, sizing::MACHINE_CORES};

const GIB: f64 = (1u64 << 30) as f64;
pub const MACHINE_GIB: u64 = 64;
/// Room for peaks and cold caches: the average load may take a quarter of a machine.
const HEADROOM: f64 = 4.0;

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// Whether SQLite and in-process inboxes carry the load.
    pub one_machine: bool,
    pub nodes: u64,
    /// For each node.
    pub memory_gib: u64,
    /// Zero for one machine.
    pub redis_bytes: u64,
    pub redis_shards: u64,
    /// More writes than one database is known to take.
    pub past_write_ceiling: bool,
    pub command: String,
}

/// Delivery is one task on a node: keep the default threshold unless that would fall behind.
pub fn choose(options: &[Prediction]) -> &Prediction {
    let default = defaults().pull_above;
    let mut hybrids = options.iter().filter(|it| it.pull_above.is_some_and(|above| above <= default));
    let keeping_up = hybrids.clone().find(|it| it.delivery_cores * HEADROOM <= 1.0);
    keeping_up.or(hybrids.next_back()).expect("hybrid is among the options")
}

fn defaults() -> Config {
    Config::from_flags([""; 0]).expect("the defaults are valid")
}

impl Advice {
    pub fn new(network: &Stats, load: &Load, chosen: &Prediction, databases: &Databases) -> Advice {
        let defaults = defaults();
        let readers = load.readers(network);
        // Readers share posts, and a first page needs only the newest few of an author.
        let hot_posts = (load.past_posts as f64 + load.new_posts())
            .min(readers * DEFAULT_PAGE_ITEMS as f64)
            .min(network.users as f64 * 2.0);
        let caches = network.users as f64 * costs::CACHED_USER_BYTES
            + network.follows as f64 * load.active * costs::CACHED_FOLLOW_BYTES
            + hot_posts * costs::CACHED_POST_BYTES;
        let budget = |bytes: f64, percent: u64| (bytes * 100.0 / percent as f64 / GIB).ceil().max(1.0) as u64;
        let for_caches = budget(caches, CACHE_SHARE);
        let with_inboxes =
            for_caches.max(budget(chosen.inbox_bytes as f64, fanline_server::config::INBOX_SHARE));

        let machines = (databases.postgres.cores * HEADROOM / MACHINE_CORES).ceil() as u64;
        let one_machine = databases.sqlite.cores * HEADROOM <= MACHINE_CORES && with_inboxes <= MACHINE_GIB;
        let memory_gib = if one_machine { with_inboxes } else { for_caches.min(MACHINE_GIB) };
        let redis_cores = chosen.deliveries_per_second * costs::REDIS_DELIVERY_MICROS / 1e6;
        let shards = (redis_cores * HEADROOM).max(chosen.redis_bytes as f64 / GIB / MACHINE_GIB as f64 * 2.0);
        let redis_shards = if one_machine { 0 } else { shards.ceil().max(1.0) as u64 };

        let flags = [
            (!one_machine).then(|| "--database postgres://…".to_owned()),
            (redis_shards > 0)
                .then(|| format!("--redis redis{}://…", if redis_shards > 1 { "+cluster" } else { "" })),
            chosen
                .pull_above
                .filter(|above| *above != defaults.pull_above)
                .map(|it| format!("--pull-above {it}")),
            (memory_gib << 30 != defaults.memory.as_u64()).then(|| format!("--memory {memory_gib}GiB")),
            (load.inbox_size != defaults.inbox_size).then(|| format!("--inbox-size {}", load.inbox_size)),
            (network.most_following > defaults.max_follows)
                .then(|| format!("--max-follows {}", network.most_following)),
        ];
        Advice {
            one_machine,
            nodes: if one_machine { 1 } else { machines.max(for_caches.div_ceil(MACHINE_GIB)).max(2) },
            memory_gib,
            redis_bytes: if one_machine { 0 } else { chosen.redis_bytes },
            redis_shards,
            past_write_ceiling: load.writes_per_second()
                > if one_machine { costs::SQLITE } else { costs::POSTGRES }.most_writes_per_second,
            command: flags
                .into_iter()
                .flatten()
                .fold("fanline serve".to_owned(), |line, flag| line + " " + &flag),
        }
    }
}
