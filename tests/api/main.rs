//! Tests of a real server, through HTTP and the command line.

mod auth;
mod bench;
mod bounds;
mod changes;
mod cli;
mod communities;
mod contract;
mod events;
mod guards;
mod import;
mod layers;
mod live;
mod model;
mod moderation;
mod notifications;
mod openapi;
mod pitfalls;
mod ranking;
mod stores;
mod suggestions;
#[path = "../support/mod.rs"]
mod support;
mod upgrades;
mod watching;
