//! One Sentinel, which is its own quorum.

use super::{Redis, redis::PASSWORD};

pub struct Sentinel(pub Redis);

impl Sentinel {
    /// Knows the primary on `port` as `feeds`.
    pub fn watching(port: u16, settings: &str) -> Sentinel {
        let watch = format!(
            "sentinel monitor feeds 127.0.0.1 {port} 1\nsentinel auth-pass feeds {PASSWORD}\n\
             sentinel down-after-milliseconds feeds 2000\n{settings}"
        );
        Sentinel(Redis::start_with("redis-server", &watch, &["--sentinel"]))
    }

    pub fn knows_a_working_replica(&self) -> bool {
        let replicas: Vec<std::collections::HashMap<String, String>> = self.0.run("SENTINEL REPLICAS feeds");
        replicas.iter().any(|replica| replica["master-link-status"] == "ok")
    }
}
