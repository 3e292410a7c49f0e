//! Runs the `curl` lines that the docs and the demo print. It needs curl, jq and sqlite3, so `cargo test` leaves it out.

mod demo;
mod moving;
mod pages;
#[path = "../support/mod.rs"]
mod support;
