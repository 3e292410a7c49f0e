//! Fanline is a feed server. docs/architecture.md explains how these modules fit together.

pub mod config;
pub mod inbox;
pub mod model;
pub mod store;
