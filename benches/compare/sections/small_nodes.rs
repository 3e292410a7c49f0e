//! Three nodes that each have memory for a fifth of what is read, against the rivals; and a restart of one under load.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fanline::{
    bench::{Figures, Load, Mix, Shares, System, Table, amount, check_under_load, drive, size},
    generate::Network,
};
use futures_util::future::try_join_all;

use crate::{
    datasets::Dataset,
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{cpu, median},
    rivals::{Query, Rival},
    stage::{Backend, KEEP_NOTHING, Stage},
};

const NODES: usize = 3;
/// What the caches and the authors table have of `--memory` where no inboxes are in the process.
const CACHES_OF_MEMORY: f64 = 0.8;
const WORKLOADS: [(&str, Shares); 2] = [("first pages", Shares::FIRST_PAGES), ("the mix", Shares::USUAL)];
const SHARED: &str = "Small nodes with Redis";
const SHARED_FAR: &str = "Small nodes with Redis, PostgreSQL 1 ms away";
const PULL: &str = "Small nodes, `pull`, no Redis";
const COLD: &str = "Nodes that keep nothing, no Redis";
const NEW: &str = "A new node with room, `pull`, no Redis, each reader once";
const SQL: [(&str, Query); 2] =
    [("PostgreSQL alone, JOIN", Query::Join), ("PostgreSQL alone, LATERAL", Query::Lateral)];
const RECIPE: &str = "Redis recipe";
const RECIPE_FAR: &str = "Redis recipe, PostgreSQL 1 ms away";
/// A restart that has not ended after this many windows is reported as that long.
const LONGEST_RESTART: u32 = 30;

struct Row {
    name: &'static str,
    /// For each workload, over all processes.
    cpu: [Option<f64>; 2],
    /// For first pages.
    database_cpu: f64,
    memory: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stores {
    Postgres,
    WithRedis,
    FarWithRedis,
}

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let (dataset, mut rows) = (&lab.much_read(), Vec::new());
    let network = &dataset.network;
    let (nodes, stage) = start(lab, dataset, Stores::Postgres, &["--strategy", "pull"]).await?;
    let read_bytes = nodes[0].api().metrics().await?.get("fanline_cache_bytes");
    rows.push(new_node(&stage, network).await?);
    rows.push(measure(lab, "Nodes with room for everything, `pull`, no Redis", &nodes, network).await?);
    drop((nodes, stage));

    let memory = &format!("{:.0}", read_bytes / 5.0 / CACHES_OF_MEMORY);
    for (name, stores, flags) in [
        (SHARED, Stores::WithRedis, &["--memory", memory][..]),
        (SHARED_FAR, Stores::FarWithRedis, &["--memory", memory]),
        ("Small nodes with Redis, `pull`", Stores::WithRedis, &["--memory", memory, "--strategy", "pull"]),
        (PULL, Stores::Postgres, &["--memory", memory, "--strategy", "pull"]),
        (COLD, Stores::Postgres, &KEEP_NOTHING),
    ] {
        if lab.wants(name) {
            let (mut nodes, stage) = start(lab, dataset, stores, flags).await?;
            rows.push(measure(lab, name, &nodes, network).await?);
            if name == SHARED {
                let load = Mix::scripts(network, Shares::USUAL, "checked");
                let checked =
                    check_under_load(nodes[0].api(), network, &network.readers, lab.window(), load).await?;
                anyhow::ensure!(checked.wrong.is_empty(), "feeds differ from plain SQL: {:?}", checked.wrong);
                restart(lab, &mut nodes, stage.start(flags), network, findings).await?;
            }
        }
    }
    let alone = SQL.map(|(name, query)| (name, Rival::PostgresAlone(query)));
    for (name, rival) in alone.into_iter().chain([RECIPE, RECIPE_FAR].map(|name| (name, Rival::RedisRecipe)))
    {
        if lab.wants(name) {
            let stage = Rival::stage(lab, dataset).await?;
            let stage = if name == RECIPE_FAR { stage.delay_postgres().await? } else { stage };
            let (system, _stage) = rival.start_on(stage).await?;
            system.read_each(&network.graph, &network.readers, "").await?;
            rows.push(measure(lab, name, &[system], network).await?);
        }
    }
    judge(&rows, findings);
    let mut table = Table::new(&["", "first pages", "PostgreSQL's part", "the mix", "memory in all"]);
    for Row { name, cpu: [pages, mix], database_cpu, memory } in rows {
        table.row(name, [amount(pages), amount(database_cpu), amount(mix), size(memory)]);
    }
    let caption = format!(
        "µs of CPU for each request, for {} readers of the {} whose first pages take {} of cache; a small node has `--memory` of {}",
        amount(network.readers.len() as f64),
        dataset.name,
        size(read_bytes as u64),
        size(memory.parse::<u64>()?),
    );
    findings.table(caption, table);
    Ok(())
}

