//! Fanline's front door: configuration, auth, HTTP, OpenAPI and the console. It holds no SQL, and reaches data only
//! through the engine.

pub mod api_key;
pub mod config;
pub mod http;
mod server;
pub mod token;

pub use fanline_feeds::{install_tls, stores};
pub use server::Server;

/// What the operations routes answer, for clients.
pub mod api {
    pub use fanline_feeds::engine::{
        Bucket, Histogram, Stats,
        check::{Checked, MOST_PAGES, Verdict},
        dump,
    };
}
