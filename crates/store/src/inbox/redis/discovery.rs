//! Finds out which server holds each partition.
//!
//! The `redis` crate's Sentinel client would check the primary's certificate against the IP address that is
//! announced, with no way to give it the URL's name.

use futures_util::{StreamExt, stream::FuturesUnordered};
use rand::seq::IteratorRandom;
use redis::{Cmd, FromRedisValue, RedisConnectionInfo, Value, from_redis_value_ref};

use super::{
    address::{Address, Layout},
    failure::{Failure, Kind, within},
    keys::slot_of,
    server::BACKGROUND_TIMEOUT,
};
use crate::{inbox::PARTITIONS, server_url::Host};

/// Of a Cluster's nodes, this many are asked at once besides those in the URL.
const ALSO_ASKED: usize = 2;

#[derive(Default)]
pub struct Topology {
    /// `None` for a slot that no shard has.
    pub owners: [Option<Host>; PARTITIONS],
    /// The Cluster's nodes, which may outlive those in the URL.
    members: Vec<Host>,
}

impl Topology {
    fn all_on(host: Host) -> Topology {
        Topology { owners: std::array::from_fn(|_| Some(host.clone())), members: Vec::new() }
    }
}

/// Takes the first answer, or else the worst failure. An answer that is out of date costs time but no
/// exactness: a partition is consistent on whichever server has a copy of it.
pub async fn discover(address: &Address, last: &Topology) -> Result<Topology, Failure> {
    let others = last.members.iter().filter(|host| !address.hosts.contains(host));
    let others = others.sample(&mut rand::rng(), ALSO_ASKED);
    let mut answers = FuturesUnordered::new();
    for host in address.hosts.iter().chain(others) {
        answers.push(ask_for_topology(address, host));
    }
    let mut failures = Vec::new();
    while let Some(answer) = answers.next().await {
        match answer {
            Ok(topology) => return Ok(topology),
            Err(failure) => failures.push(failure),
        }
    }
    Err(failures.into_iter().max_by_key(|failure| failure.kind).expect("a URL names a host"))
}

async fn ask_for_topology(address: &Address, host: &Host) -> Result<Topology, Failure> {
    let answer = match &address.layout {
        Layout::Single => Ok(Topology::all_on(host.clone())),
        Layout::Sentinel { name, login } => ask_sentinel(address, host, name, login).await,
        Layout::Cluster => ask_cluster(address, host).await,
    };
    match answer {
        Ok(topology) => Ok(topology),
        Err(failure) => Err(address.diagnose(host, failure).await),
    }
}

async fn ask<T: FromRedisValue>(
    address: &Address,
    host: &Host,
    login: &RedisConnectionInfo,
    question: &Cmd,
) -> Result<T, Failure> {
    within(BACKGROUND_TIMEOUT, question.query_async(&mut address.connect(host, login).await?)).await
}

async fn ask_sentinel(
    address: &Address,
    host: &Host,
    name: &str,
    login: &RedisConnectionInfo,
) -> Result<Topology, Failure> {
    let mut question = redis::cmd("SENTINEL");
    question.arg("GET-MASTER-ADDR-BY-NAME").arg(name);
    let mut answer = ask(address, host, login, &question).await;
    // Sentinels that want a password most often want the primary's.
    if login.password().is_none() && answer.as_ref().is_err_and(|failure| failure.kind == Kind::Misconfigured)
    {
        answer = ask(address, host, &address.login.clone().set_db(0), &question).await;
    }
    match answer? {
        Some((name, port)) => Ok(Topology::all_on(Host { name, port })),
        None => Err(Kind::Misconfigured.because("the Sentinels watch no primary of that name")),
    }
}

async fn ask_cluster(address: &Address, host: &Host) -> Result<Topology, Failure> {
    let ranges: Vec<Vec<Value>> =
        ask(address, host, &address.login, redis::cmd("CLUSTER").arg("SLOTS")).await?;
    let mut topology = Topology::default();
    for range in &ranges {
        let [Value::Int(first), Value::Int(last), nodes @ ..] = &range[..] else { continue };
        for (partition, owner) in topology.owners.iter_mut().enumerate() {
            if (*first..=*last).contains(&(slot_of(partition) as i64)) {
                *owner = nodes.first().and_then(|primary| member(primary, host));
            }
        }
        topology.members.extend(nodes.iter().filter_map(|node| member(node, host)));
    }
    if topology.members.is_empty() {
        return Err(Kind::Down.because("the Cluster has no slots assigned"));
    }
    Ok(topology)
}

/// A node with no name is reached by the same name as the one that was asked.
fn member(node: &Value, asked: &Host) -> Option<Host> {
    let [name, Value::Int(port), ..] = node.as_sequence()? else { return None };
    let name = from_redis_value_ref::<Option<String>>(name).ok()?.filter(|name| !name.is_empty());
    Some(Host { name: name.unwrap_or_else(|| asked.name.clone()), port: u16::try_from(*port).ok()? })
}
