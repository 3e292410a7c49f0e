//! The constants of `fanline plan`, in src/plan/costs.rs. The section `large` tests them on another network.

use anyhow::Result;
use fanline::{
    bench::{Mix, Shares, Table, amount},
    generate::{Network, User},
};

use crate::{
    findings::Findings,
    lab::Lab,
    probe::{cpu, in_turns},
    stage::{Backend, KEEP_NOTHING, Stage},
};

const TABLES: [&str; 3] = ["users", "edges", "posts"];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.main().network;
    let headings = [
        "",
        "warm page",
        "write",
        "cold page",
        "each follow",
        "the server's share",
        "user",
        "follow",
        "post",
    ];
    let mut table = Table::new(&headings);
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        let mut stage = lab.stage(lab.main(), backend).await?;
        let mut bytes = Vec::new();
        for name in TABLES {
            bytes.push(stage.bytes_of_a_row(name).await?);
        }
        let warm = warm_costs(lab, &stage, network).await?;
        stage.redis = None;
        let cold = cold_costs(lab, &stage, network).await?;
        table.row(backend.name(), warm.into_iter().chain(cold).chain(bytes).map(amount));
    }
    findings.table("µs of CPU over all processes, and bytes on disk", table);
    Ok(())
}

/// A page, and a write as what the mix costs beyond its reads.
async fn warm_costs(lab: &Lab, stage: &Stage<'_>, network: &Network) -> Result<[f64; 2]> {
    let system = stage.start(&[]).await?;
    system.warm(&network.graph, &network.readers).await?;
    let reads = Shares { posts: 0, reactions: 0, follows: 0, ..Shares::USUAL };
    let mut round = 0;
    let measure = async |which: usize| {
        round += 1;
        let (shares, run) = ([reads, Shares::USUAL][which], round.to_string());
        cpu(&system.measure(lab.window(), Mix::scripts(network, shares, &run)).await?)
    };
    let [page, mix] = in_turns(5, measure).await?;
    system.child.stop().await?;
    Ok([page, (mix - 0.9 * page) / 0.1])
}

/// A line through the costs of readers with few follows and with many, on a node that keeps nothing.
async fn cold_costs(lab: &Lab, stage: &Stage<'_>, network: &Network) -> Result<[f64; 3]> {
    let system = stage.start(&KEEP_NOTHING).await?;
    let follows = |reader: &User| network.graph.following(*reader).len();
    let mut readers = network.readers.clone();
    readers.sort_by_key(follows);
    let (tenths, mut server_share) = (Vec::from_iter(readers.chunks(readers.len().div_ceil(10))), 0.0);
    let groups = [tenths[5], tenths[9]];
    let measure = async |which: usize| {
        let figures = system
            .measure(lab.window(), Mix::among(network, groups[which], Shares::FIRST_PAGES, "cold"))
            .await?;
        server_share =
            figures.cpu_us_by_process.get("PostgreSQL").copied().flatten().unwrap_or(0.0) / cpu(&figures)?;
        cpu(&figures)
    };
    let [narrow, wide] = in_turns(3, measure).await?;
    let [few, many] =
        groups.map(|group| group.iter().map(follows).sum::<usize>() as f64 / group.len() as f64);
    let each_follow = (wide - narrow) / (many - few);
    Ok([narrow - few * each_follow, each_follow, server_share])
}
