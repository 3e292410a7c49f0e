//! Several nodes on real PostgreSQL and Redis servers, through every fault. scripts/test-servers runs these.
//!
//! The tests use several threads, so that traffic goes on while one waits for a server to start or stop.

#[path = "../servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod crowd;
mod service;

mod changes;
mod costs;
mod dump;
mod failover;
mod keys;
mod live;
mod loads;
mod moderation;
mod nodes;
mod postgres;
mod postgres_locks;
mod postgres_schema;
mod postgres_setups;
mod redis;
mod redis_copies;
mod redis_setups;
mod replicas;
mod round_trips;
mod shared_cache;
mod start_up;
mod tls;
mod upgrades;
mod webhooks;
