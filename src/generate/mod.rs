//! Seeded social networks for benchmarks and demonstrations: the same seed gives the same network.

mod graph;
mod network;
mod population;
mod power_law;
mod social;
mod tastes;
mod text;

pub use graph::{Graph, GraphBuilder, User};
pub use network::{Habits, Network, PastPost};
pub use population::{Names, Population};
pub use power_law::Shape;
use rand::{RngExt, SeedableRng};
pub use social::Social;
pub use tastes::Tastes;
pub use text::sentence;

/// Unlike `StdRng`, this is the same sequence on every platform and in every version.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// One of a seed's independent sequences, so that drawing more for one purpose does not change another.
pub fn random(seed: u64, purpose: &str) -> Random {
    let mixed =
        purpose.bytes().fold(seed, |mixed, byte| (mixed ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    Random::seed_from_u64(mixed)
}

/// A heavy-tailed number whose mean is 1.
fn log_normal(random: &mut Random, sigma: f64) -> f64 {
    (sigma * normal(random) - sigma * sigma / 2.0).exp()
}

fn normal(random: &mut Random) -> f64 {
    let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * random.random::<f64>()).cos()
}
