//! The `fanline` commands, and the tools that they are made of. docs/architecture.md describes the server's crates.

pub mod bench;
pub mod cli;
pub mod client;
pub mod demo;
pub mod evaluate;
pub mod generate;
pub mod plan;
