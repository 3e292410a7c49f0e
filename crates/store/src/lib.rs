//! The truth and its change log, in SQLite or PostgreSQL, and the inbox stores. It knows nothing of nodes or feeds.
//!
//! `read` and `write` hold every query, written once against [`sql::Connection`].

mod api_key;
mod connections;
pub mod dump;
pub mod events;
mod expiry;
mod identity;
pub mod inbox;
pub mod log;
mod migrations;
mod options;
pub mod plain;
mod pool;
pub mod postgres;
pub mod read;
mod record;
mod replicas;
pub mod server_url;
pub mod sql;
pub mod sqlite;
pub mod stats;
mod store;
pub mod tables;
mod tls;
pub mod write;
mod writer;

pub use connections::Link;
pub use migrations::Installation;
pub use options::Options;
pub use pool::{MOST_WAITING, Permit, Pool, too_many_waiting};
pub use replicas::Replicas;
pub use store::Store;
pub use tls::install_tls;
pub use writer::Observer;
