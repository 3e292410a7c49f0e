//! Live streams, and `explain`.

mod access;
mod events;
mod explain;
mod limits;
pub mod listener;
mod model;
mod resuming;

const STREAMS: &str = "fanline_live_streams";
