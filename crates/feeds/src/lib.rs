//! The engine: a node's state, the read pipeline, delivery, ranking and live streams. [`Engine`] is the one door
//! to them. It knows nothing of HTTP or flags.

mod build_queue;
pub mod delivery;
pub mod engine;
pub mod events;
pub mod feed;
pub mod live;
pub mod metrics;
pub mod node;
mod options;
pub mod push_gate;
pub mod rank;
pub mod suggest;
pub mod webhooks;

pub use engine::{Engine, Internals};
pub use fanline_store::install_tls;
pub use options::{CACHE_SHARE, INBOX_SHARE, Options, StoreOptions, Tuning};

/// Plain connections, for tools that bring their own queries.
pub mod stores {
    pub use fanline_store::{
        inbox::redis::{Address, Layout},
        postgres::Postgres,
    };
}
