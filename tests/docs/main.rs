//! Runs the `curl` lines that the docs and the demo print. It needs curl and jq, so `cargo test` leaves it out.

mod demo;
mod pages;
#[path = "../support/mod.rs"]
mod support;
