//! Predicts what each strategy costs on a network, and recommends a configuration.
//!
//! The counts follow from the follower distribution and the rates. `costs` turns them into CPU and bytes.

mod advice;
mod costs;
mod predict;
mod report;

pub use advice::Advice;
use fanline_model::Strategy;
use fanline_server::api::{Histogram, Stats};
pub use predict::{Load, Prediction, predict};
use serde::Serialize;

use crate::generate::Graph;

/// Each is the end of a bucket, so the authors above it are counted exactly.
const THRESHOLDS: [u64; 4] = [100, 1_000, 10_000, 50_000];

#[derive(Serialize)]
pub struct Plan {
    pub network: Stats,
    pub load: Load,
    /// Push, hybrid from the highest threshold down, and pull.
    pub options: Vec<Prediction>,
    pub advice: Advice,
}

impl Plan {
    pub fn new(network: Stats, load: Load) -> Plan {
        let hybrids = THRESHOLDS.into_iter().rev().map(|threshold| (Strategy::Hybrid, threshold));
        let strategies = [(Strategy::Push, 0)].into_iter().chain(hybrids).chain([(Strategy::Pull, 0)]);
        let options: Vec<_> =
            strategies.map(|(strategy, above)| predict(&network, &load, strategy, above)).collect();
        Plan { advice: Advice::new(&network, &load, &options), network, load, options }
    }
}

/// What `GET /v1/stats` would say of a server with this graph and no posts.
pub fn stats_of(graph: &Graph) -> Stats {
    let (mut followers, mut following) = (Histogram::default(), Histogram::default());
    for user in graph.users() {
        followers.add(graph.followers(user).len() as u64, 0);
        following.add(graph.following(user).len() as u64, 0);
    }
    Stats::new(followers, following)
}
