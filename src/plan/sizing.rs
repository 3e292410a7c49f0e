//! What a load takes on each database, and which limit it meets first as it grows.

use fanline_server::api::Stats;
use serde::Serialize;

use super::{
    Load, Prediction,
    costs::{self, DatabaseCosts},
};

/// One machine, as plans mean it.
pub const MACHINE_CORES: f64 = 16.0;

#[derive(Clone, Debug, Serialize)]
pub struct Databases {
    pub sqlite: Sizing,
    /// With Redis.
    pub postgres: Sizing,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sizing {
    pub read_micros: f64,
    pub cold_read_micros: f64,
    pub write_micros: f64,
    /// Over all processes.
    pub cores: f64,
    pub disk_bytes: u64,
    pub first_limit: Limit,
    /// The multiple of the load at which it is met.
    pub limit_at: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// One database orders all writes.
    Writes,
    /// The cores of the machine that has the database.
    Cores,
}

impl Databases {
    pub fn new(network: &Stats, load: &Load, strategy: &Prediction) -> Databases {
        let sizing = |costs| Sizing::new(costs, network, load, strategy);
        Databases { sqlite: sizing(&costs::SQLITE), postgres: sizing(&costs::POSTGRES) }
    }
}

impl Sizing {
    fn new(costs: &DatabaseCosts, network: &Stats, load: &Load, strategy: &Prediction) -> Sizing {
        let read_micros = strategy.read_micros - costs::SQLITE.page_micros + costs.page_micros;
        let cold_read_micros = costs.cold_page_micros + load.follows_per_reader * costs.cold_follow_micros;
        let writes = load.writes_per_second();
        let warm_cores =
            load.reads_per_second * (1.0 - load.cold) * read_micros / 1e6 + strategy.delivery_cores;
        let loading_cores =
            (load.reads_per_second * load.cold * cold_read_micros + writes * costs.write_micros) / 1e6;
        let cores = warm_cores + loading_cores;
        // SQLite shares its machine with everything else.
        let beside_database =
            if costs.server_share == 0.0 { cores } else { loading_cores * costs.server_share };
        let (by_writes, by_cores) = (costs.most_writes_per_second / writes, MACHINE_CORES / beside_database);
        let disk_bytes = network.users as f64 * costs.user_bytes
            + network.follows as f64 * costs.follow_bytes
            + (load.past_posts as f64 + load.new_posts()) * costs.post_bytes;
        Sizing {
            read_micros,
            cold_read_micros,
            write_micros: costs.write_micros,
            cores,
            disk_bytes: disk_bytes as u64,
            first_limit: if by_writes <= by_cores { Limit::Writes } else { Limit::Cores },
            limit_at: by_writes.min(by_cores),
        }
    }
}
