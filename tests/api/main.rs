//! Tests of a real server, through HTTP and the command line.

mod bench;
mod cli;
mod contract;
mod guards;
mod live;
mod model;
mod pitfalls;
mod ranking;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod watching;
