//! Events and webhooks.

mod reading;
mod replay;
mod settings;
mod types;
mod webhooks;

use serde_json::Value;

/// The post of each event.
fn posts(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["post"].as_str().unwrap()).collect()
}
