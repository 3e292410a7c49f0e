//! Finds out which server holds each partition.

use futures_util::future::select_ok;
use rand::seq::IteratorRandom;
use redis::{Cmd, FromRedisValue, RedisConnectionInfo, Value, from_redis_value_ref};

use super::{
    address::{Address, Layout},
    keys::slot_of,
    link::BACKGROUND_PATIENCE,
    trouble::{Kind, Trouble, within},
};
use crate::{inbox::PARTITIONS, server_url::Host};

/// Of a Cluster's nodes, this many are asked at once besides those in the URL.
const ALSO_ASKED: usize = 2;

#[derive(Default)]
pub struct Map {
    /// `None` for a slot that no shard has.
    pub owners: [Option<Host>; PARTITIONS],
    /// The Cluster's nodes, which may outlive those in the URL.
    members: Vec<Host>,
}

impl Map {
    fn all_on(host: Host) -> Map {
        Map { owners: std::array::from_fn(|_| Some(host.clone())), members: Vec::new() }
    }
}

/// Takes the first answer. One that is out of date costs time but no exactness: a partition is
/// consistent on whichever server has a copy of it.
pub async fn discover(address: &Address, last: &Map) -> Result<Map, Trouble> {
    let others = last.members.iter().filter(|host| !address.hosts.contains(host));
    let others = others.sample(&mut rand::rng(), ALSO_ASKED);
    let questions = address.hosts.iter().chain(others).map(|host| {
        Box::pin(async move {
            match &address.layout {
                Layout::Single => Ok(Map::all_on(host.clone())),
                Layout::Sentinel { name, login } => ask_sentinel(address, host, name, login).await,
                Layout::Cluster => ask_cluster(address, host).await,
            }
        })
    });
    Ok(select_ok(questions).await?.0)
}

async fn ask<T: FromRedisValue>(
    address: &Address,
    host: &Host,
    login: &RedisConnectionInfo,
    question: &Cmd,
) -> Result<T, Trouble> {
    within(BACKGROUND_PATIENCE, question.query_async(&mut address.connect(host, login).await?)).await
}

async fn ask_sentinel(
    address: &Address,
    host: &Host,
    name: &str,
    login: &RedisConnectionInfo,
) -> Result<Map, Trouble> {
    let mut question = redis::cmd("SENTINEL");
    question.arg("GET-MASTER-ADDR-BY-NAME").arg(name);
    let mut answer = ask(address, host, login, &question).await;
    // Sentinels that want a password most often want the primary's.
    if login.password().is_none() && answer.as_ref().is_err_and(|trouble| trouble.kind == Kind::Misconfigured)
    {
        answer = ask(address, host, &address.login.clone().set_db(0), &question).await;
    }
    match answer? {
        Some((name, port)) => Ok(Map::all_on(Host { name, port })),
        None => Err(Kind::Misconfigured.because("the Sentinels watch no primary of that name")),
    }
}

async fn ask_cluster(address: &Address, host: &Host) -> Result<Map, Trouble> {
    let ranges: Vec<Vec<Value>> =
        ask(address, host, &address.login, redis::cmd("CLUSTER").arg("SLOTS")).await?;
    let mut map = Map::default();
    for range in &ranges {
        let [Value::Int(first), Value::Int(last), nodes @ ..] = &range[..] else { continue };
        for (partition, owner) in map.owners.iter_mut().enumerate() {
            if (*first..=*last).contains(&(slot_of(partition) as i64)) {
                *owner = nodes.first().and_then(|primary| member(primary, host));
            }
        }
        map.members.extend(nodes.iter().filter_map(|node| member(node, host)));
    }
    match map.members.is_empty() {
        true => Err(Kind::Down.because("the Cluster has no slots assigned")),
        false => Ok(map),
    }
}

/// A node with no name is reached by the same name as the one that was asked.
fn member(node: &Value, asked: &Host) -> Option<Host> {
    let [name, Value::Int(port), ..] = node.as_sequence()? else { return None };
    let name = from_redis_value_ref::<Option<String>>(name).ok()?.filter(|name| !name.is_empty());
    Some(Host { name: name.unwrap_or_else(|| asked.name.clone()), port: u16::try_from(*port).ok()? })
}
