//! Sends each call to the server that holds its partition, or fails it at once.
//!
//! No call waits for a connection, a redirect or a failover, since its caller can pull instead: the monitor does
//! that waiting. The `redis` crate's Cluster client holds back every call while it reloads the slots, and the
//! reload waits for every shard. With it, a slot that moves while one shard is frozen stalls all readers.

use std::sync::Arc;

use fanline_model::Result;
use parking_lot::RwLock;
use redis::{Cmd, FromRedisValue};
use tokio::sync::Notify;

use super::{
    failure::Kind,
    scripts::Script,
    server::{Caller, Server},
};
use crate::inbox::PARTITIONS;

#[derive(Default)]
pub struct Router {
    servers: [RwLock<Option<Arc<Server>>>; PARTITIONS],
    /// Wakes the monitor.
    pub needs_repair: Notify,
}

impl Router {
    /// `None` while the breaker is open.
    pub fn server(&self, partition: usize) -> Option<Arc<Server>> {
        self.servers[partition].read().clone().filter(|server| !server.is_broken())
    }

    pub fn set_server(&self, partition: usize, server: Option<Arc<Server>>) {
        *self.servers[partition].write() = server;
    }

    /// Where to keep what belongs to no partition, so that it outlives any one shard.
    pub fn first_reachable_partition(&self) -> usize {
        (0..PARTITIONS).find(|partition| self.server(*partition).is_some()).unwrap_or_default()
    }

    /// For a read that the database can answer instead, and so is not worth a slow server's time.
    pub async fn send_unless_slow<T: FromRedisValue>(
        &self,
        partition: usize,
        command: &Cmd,
        script: Option<&Script>,
    ) -> Result<T> {
        if self.server(partition).is_some_and(|server| server.is_slow()) {
            return Err(Kind::Down.because("it answers slowly").into());
        }
        self.send(partition, Caller::User, command, script).await
    }

    pub async fn send<T: FromRedisValue>(
        &self,
        partition: usize,
        caller: Caller,
        command: &Cmd,
        script: Option<&Script>,
    ) -> Result<T> {
        let server = self.server(partition).ok_or_else(|| Kind::Down.because("it is unavailable"))?;
        let answer = server.send(caller, command, script).await;
        if server.is_slow() || answer.as_ref().is_err_and(|failure| failure.kind != Kind::Refused) {
            self.needs_repair.notify_one();
        }
        Ok(answer?)
    }
}
