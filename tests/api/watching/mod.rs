//! What an operator sees: metrics, request ids and logs.

mod logs;
mod metrics;

use crate::support::{Client, Reply};

async fn get_with_id(client: &Client, path: &str, id: &[u8]) -> Reply {
    let request = client.request("GET", path).header("x-request-id", id);
    Reply::read(format!("GET {path}"), request.send().await.unwrap()).await.unwrap()
}
