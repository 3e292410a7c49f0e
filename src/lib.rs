//! Fanline is a feed server. docs/architecture.md explains how these modules fit together.

pub mod api_key;
pub mod bench;
pub mod cli;
pub mod client;
pub mod config;
pub mod delivery;
pub mod demo;
pub mod engine;
pub mod feed;
pub mod files;
pub mod generate;
pub mod http;
pub mod inbox;
pub mod live;
pub mod metrics;
pub mod model;
pub mod node;
pub mod plan;
pub mod rank;
mod server;
pub mod server_url;
pub mod store;

pub use server::Server;

/// Chooses the cryptography that TLS clients use. Calling it again does nothing.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
pub fn install_tls() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