/// Gives nodes that have each read every first page, or as many as they can keep.
async fn start<'a>(
    lab: &'a Lab,
    dataset: &Dataset,
    stores: Stores,
    flags: &[&str],
) -> Result<(Vec<System>, Stage<'a>)> {
    let (mut stage, network) = (lab.stage(dataset, Backend::PostgresRedis).await?, &dataset.network);
    match stores {
        Stores::Postgres => stage.redis = None,
        Stores::WithRedis => {}
        Stores::FarWithRedis => stage = stage.delay_postgres().await?,
    }
    let nodes = try_join_all((0..NODES).map(|_| stage.start(flags))).await?;
    // Even where nodes keep little, this warms the stores, as the rivals' are.
    let warmed = if flags.contains(&"--memory") { &nodes[..1] } else { &nodes[..] };
    match stores {
        Stores::Postgres => {
            try_join_all(warmed.iter().map(|node| node.read_each(network, &network.readers, ""))).await?;
        }
        Stores::WithRedis | Stores::FarWithRedis => nodes[0].warm(network, &network.readers).await?,
    }
    Ok((nodes, stage))
}

async fn new_node(stage: &Stage<'_>, network: &Network) -> Result<Row> {
    let node = stage.start(&["--strategy", "pull"]).await?;
    node.until_idle().await?;
    let figures = [node.measure_each(network, &network.readers).await?];
    let (cpu, database_cpu) = (cpu_of_all(&figures, None)?, cpu_of_all(&figures, Some("PostgreSQL"))?);
    node.child.stop().await?;
    Ok(Row { name: NEW, cpu: [Some(cpu), None], database_cpu, memory: None })
}

async fn measure(lab: &Lab, name: &'static str, nodes: &[System], network: &Network) -> Result<Row> {
    let mut row = Row { name, cpu: [None; 2], database_cpu: 0.0, memory: None };
    for (at, (workload, shares)) in WORKLOADS.into_iter().enumerate() {
        let mut rounds = Vec::new();
        for round in ["warm-up", "first", "second", "third"] {
            let load = Load { connections: lab.window().connections / nodes.len(), ..lab.window() };
            let load = Load { duration: load.duration * if round == "warm-up" { 2 } else { 1 }, ..load };
            let measure = async |(number, node): (usize, &System)| {
                node.measure(load, Mix::scripts(network, shares, &format!("{workload} {round} {number}")))
                    .await
            };
            rounds.push(try_join_all(nodes.iter().enumerate().map(measure)).await?);
        }
        let median_of = |process| {
            anyhow::Ok(median(
                rounds[1..].iter().map(|round| cpu_of_all(round, process)).collect::<Result<_>>()?,
            ))
        };
        row.cpu[at] = Some(median_of(None)?);
        if shares == Shares::FIRST_PAGES {
            (row.database_cpu, row.memory) = (median_of(Some("PostgreSQL"))?, rounds[3][0].memory_bytes);
        }
    }
    for other in &nodes[1..] {
        let resident = other.api().metrics().await?.get("process_resident_memory_bytes") as u64;
        row.memory = row.memory.map(|memory| memory + resident);
    }
    Ok(row)
}

