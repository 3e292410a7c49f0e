//! Throwaway servers on free loopback ports. Each ends when it is dropped.

// The benchmarks use other parts of these than the fault tests do.
#[allow(dead_code)]
pub mod postgres;
#[allow(dead_code)]
pub mod process;
#[allow(dead_code)]
pub mod redis;

mod certificates;
mod cluster;
mod pgbouncer;
mod proxy;
mod sentinel;

pub use certificates::Certificates;
pub use cluster::Cluster;
pub use pgbouncer::PgBouncer;
pub use postgres::Postgres;
pub use proxy::{Flow, Proxy, Trap};
pub use sentinel::Sentinel;

pub use self::redis::Redis;
