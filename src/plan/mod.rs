//! Predicts what each strategy costs on a network, and recommends a configuration.
//!
//! The counts follow from the follower distribution and the rates. `costs` turns them into CPU and bytes.

mod advice;
mod costs;
mod predict;
mod report;
mod sizing;

pub use advice::Advice;
use fanline_model::Strategy;
use fanline_server::api::{Histogram, Stats};
pub use predict::{Load, Prediction, mean_follows, predict};
use serde::Serialize;
pub use sizing::Databases;

use crate::generate::Graph;

/// Each is the end of a bucket, so the authors above it are counted exactly.
const THRESHOLDS: [u64; 4] = [100, 1_000, 10_000, 50_000];

#[derive(Serialize)]
pub struct Plan {
    pub network: Stats,
    pub load: Load,
    /// Push, hybrid from the highest threshold down, and pull.
    pub options: Vec<Prediction>,
    /// Under the recommended strategy.
    pub databases: Databases,
    pub advice: Advice,
}

impl Plan {
    pub fn new(network: Stats, load: Load) -> Plan {
        let hybrids = THRESHOLDS.into_iter().rev().map(|threshold| (Strategy::Hybrid, threshold));
        let strategies = [(Strategy::Push, 0)].into_iter().chain(hybrids).chain([(Strategy::Pull, 0)]);
        let options: Vec<_> =
            strategies.map(|(strategy, above)| predict(&network, &load, strategy, above)).collect();
        let chosen = advice::choose(&options);
        let databases = Databases::new(&network, &load, chosen);
        Plan { advice: Advice::new(&network, &load, chosen, &databases), databases, network, load, options }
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

/// The network with this many users, each kind of user keeping their share.
pub fn resized(mut network: Stats, users: u64) -> Stats {
    let factor = users as f64 / network.users as f64;
    let buckets = network.followers.iter_mut().chain(&mut network.following);
    let counts = buckets.flat_map(|bucket| [&mut bucket.users, &mut bucket.follows, &mut bucket.posts]);
    for count in counts.chain([&mut network.users, &mut network.follows, &mut network.posts]) {
        *count = (*count as f64 * factor).round() as u64;
    }
    network
}