/// For each request to any node. Each node's figures count the whole of the stores, so only the first's are used.
fn cpu_of_all(nodes: &[Figures], only: Option<&str>) -> Result<f64> {
    let spent = |node: &Figures, process: Option<&str>| {
        let each =
            process.map_or_else(|| cpu(node), |name| node.cpu_us_by_process[name].context("no CPU time"))?;
        anyhow::Ok(each * node.requests as f64)
    };
    let other_servers = nodes[1..].iter().filter(|_| only.is_none()).map(|node| spent(node, Some("server")));
    let total = spent(&nodes[0], only)? + other_servers.sum::<Result<f64>>()?;
    Ok(total / nodes.iter().map(|node| node.requests as f64).sum::<f64>())
}

/// Replaces the last node while the others go on, and compares their latencies in each window.
async fn restart(
    lab: &Lab,
    nodes: &mut Vec<System>,
    start: impl Future<Output = Result<System>>,
    network: &Network,
    findings: &mut Findings,
) -> Result<()> {
    let load = Load { connections: 16, ..lab.window().at(lab.size(500.0, 50.0)) };
    let p99_ms = async |node: &System, run: String| {
        let outcome = drive(node.api(), load, Mix::scripts(network, Shares::USUAL, &run)).await?;
        anyhow::Ok(outcome.reads.value_at_quantile(0.99) as f64 / 1e3)
    };
    let window = async |nodes: &[System], number: u32| {
        try_join_all(
            nodes.iter().enumerate().map(|(at, node)| p99_ms(node, format!("restart {number} {at}"))),
        )
        .await
    };
    nodes.pop().context("there are nodes")?.child.stop().await?;
    let began = Instant::now();
    let (node, _) = tokio::try_join!(start, window(nodes, 0))?;
    nodes.push(node);
    let (mut took, mut latencies) = (Duration::ZERO, String::new());
    for number in 1..=LONGEST_RESTART {
        let all = window(nodes, number).await?;
        let (restarted, peers) = (all[NODES - 1], all[..NODES - 1].iter().sum::<f64>() / (NODES - 1) as f64);
        (took, latencies) = (began.elapsed(), format!("then {} / {} ms", amount(restarted), amount(peers)));
        if restarted <= 2.0 * peers {
            break;
        }
    }
    let what = "A node restarted under load: seconds until its p99 is within twice its peers'";
    findings.target(what, latencies, took.as_secs_f64(), AtMost(10.0));
    Ok(())
}

fn judge(rows: &[Row], findings: &mut Findings) {
    let sql = SQL.map(|(name, _)| name);
    for (what, ours, theirs, most) in [
        ("small nodes with Redis / `pull` without", SHARED, &[PULL][..], 0.5),
        ("small nodes with Redis / PostgreSQL alone", SHARED, &sql, 0.5),
        ("small nodes with Redis / the recipe", SHARED, &[RECIPE], 1.0),
        ("the same with PostgreSQL 1 ms away", SHARED_FAR, &[RECIPE_FAR], 1.0),
        ("a new node and no Redis / PostgreSQL alone", NEW, &sql, 1.0),
        ("nothing cached and no Redis / PostgreSQL alone", COLD, &sql, 1.0),
    ] {
        for (at, (workload, _)) in WORKLOADS.into_iter().enumerate() {
            let best = |names: &[&str]| {
                rows.iter()
                    .filter(|row| names.contains(&row.name))
                    .filter_map(|row| row.cpu[at])
                    .reduce(f64::min)
            };
            if let Some(costs) = best(&[ours]).zip(best(theirs)) {
                findings.ratio(format!("For {workload}: {what}"), costs.into(), "µs CPU", AtMost(most));
            }
        }
    }
}
